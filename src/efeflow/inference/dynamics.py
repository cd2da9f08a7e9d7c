"""One step of lookahead: where each action leads from each belief, and its expected free energy.

Beliefs are columns, ``q[s, m]``, so that every pass over them runs along memory. Successors are ordered by
action, then by column, which makes ``[s, a, m]`` the next step's ``[s, a * m]`` without a copy.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.introspect import opt_func_info
from numpy.typing import DTypeLike

from efeflow.errors import InputError
from efeflow.inference.information import EfeTerms
from efeflow.inference.maths import entropy, log_softmax
from efeflow.inference.operators import Operator, PerRun, likelihood_operator, transition_operator
from efeflow.model.categorical import Model
from efeflow.model.limits import MAX_BRANCHES, check_size
from efeflow.model.validation import Array

#: Added to p so that p ln p is 0 at 0. It is below the rounding of any sum that it enters.
_TINY = 1e-24
#: The most multiplications that are spent on forming A B for a model that all runs share.
_FUSING = 2**31
#: The most entries of a matrix that scores several steps at once.
_TREE = 2**17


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


def sum_over_modalities(model: Model, values: Iterable[Array]) -> Array:
    """Add up ``values[m][..., *states]`` as ``[..., s]``. Given the state, modalities are independent."""
    return reduce(np.add, map(model.over_states, values, model.A_dependencies))


def expected_utility(model: Model, likelihoods: Sequence[Array]) -> Array:
    """E[ln p_C(o) | s] under ``likelihoods[m][..., o, *states]``, as ``[..., steps of C, s]``."""
    values = []
    for table, parents, C in zip(likelihoods, model.A_dependencies, model.preferences, strict=True):
        split = table.ndim - len(parents)
        flat = np.atleast_2d(log_softmax(C)).astype(table.dtype) @ table.reshape(*table.shape[:split], -1)
        values.append(flat.reshape(*flat.shape[:-1], *table.shape[split:]))
    return sum_over_modalities(model, values)


def tree_nodes(branches: int, depth: int) -> int:
    """The beliefs at which a plan of this many steps chooses an action, if each leads to ``branches``."""
    return depth if branches == 1 else (branches**depth - 1) // (branches - 1)


def _expect(values: Array, q: Array) -> Array:
    """E_q[values] for each column, of ``values[s]`` or of ``values[n, s]`` for each run."""
    if values.ndim == 1:
        return values @ q
    return np.einsum("sn,smn->mn", np.ascontiguousarray(values.T), q.reshape(len(q), -1, len(values))).ravel()


@lru_cache(maxsize=64)
def _logarithm(dtype: np.dtype, outcomes: int, rows: int) -> tuple[np.ufunc, Array]:
    """The fastest logarithm, and weights that turn the first ``outcomes`` of ``rows`` into nats.

    Where numpy has a vectorised log2, it takes two thirds of the time of log in single precision.
    """
    loops = opt_func_info("^log2$").get("log2", {}).values()
    vectorised = any(not loop["current"].startswith("baseline") for loop in loops)
    log, nats = (np.log2, np.log(2)) if vectorised and dtype == np.float32 else (np.log, 1)
    return log, np.where(np.arange(rows) < outcomes, nats, 1).astype(dtype)


def _sum_p_log_p(rows: Array, outcomes: int) -> Array:
    """sum p ln p over the positive ``rows[..., :outcomes, :]``, plus any further rows. In place."""
    log, weights = _logarithm(rows.dtype, outcomes, rows.shape[-2])
    p = rows[..., :outcomes, :]
    p *= log(p)
    return weights @ rows


def _matrices(operator: Operator) -> Array | None:
    if isinstance(operator, PerRun):
        return operator.matrices
    return operator if isinstance(operator, np.ndarray) else None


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
    #: Products of a B that is not learned, by depth. They outlast changes of A.
    trees: dict[int, Array] = field(default_factory=dict)
    _shortcuts: dict[tuple[int, int], Array] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, model: Model, dtype: DTypeLike, objective: Objective) -> "Dynamics":
        # Sums over steps and the precision must not overflow either.
        if max(np.abs(c).max() for c in model.preferences) > (
            largest := float(np.finfo(np.result_type(dtype)).max) / 1e13
        ):
            raise InputError(f"C must lie within ±{largest:.0e} to be used in {np.dtype(dtype)}")
        likelihood, transition = likelihood_operator(model, dtype), transition_operator(model, dtype)
        what, remedy = "pairs of a joint outcome and an action", "use fewer modalities on coupled factors"
        check_size(likelihood.shape[0] * model.n_actions, MAX_BRANCHES, what, remedy)
        ambiguity = sum_over_modalities(model, (entropy(a, axis=0) for a in model.likelihoods)).astype(dtype)
        utility = expected_utility(model, model.likelihoods).astype(dtype)
        return cls(objective, likelihood, transition, ambiguity, utility)

    @cached_property
    def n_actions(self) -> int:
        return self.transition.shape[0] // self.transition.shape[1]

    @cached_property
    def runs(self) -> int:
        """How many runs have an A or a B of their own; 0 if all share one model."""
        own = [len(op.matrices) for op in (self.likelihood, self.transition) if isinstance(op, PerRun)]
        return max(own, default=0)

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
        return [shared - utility * self.objective.utility for utility in self.utility.swapaxes(-2, 0)]

    @cached_property
    def _outcomes(self) -> int:
        """The outcomes whose entropy counts."""
        return self.likelihood.shape[0] * self.objective.entropy

    @cached_property
    def _fusible(self) -> bool:
        """Whether to form A B: not if it is far larger than its factors, or slow to form."""
        outcomes, states = self.likelihood.shape
        dense = _matrices(self.likelihood) is not None and _matrices(self.transition) is not None
        return dense and outcomes <= 4 * states and outcomes * self.n_actions * states**2 <= _FUSING

    def reaches(self, depth: int) -> bool:
        """Whether ``tree_costs`` can score this many steps at once."""
        fixed = isinstance(self.transition, np.ndarray) and len(self._state_costs) == 1
        return (
            fixed
            and self._fusible
            and tree_nodes(self.n_actions, depth) * self.width * self.likelihood.shape[1] <= _TREE
        )

    def _tree(self, depth: int) -> Array:
        """The product of B along each path of up to ``depth`` actions: ``[s', (a, node, s)]``."""
        if depth not in self.trees:
            levels = [np.eye(self.transition.shape[1], dtype=self.ambiguity.dtype)]
            while len(levels) < depth:
                levels.append(self.successors(levels[-1]))
            self.trees[depth] = self.successors(np.hstack(levels))
        return self.trees[depth]

    def _readout(self, step: int) -> Array:
        """The rows of A, if their entropy counts, and the linear cost as a last row."""
        A = _matrices(self.likelihood)
        assert A is not None
        rows = np.empty((*A.shape[:-2], self._outcomes + 1, A.shape[-1]), A.dtype)
        np.add(A[..., : self._outcomes, :], _TINY, out=rows[..., :-1, :])
        rows[..., -1, :] = self._state_costs[step]
        return rows

    def _fused_costs(self, q: Array, step: int, depth: int) -> Array:
        """G by one product with A B, which is kept."""
        if (step, depth) not in self._shortcuts:
            B = self._tree(depth) if depth > 1 else _matrices(self.transition)
            assert B is not None
            product = self._readout(step) @ B.reshape(*B.shape[:-2], len(q), -1)
            W = product.reshape(*product.shape[:-2], -1, len(q))
            # BLAS multiplies a small matrix by a caller's rows of beliefs fastest in this order.
            self._shortcuts[step, depth] = W if self.runs else np.asfortranarray(W)
        W = self._shortcuts[step, depth]
        product = PerRun(W).by_run(q) if self.runs else W @ q
        return _sum_p_log_p(product.reshape(*W.shape[:-2], self._outcomes + 1, -1), self._outcomes).T.ravel()

    def tree_costs(self, q: Array, depth: int) -> Array:
        """G of each action at each node of the next steps: ``[a * nodes * m]``, the nodes level by level."""
        if not self.runs:
            return self._fused_costs(q, 0, depth)
        # A learner's A lasts one step, which cannot repay its product with the tree.
        predicted = q.T @ self._tree(depth).reshape(-1, len(q)).T
        predicted = predicted.reshape(-1, self.runs, len(q), predicted.shape[1] // len(q))
        rows = self._readout(0)
        G = _sum_p_log_p(rows[:, :-1] @ predicted, self._outcomes) + (rows[:, -1:] @ predicted)[:, :, 0]
        return G.reshape(q.shape[1], -1).T.ravel()

    def costs(self, q: Array, step: int, successors: Array | None = None) -> Array:
        """G of each action from each column, as ``[a * m]``, at this step of a plan."""
        step = min(step, len(self._state_costs) - 1)
        # A learner's A B pays only with about as many columns a run as outcomes.
        if self._fusible and 2 * q.shape[1] >= self.runs * self.likelihood.shape[0]:
            G = self._fused_costs(q, step, 1)
        else:
            successors = self.successors(q) if successors is None else successors
            G = _expect(self._state_costs[step], successors)
            if self.objective.entropy:
                G += self._negative_outcome_entropy(successors)
        if self.transition_novelty:
            G -= (self.transition_novelty @ q).ravel()
        return G

    def _negative_outcome_entropy(self, predicted: Array) -> Array:
        A = self.likelihood
        outcomes = A.by_run(predicted) if isinstance(A, PerRun) else A @ predicted
        outcomes += _TINY
        return _sum_p_log_p(outcomes, A.shape[0]).T.ravel()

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
            taught = self.transition_novelty.matrices.reshape(-1, len(q))
            novelty += _expect(taught.take(np.arange(len(actions)) * self.n_actions + actions, axis=0), q)
        return novelty
