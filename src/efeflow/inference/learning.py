"""Dirichlet learning of A, B and D, with separate counts for each run."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from efeflow.inference.dynamics import Dynamics, expected_utility, sum_over_modalities
from efeflow.inference.operators import PerRun
from efeflow.model.categorical import Model
from efeflow.model.validation import Array
from efeflow.settings.agent import AgentSettings


def _x_log_x(counts: Array) -> Array:
    return counts * np.log(counts + (counts == 0))


def _x_digamma(counts: Array) -> Array:
    from scipy.special import digamma

    return counts * digamma(counts + 1)


class _Sums:
    """sum_o f(a_o) for each column of counts, kept up to date from the cells that change."""

    def __init__(self, f: Callable[[Array], Array], counts: Array, runs: int) -> None:
        self.f = f
        self.cells = np.repeat(f(counts)[None], runs, axis=0)
        self.columns = self.cells.sum(axis=1)

    def update(self, cells: tuple[Any, ...], counts: Array) -> None:
        values = self.f(counts)
        if isinstance(cells[1], slice):
            self.columns[cells[0], *cells[2:]] = np.einsum("no...->n...", values)
        else:
            self.columns += values - self.cells[cells]
        self.cells[cells] = values

    def gap(self, totals: Array) -> Array:
        """(f(a_0) - sum_o f(a_o)) / a_0."""
        return (self.f(totals) - self.columns) / totals


class Dirichlet:
    """Counts ``[n, outcome, *conditions]``: a Dirichlet distribution over each column θ of a tensor."""

    def __init__(self, counts: Array, runs: int, dtype: DTypeLike, curious: bool) -> None:
        functions: list[Callable[[Array], Array]] = [np.asarray, _x_log_x] + [_x_digamma] * curious
        self._sums = [_Sums(f, counts, runs) for f in functions]
        self.counts, self._totals = self._sums[0].cells, self._sums[0].columns
        self.mean = (self.counts / self._totals[:, None]).astype(dtype)
        self._runs = np.arange(runs)

    def add(self, amounts: Array, *index: Any) -> None:
        """Add ``amounts[n, ...]`` at each run's outcome, or at all (a slice) and then each run's control."""
        cells = (self._runs, *index)
        changed = self.counts[cells] + amounts
        for sums in self._sums:
            sums.update(cells, changed)
        if index[1:]:
            self.mean[cells] = changed / self._totals[self._runs, *index[1:]][:, None]
        else:
            np.einsum("no...,n...->no...", self.counts, 1 / self._totals, out=self.mean, casting="same_kind")

    def entropy(self) -> Array:
        """H(E θ) for each column."""
        return self._sums[1].gap(self._totals)

    def novelty(self) -> Array:
        """I(outcome; θ) = H(E θ) - E H(θ) for each column, where E H(θ) = ψ(a_0 + 1) - sum_o θ_o ψ(a_o + 1).

        It is the expected KL divergence from the present counts to the next, and lies in [0, ln outcomes].
        """
        return np.maximum(self.entropy() - self._sums[2].gap(self._totals), 0).astype(self.mean.dtype)


class Learner:
    """The counts of one model's learned tensors. ``B`` is held as ``[n, next, control, *states]``."""

    def __init__(self, model: Model, settings: AgentSettings, runs: int, dtype: DTypeLike) -> None:
        self.model = model
        self.rate = settings.learning_rate
        self.curious = settings.novelty and settings.uses("novelty")
        self.A, self.B, self.D = (
            [Dirichlet(settings.concentration * t, runs, dtype, self.curious and name != "D") for t in tables]
            if name in settings.learn
            else []
            for name, tables in [("A", model.likelihoods), ("B", model.moves), ("D", model.priors)]
        )

    def see(self, posterior: Array, observations: Array, possible: list[Array]) -> None:
        """a[o, s] += rate q(s), from ``posterior[n, s]`` and ``observations[modalities, n]``."""
        for m, table in enumerate(self.A):
            weights = self.rate * posterior * possible[m][:, None]
            table.add(self.model.marginal(weights, *self.model.A_dependencies[m]), observations[m])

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
            table.add(model.marginal(from_states, *model.B_dependencies[f]), slice(None), controls)

    def start(self, initial: Array) -> None:
        """d[s] += rate q(s), from the smoothed posterior ``initial[n, s]`` of an episode's first state."""
        for f, table in enumerate(self.D):
            table.add(self.rate * self.model.marginal(initial, f), slice(None))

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
            entropies = [table.entropy().astype(table.mean.dtype) for table in self.A]
            changes["ambiguity"] = sum_over_modalities(model, entropies)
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
