"""Dirichlet learning of A, B and D, with separate counts for each run."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from efeflow.inference.dynamics import Dynamics, expected_utility, sum_over_modalities
from efeflow.inference.maths import normalise
from efeflow.inference.operators import PerRun
from efeflow.model.categorical import Model
from efeflow.model.validation import Array
from efeflow.settings.agent import AgentSettings


def _x_log_x(counts: Array) -> Array:
    return counts * np.log(counts + (counts == 0))


def _gain(counts: Array) -> Array:
    """g(a) = a (ψ(a + 1) - ln a), which rises from 0 to 1/2."""
    from scipy.special import digamma

    return counts * digamma(counts + 1) - _x_log_x(counts)


class Dirichlet:
    """Counts ``[n, outcome, *conditions]``: a Dirichlet distribution over each column θ of a tensor.

    Column sums of the counts, and of each function in ``tracked``, are updated from the cells that change.
    """

    def __init__(
        self, counts: Array, runs: int, dtype: DTypeLike, tracked: Sequence[Callable[[Array], Array]]
    ) -> None:
        self.counts = np.repeat(counts[None], runs, axis=0)
        self.mean = np.repeat(normalise(counts, axis=0).astype(dtype)[None], runs, axis=0)
        self._sums = {f: np.repeat(f(counts).sum(axis=0)[None], runs, axis=0) for f in (np.asarray, *tracked)}
        self._totals = self._sums[np.asarray]
        self._runs = np.arange(runs)

    def add_row(self, outcomes: Array, amounts: Array) -> None:
        """Add ``amounts[n, *conditions]`` at each run's outcome."""
        before = self.counts[self._runs, outcomes]
        self.counts[self._runs, outcomes] = after = before + amounts
        for f, sums in self._sums.items():
            sums += f(after) - f(before)
        np.einsum("no...,n...->no...", self.counts, 1 / self._totals, out=self.mean, casting="same_kind")

    def add_columns(self, amounts: Array, *controls: Array) -> None:
        """Add ``amounts[n, outcome, ...]`` to whole columns: all, or those under each run's control."""
        cells, columns = (self._runs, slice(None), *controls), (self._runs, *controls)
        self.counts[cells] = after = self.counts[cells] + amounts
        for f, sums in self._sums.items():
            sums[columns] = np.einsum("no...->n...", f(after))
        self.mean[cells] = after / self._totals[columns][:, None]

    def entropy(self) -> Array:
        """H(E θ) = (a_0 ln a_0 - sum_o a_o ln a_o) / a_0 for each column, whose total is a_0."""
        return ((_x_log_x(self._totals) - self._sums[_x_log_x]) / self._totals).astype(self.mean.dtype)

    def novelty(self) -> Array:
        """I(outcome; θ) = H(E θ) - E H(θ) = (sum_o g(a_o) - g(a_0)) / a_0 for each column.

        It is the expected KL divergence from the present counts to the next, and lies in [0, ln outcomes].
        """
        return np.maximum((self._sums[_gain] - _gain(self._totals)) / self._totals, 0).astype(self.mean.dtype)


class Learner:
    """The counts of one model's learned tensors. ``B`` is held as ``[n, next, control, *states]``."""

    def __init__(self, model: Model, settings: AgentSettings, runs: int, dtype: DTypeLike) -> None:
        self.model = model
        self.rate = settings.learning_rate
        self.curious = settings.novelty and settings.uses("novelty")
        gain = [_gain] * self.curious
        tensors = {
            "A": (model.likelihoods, [_x_log_x, *gain]),
            "B": (model.moves, gain),
            "D": (model.priors, []),
        }
        self.A, self.B, self.D = (
            [
                Dirichlet(settings.concentration * t, runs, dtype, tracked)
                for t in tables
                if name in settings.learn
            ]
            for name, (tables, tracked) in tensors.items()
        )

    def see(self, posterior: Array, observations: Array, possible: list[Array]) -> None:
        """a[o, s] += rate q(s), from ``posterior[n, s]`` and ``observations[modalities, n]``."""
        for m, table in enumerate(self.A):
            weights = self.rate * posterior * possible[m][:, None]
            table.add_row(observations[m], self.model.marginal(weights, *self.model.A_dependencies[m]))

    def move(self, dynamics: Dynamics, before: Array, actions: Array, posterior: Array) -> None:
        """b[s', s, u] += rate q(s', s), the posterior of both states once the outcome in s' is seen."""
        model, runs = self.model, len(actions)
        assert isinstance(dynamics.transition, PerRun)
        B = dynamics.transition.matrices.reshape(runs, model.n_states, model.n_actions, model.n_states)
        pairs = B[np.arange(runs), :, actions] * before[:, None]
        pairs /= np.maximum(np.einsum("nts->nt", pairs), np.finfo(pairs.dtype).tiny)[..., None]
        pairs *= self.rate * posterior[..., None]
        for f, (table, controls) in enumerate(zip(self.B, model.controls(actions).T, strict=True)):
            from_states = model.marginal(pairs.swapaxes(1, 2), f).swapaxes(1, 2)
            table.add_columns(model.marginal(from_states, *model.B_dependencies[f]), controls)

    def start(self, initial: Array) -> None:
        """d[s] += rate q(s), from the smoothed posterior ``initial[n, s]`` of an episode's first state."""
        for f, table in enumerate(self.D):
            table.add_columns(self.rate * self.model.marginal(initial, f))

    def prior(self) -> Array:
        """The expected D of each run: ``[n, s]``."""
        factors = [self.model.over_states(table.mean, (f,)) for f, table in enumerate(self.D)]
        return np.prod(factors, axis=0)

    def revise(self, dynamics: Dynamics) -> Dynamics:
        """``dynamics`` with each run's expected A and B, and their novelty."""
        model = self.model
        changes: dict[str, Any] = {}
        if self.A:
            means = [table.mean for table in self.A]
            changes["likelihood"] = PerRun(model.join(means, model.A_dependencies, 1))
            changes["utility"] = expected_utility(model, means)
            changes["ambiguity"] = sum_over_modalities(model, [table.entropy() for table in self.A])
            if self.curious:
                changes["likelihood_novelty"] = sum_over_modalities(model, [t.novelty() for t in self.A])
        if self.B:
            joint = model.join([table.mean for table in self.B], model.B_dependencies, 2)
            changes["transition"] = PerRun(joint.reshape(len(joint), -1, model.n_states))
            if self.curious:
                novelties = map(model.over_states, (t.novelty() for t in self.B), model.B_dependencies)
                controls = model.controls(np.arange(model.n_actions)).T
                by_action = [novelty[:, u] for novelty, u in zip(novelties, controls, strict=True)]
                changes["transition_novelty"] = PerRun(np.sum(by_action, axis=0))
        return replace(dynamics, **changes) if changes else dynamics

    def counts(self) -> dict[str, list[Array]]:
        """The counts with the axes of the model's own tensors, then the runs."""
        return {
            "A": [np.moveaxis(table.counts, 0, -1) for table in self.A],
            "B": [np.moveaxis(table.counts, (2, 0), (-2, -1)) for table in self.B],
            "D": [table.counts.T for table in self.D],
        }
