"""One step of lookahead: where each action leads from each belief, and its expected free energy.

Beliefs are columns, ``q[s, m]``, so that every pass over them runs along memory. Successors are ordered by
action, then by column, which makes ``[s, a, m]`` the next step's ``[s, a * m]`` without a copy.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from efeflow.inference.information import EfeTerms
from efeflow.inference.maths import entropy, log_softmax
from efeflow.inference.operators import Operator, PerRun, likelihood_operator, transition_operator
from efeflow.model.categorical import Model
from efeflow.model.limits import MAX_JOINT_OUTCOMES, check_size
from efeflow.model.validation import Array

#: Added to p so that p ln p is 0 at 0. It is below the rounding of any sum that it enters.
_TINY = 1e-24


class Objective(NamedTuple):
    """Which terms count in G = -H(q(o)) + (ambiguity - novelty) - utility."""

    entropy: bool = False
    ambiguity: bool = False
    utility: bool = False


OBJECTIVES = {
    "efe": Objective(entropy=True, ambiguity=True, utility=True),
    "preference": Objective(utility=True),
    "information": Objective(entropy=True, ambiguity=True),
    "random": Objective(),
}


def outcome_values(model: Model, likelihoods: Sequence[Array]) -> tuple[Array, Array]:
    """Ambiguity H(o | s) as ``[..., s]`` and utility E[ln p_C(o) | s] as ``[..., steps of C, s]``.

    Modalities are independent given the state, so both are sums over ``likelihoods[m][..., o, *states]``.
    """
    ambiguity: Any = 0
    utility: Any = 0
    for table, parents, C in zip(likelihoods, model.A_dependencies, model.preferences, strict=True):
        axis = table.ndim - len(parents) - 1
        ambiguity = ambiguity + model.over_states(entropy(table, axis), parents)
        flat = np.atleast_2d(log_softmax(C)).astype(table.dtype) @ table.reshape(*table.shape[: axis + 1], -1)
        utility = utility + model.over_states(
            flat.reshape(*flat.shape[:-1], *table.shape[axis + 1 :]), parents
        )
    return ambiguity, utility


def _expect(values: Array, q: Array) -> Array:
    """E_q[values] for each column, of ``values[s]`` or of ``values[n, s]`` for each run."""
    if values.ndim == 1:
        return values @ q
    return np.einsum("sn,smn->mn", np.ascontiguousarray(values.T), q.reshape(len(q), -1, len(values))).ravel()


def _sum_p_log_p(rows: Array, outcomes: int) -> Array:
    """sum p ln p over the first ``outcomes`` rows, which are positive, plus any others. Overwrites ``rows``."""
    p = rows[:outcomes]
    p *= np.log(p)
    return np.ones(len(rows), rows.dtype) @ rows


@dataclass(frozen=True)
class Dynamics:
    """A model made ready for planning. What is being learned has a leading axis of runs."""

    objective: Objective
    likelihood: Operator
    transition: Operator
    ambiguity: Array
    utility: Array
    #: What seeing an outcome in each state would teach about A: ``[n, s]``.
    likelihood_novelty: Array | None = None
    #: What taking each action in each state would teach about B: ``[n, a, s]``.
    transition_novelty: PerRun | None = None

    @classmethod
    def of(cls, model: Model, dtype: DTypeLike, objective: Objective) -> "Dynamics":
        likelihood = likelihood_operator(model, dtype)
        remedy = "use fewer modalities on the same factors"
        check_size(likelihood.shape[0], MAX_JOINT_OUTCOMES, "joint outcomes", remedy)
        ambiguity, utility = (values.astype(dtype) for values in outcome_values(model, model.likelihoods))
        return cls(objective, likelihood, transition_operator(model, dtype), ambiguity, utility)

    @cached_property
    def n_actions(self) -> int:
        return self.transition.shape[0] // self.transition.shape[1]

    @cached_property
    def runs(self) -> int:
        """How many runs have a model of their own; 1 if all share it."""
        own = [len(op.matrices) for op in (self.likelihood, self.transition) if isinstance(op, PerRun)]
        return max(own, default=1)

    @cached_property
    def width(self) -> int:
        """The entries that one step of lookahead makes for each column."""
        return self.n_actions * max(self.likelihood.shape)

    def select(self, runs: Array) -> "Dynamics":
        """The dynamics of columns that belong to these runs."""
        changes: dict[str, Any] = {
            name: PerRun(value.matrices[runs])
            for name in ("likelihood", "transition", "transition_novelty")
            if isinstance(value := getattr(self, name), PerRun)
        }
        if "likelihood" in changes:
            vectors = {name: getattr(self, name) for name in ("ambiguity", "utility", "likelihood_novelty")}
            changes |= {name: values[runs] for name, values in vectors.items() if values is not None}
        return replace(self, **changes) if changes else self

    def successors(self, q: Array) -> Array:
        """B[:, :, a] q for every action: ``[s, a * m]``."""
        return (self.transition @ q).reshape(len(q), -1)

    @cached_property
    def _state_costs(self) -> list[Array]:
        """The part of G that is linear in the predicted state, for each step of C."""
        shared = (
            self.ambiguity if self.likelihood_novelty is None else self.ambiguity - self.likelihood_novelty
        )
        shared = shared * self.objective.ambiguity
        return [shared - utility * self.objective.utility for utility in np.moveaxis(self.utility, -2, 0)]

    @cached_property
    def _shortcuts(self) -> list[Array]:
        """A B[:, :, a] with the linear cost as a last row, so that one product scores every action.

        There is none where it would be far larger than its factors, or would be rebuilt as runs learn.
        """
        A, B = self.likelihood, self.transition
        if not (isinstance(A, np.ndarray) and isinstance(B, np.ndarray)) or len(A) > 4 * A.shape[1]:
            return []
        states = A.shape[1]
        rows = [
            np.vstack([A + _TINY, cost]) if self.objective.entropy else cost for cost in self._state_costs
        ]
        return [(row @ B.reshape(states, -1)).reshape(-1, states) for row in rows]

    def costs(self, q: Array, step: int, successors: Array | None = None) -> Array:
        """G of each action from each column, as ``[a * m]``, at this step of a plan."""
        step = min(step, len(self._state_costs) - 1)
        if self._shortcuts:
            product = (self._shortcuts[step] @ q).reshape(-1, self.n_actions * q.shape[1])
            return _sum_p_log_p(product, len(product) - 1)
        successors = self.successors(q) if successors is None else successors
        G = _expect(self._state_costs[step], successors)
        if self.objective.entropy:
            G += self._negative_outcome_entropy(successors)
        if self.transition_novelty:
            G -= (self.transition_novelty @ q).ravel()
        return G

    def _negative_outcome_entropy(self, predicted: Array) -> Array:
        outcomes = self.likelihood @ predicted
        outcomes += _TINY
        return _sum_p_log_p(outcomes, len(outcomes))

    def terms(self, predicted: Array) -> EfeTerms:
        """The terms of G for one step that leads to ``predicted[s, n]``."""
        ambiguity, utility = _expect(self.ambiguity, predicted), _expect(self.utility[..., 0, :], predicted)
        return EfeTerms.of(-self._negative_outcome_entropy(predicted), ambiguity, utility)

    def novelty(self, q: Array, actions: Array, predicted: Array) -> Array:
        """What the step from ``q[s, n]`` to ``predicted[s, n]`` is expected to teach about A and B."""
        novelty = np.zeros(len(actions), q.dtype)
        if self.likelihood_novelty is not None:
            novelty += _expect(self.likelihood_novelty, predicted)
        if self.transition_novelty:
            novelty += (self.transition_novelty @ q)[actions, np.arange(len(actions))]
        return novelty
