"""Dirichlet learning of A, B and D, with separate counts for each run."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from efeflow.inference.counts import Counts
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
        self._totals = np.repeat(counts.sum(axis=0)[None], runs, axis=0)
        values = {f: f(counts) for f in tracked}
        self._values = {f: np.repeat(x[None], runs, axis=0) for f, x in values.items()}
        self._sums = {f: np.repeat(x.sum(axis=0)[None], runs, axis=0) for f, x in values.items()}
        self._width = self._totals[0].size
        #: I(outcome; θ) of each column, if ``_gain`` is tracked.
        self.novelty = np.zeros_like(self._totals, dtype)
        self._refresh(np.arange(self._width))
        self.novelty[1:] = self.novelty[0]

    def add_row(self, outcomes: Array, amounts: Array) -> None:
        """Add ``amounts[n, *conditions]`` at each run's outcome."""
        columns = np.flatnonzero(amounts > 0)
        self._add(columns, outcomes[columns // self._width], amounts.take(columns))
        self._refresh(columns)

    def add_columns(self, columns: Array, amounts: Array) -> None:
        """Add ``amounts[k, outcome]`` to distinct ``columns``: flat indices of run and conditions."""
        cells = np.flatnonzero(amounts > 0)
        k, outcomes = np.divmod(cells, amounts.shape[1])
        self._add(columns[k], outcomes, amounts.take(cells))
        self._refresh(columns)

    def _add(self, columns: Array, outcomes: Array, amounts: Array) -> None:
        cells = columns + (columns // self._width * (self.counts.shape[1] - 1) + outcomes) * self._width
        self.counts.reshape(-1)[cells] = counts = self.counts.take(cells) + amounts
        np.add.at(self._totals.reshape(-1), columns, amounts.astype(float))
        for f, values in self._values.items():
            after = f(counts)
            np.add.at(self._sums[f].reshape(-1), columns, after - values.take(cells))
            values.reshape(-1)[cells] = after

    def _refresh(self, columns: Array) -> None:
        """Renormalise these columns, and set their I(outcome; θ) = (sum_o g(a_o) - g(a_0)) / a_0.

        That is H(E θ) - E H(θ), the expected KL divergence from the present counts to the next. It lies in
        [0, ln outcomes].
        """
        totals = self._totals.take(columns)
        if 4 * len(columns) > self._totals.size:  # one pass over everything is then faster than indexing
            np.divide(self.counts, self._totals[:, None], out=self.mean, casting="same_kind")
        else:
            shape = (*self.counts.shape[:2], -1)
            runs, conditions = np.divmod(columns, self._width)
            counts = self.counts.reshape(shape)[runs, :, conditions]
            self.mean.reshape(shape)[runs, :, conditions] = counts / totals[:, None]
        if _gain in self._sums:
            novelty = (self._sums[_gain].take(columns) - _gain(totals)) / totals
            self.novelty.reshape(-1)[columns] = np.maximum(novelty, 0)

    def entropy(self) -> Array:
        """H(E θ) = (a_0 ln a_0 - sum_o a_o ln a_o) / a_0 for each column, whose total is a_0."""
        return ((_x_log_x(self._totals) - self._sums[_x_log_x]) / self._totals).astype(self.mean.dtype)


class Learner:
    """The counts of one model's learned tensors. ``B`` is held as ``[n, next, control, *states]``."""

    def __init__(
        self, model: Model, counts: Counts, settings: AgentSettings, runs: int, dtype: DTypeLike
    ) -> None:
        self.model = model
        self.rate = settings.learning_rate
        self.curious = settings.novelty and settings.uses("novelty")
        gain = [_gain] * self.curious
        self.A = [Dirichlet(a, runs, dtype, [_x_log_x, *gain]) for a in counts.get("A", [])]
        self.B = [Dirichlet(np.moveaxis(b, -1, 1), runs, dtype, gain) for b in counts.get("B", [])]
        self.D = [Dirichlet(d, runs, dtype, []) for d in counts.get("D", [])]

    def see(self, posterior: Array, observations: Array, possible: list[Array]) -> None:
        """a[o, s] += rate q(s), from ``posterior[n, s]`` and ``observations[modalities, n]``."""
        for m, table in enumerate(self.A):
            weights = self.rate * posterior * possible[m][:, None]
            table.add_row(observations[m], self.model.marginal(weights, *self.model.A_dependencies[m]))

    def move(self, dynamics: Dynamics, before: Array, actions: Array, prior: Array, posterior: Array) -> None:
        """b[s', s, u] += rate q(s', s), where q(s', s) = B[s', s, a] before(s) posterior(s') / prior(s').

        Only the columns of states that ``before[n, s]`` allows are touched.
        """
        model = self.model
        assert isinstance(dynamics.transition, PerRun)
        B = dynamics.transition.matrices.reshape(len(actions), model.n_states, -1, model.n_states)
        run, state = np.divmod(np.flatnonzero(before > 0), model.n_states)
        pairs = B[run, :, actions[run], state] * before[run, state, None]
        pairs *= (posterior / np.maximum(prior, np.finfo(prior.dtype).tiny)).take(run, axis=0)
        controls = np.unravel_index(actions[run], model.num_controls)
        states = np.unravel_index(state, model.num_states)
        for f, table in enumerate(self.B):
            shape = (len(actions), *table.counts.shape[2:])
            places = np.ravel_multi_index(
                (run, controls[f], *(states[g] for g in model.B_dependencies[f])), shape
            )
            amounts = self.rate * model.marginal(pairs, f)
            if len(model.B_dependencies[f]) < len(states):  # joint states that agree on these share a column
                order = np.argsort(places, kind="stable")
                starts = np.flatnonzero(np.diff(places[order], prepend=-1))
                places, amounts = places[order[starts]], np.add.reduceat(amounts[order], starts)
            table.add_columns(places, amounts)

    def start(self, initial: Array) -> None:
        """d[s] += rate q(s), from the smoothed posterior ``initial[n, s]`` of an episode's first state."""
        for f, table in enumerate(self.D):
            table.add_columns(np.arange(len(initial)), self.rate * self.model.marginal(initial, f))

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
                changes["likelihood_novelty"] = sum_over_modalities(model, [t.novelty for t in self.A])
        if self.B:
            joint = model.join([table.mean for table in self.B], model.B_dependencies, 2)
            changes["transition"] = PerRun(joint.reshape(len(joint), -1, model.n_states))
            if self.curious:
                novelties = map(model.over_states, (t.novelty for t in self.B), model.B_dependencies)
                controls = model.controls(np.arange(model.n_actions)).T
                by_action = [novelty.take(u, axis=1) for novelty, u in zip(novelties, controls, strict=True)]
                changes["transition_novelty"] = PerRun(reduce(np.add, by_action))
        return replace(dynamics, **changes) if changes else dynamics

    def counts(self) -> Counts:
        """The counts of each run, with the axes of the model's own tensors."""
        return {
            "A": [table.counts for table in self.A],
            "B": [np.moveaxis(table.counts, 2, -1) for table in self.B],
            "D": [table.counts for table in self.D],
        }
