"""Dirichlet learning of A, B and D, with separate counts for each run."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from efeflow.inference.dynamics import Dynamics, outcome_values
from efeflow.inference.operators import PerRun
from efeflow.model.categorical import Model
from efeflow.model.validation import Array
from efeflow.settings.agent import AgentSettings


def _gain(counts: Array) -> Array:
    """g(a) = a (ψ(a + 1) - ln a), which rises from 0 to 1/2."""
    from scipy.special import digamma

    return counts * (digamma(counts + 1) - np.log(counts + (counts == 0)))


class Dirichlet:
    """Counts ``[n, outcome, *conditions]``: a Dirichlet distribution over each column θ of a tensor."""

    def __init__(self, counts: Array, runs: int, curious: bool, dtype: DTypeLike) -> None:
        self.counts = np.repeat(counts[None], runs, axis=0)
        self.totals = self.counts.sum(axis=1)
        self.mean = (self.counts / self.totals[:, None]).astype(dtype)
        self._gains = np.repeat(_gain(counts)[None], runs, axis=0) if curious else None
        self._runs = np.arange(runs)

    def add(self, amounts: Array, *index: Any) -> None:
        """Add ``amounts[n, ...]`` to ``counts[run, *index]``; each index is a slice or has an entry per run."""
        cells, columns = (self._runs, *index), (self._runs, *index[1:])
        self.counts[cells] = changed = self.counts[cells] + amounts
        if self._gains is not None:
            self._gains[cells] = _gain(changed)
        self.totals[columns] += amounts.sum(axis=1) if isinstance(index[0], slice) else amounts
        block = (self._runs, slice(None), *index[1:]) if index[1:] else slice(None)
        self.mean[block] = self.counts[block] / self.totals[columns][:, None]

    def novelty(self) -> Array:
        """I(outcome; θ) = H(E θ) - E H(θ) = (sum_o g(a_o) - g(a_0)) / a_0 for each column.

        It is the expected KL divergence from the present counts to the next, and lies in [0, ln outcomes].
        """
        assert self._gains is not None
        information = (np.einsum("no...->n...", self._gains) - _gain(self.totals)) / self.totals
        return np.maximum(information, 0).astype(self.mean.dtype)


class Learner:
    """The counts of one model's learned tensors. ``B`` is held as ``[n, next, control, *states]``."""

    def __init__(self, model: Model, settings: AgentSettings, runs: int, dtype: DTypeLike) -> None:
        self.model = model
        self.rate = settings.learning_rate
        self.curious = settings.novelty and settings.uses("novelty")
        self.A, self.B, self.D = (
            [Dirichlet(settings.concentration * t, runs, self.curious and name != "D", dtype) for t in tables]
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
            changes["ambiguity"], changes["utility"] = outcome_values(model, means)
            if self.curious:
                novelties = map(model.over_states, (t.novelty() for t in self.A), model.A_dependencies)
                changes["likelihood_novelty"] = sum(novelties)
        if self.B:
            joint = model.join([table.mean for table in self.B], model.B_dependencies, 2)
            changes["transition"] = PerRun(joint.reshape(len(joint), -1, model.n_states))
            if self.curious:
                novelties = map(model.over_states, (t.novelty() for t in self.B), model.B_dependencies)
                controls = model.controls(np.arange(model.n_actions)).T
                changes["transition_novelty"] = PerRun(
                    sum(x[:, u] for x, u in zip(novelties, controls, strict=True))
                )
        return replace(dynamics, **changes)

    def counts(self) -> dict[str, list[Array]]:
        """The counts of each run, with the axes of the model's own tensors."""
        return {
            "A": [table.counts for table in self.A],
            "B": [np.moveaxis(table.counts, 2, -1) for table in self.B],
            "D": [table.counts for table in self.D],
        }
