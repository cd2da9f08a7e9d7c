"""Open-loop planning: the expected free energy of every sequence of actions.

Policies that start alike share their predictions, so each level of the policy tree is one matrix product.
"""

from functools import lru_cache, partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from efeflow.errors import InputError
from efeflow.inference.dynamics import OBJECTIVES, Dynamics, Objective, tree_nodes
from efeflow.inference.information import EfeTerms
from efeflow.inference.maths import log, softmax
from efeflow.inference.threads import single_threaded_blas, spread
from efeflow.model.categorical import Model
from efeflow.model.limits import MAX_ENTRIES, MAX_HORIZON, MAX_POLICIES, check_size
from efeflow.model.parts import Part, independent_parts, whole
from efeflow.model.validation import Array, as_beliefs, as_count, as_distribution, as_finite, as_positive

#: Entries that one product should make: about what stays in a core's own cache.
CHUNK = 2**17
#: The bytes of a product that scores several steps. It is larger, as few long calls let threads overlap.
_TREE_BYTES = 2**22
#: Fewer columns than this cannot repay the reading of a large matrix.
_LEAST_COLUMNS = 64
#: Multiplications below which a second thread costs more than it saves, and how many a logarithm is worth.
_PARALLEL, _LOGARITHM = 2**26, 24

# glibc hands a freed block back to the system unless it has seen a larger one freed. Without this one, which
# is never touched, every product faults its pages in again and takes up to three times as long.
np.empty(2**25 - 2**16, np.uint8)


def check_horizon(model: Model, horizon: int) -> int:
    """The number of policies of this horizon, if the model and the limits allow it."""
    check_size(as_count(horizon, "horizon"), MAX_HORIZON, "steps of planning", "shorten the horizon")
    if horizon > (model.preference_steps or horizon):
        raise InputError(
            f"the horizon is {horizon}, but the time-varying C covers {model.preference_steps} steps"
        )
    policies = model.n_actions ** int(horizon)
    check_size(policies, MAX_POLICIES, "policies", "shorten the horizon, or use fewer actions")
    return policies


def chunk_columns(width: int, entries: int = CHUNK) -> int:
    """How many columns to expand at once, if each makes ``width`` entries."""
    return max(entries // width, min(_LEAST_COLUMNS, _LEAST_COLUMNS * CHUNK // width), 1)


def chunks(columns: int, width: int, entries: int = CHUNK) -> list[slice]:
    """Even slices of ``columns`` that are each small enough to expand at once."""
    count = -(-columns // chunk_columns(width, entries))
    count = min(columns, count + count % 2) if count > 1 else count  # two cores then finish together
    return [slice(k * columns // count, (k + 1) * columns // count) for k in range(count)]


def policy_costs(
    dynamics: Dynamics, q: Array, horizon: int, threads: int = 1, successors: Array | None = None
) -> Array:
    """G of every policy from each column of ``q[s, m]``, as ``[(a_last, ..., a_first), m]``.

    A caller who has the ``successors`` of q may pass them.
    """

    def descend(step: int, threads: int, job: tuple[Array, Any], successors: Array | None = None) -> Array:
        q, so_far = job
        columns, left = q.shape[1], horizon - step
        depth = left if left > 1 and dynamics.reaches(left) else 1
        entries = CHUNK if depth == 1 else _TREE_BYTES // q.itemsize
        # Learners come in blocks that are small already, and a chunk would have to hold all their runs.
        pieces = (
            chunks(columns, dynamics.width * tree_nodes(dynamics.n_actions, depth), entries)
            if dynamics.runs < 2
            else []
        )
        if len(pieces) > 1:
            jobs = [(q[:, piece], None if so_far is None else so_far[piece]) for piece in pieces]
            return np.concatenate(spread(partial(descend, step, 1), jobs, threads), axis=1)
        if depth < left and successors is None:
            successors = dynamics.successors(q)
        costs = dynamics.tree_costs(q, depth) if depth > 1 else dynamics.costs(q, step, successors)
        costs, width = costs.reshape(dynamics.n_actions, -1), columns
        for _ in range(depth):
            G, costs = costs[:, :width], costs[:, width:]
            so_far = (G if so_far is None else G + so_far).ravel()
            width = len(so_far)
        if successors is not None and depth < left:
            so_far = descend(step + 1, threads, (successors, so_far))
        return so_far.reshape(-1, columns)

    large = (
        q.shape[1] * dynamics.n_actions ** (horizon - 1) * dynamics.width * (len(q) + _LOGARITHM) > _PARALLEL
    )
    return descend(0, threads if large else 1, (q, None), successors)


@lru_cache(maxsize=8)
def policy_order(part: Part, horizon: int) -> Array:
    """For each joint policy, in ``itertools.product`` order, its row in the part's ``policy_costs``."""
    order = np.zeros(1, np.int32)
    for step in range(horizon):
        order = np.add.outer(order, part.actions * part.model.n_actions**step, dtype=np.int32).ravel()
    return order


@lru_cache(maxsize=8)
def _parts(model: Model) -> tuple[Part, list[Part]]:
    return whole(model), independent_parts(model)


#: A model never changes, so the operators of the latest few are kept.
_dynamics = lru_cache(maxsize=32)(Dynamics.of)


def _factorise(model: Model, beliefs: Array) -> list[tuple[Part, Array]]:
    """Each independent part with its beliefs ``[n, s]``, or the whole model if the beliefs couple them."""
    joint, parts = _parts(model)
    if len(parts) == 1:
        return [(joint, beliefs)]
    marginals = [model.marginal(beliefs, *part.factors) for part in parts]
    product = np.ones((), beliefs.dtype)
    for part, marginal in zip(parts, marginals, strict=True):
        product = product * marginal.reshape(
            -1, *(n if f in part.factors else 1 for f, n in enumerate(model.num_states))
        )
    if np.abs(product.reshape(beliefs.shape) - beliefs).sum(axis=1).max() > 64 * np.finfo(beliefs.dtype).eps:
        return [(joint, beliefs)]
    return [(part, q.reshape(len(q), -1)) for part, q in zip(parts, marginals, strict=True)]


def _score(model: Model, beliefs: ArrayLike | None, horizon: int, objective: Objective) -> Array:
    """The chosen terms of G, summed over the steps of each policy: ``[n, policies]``."""
    start = model.D if beliefs is None else as_beliefs(beliefs, model.n_states)
    rows = start.reshape(-1, model.n_states)
    policies = check_horizon(model, horizon)
    check_size(len(rows) * policies, MAX_ENTRIES, "scores", "pass fewer beliefs at a time")
    if not len(rows):
        return np.empty((0, policies), start.dtype)
    scores = []
    with single_threaded_blas() as cores:
        for part, q in _factorise(model, rows):
            G = policy_costs(_dynamics(part.model, start.dtype, objective), q.T, horizon, cores)
            in_order = horizon == 1 and part.model is model
            scores.append(G if in_order else G.take(policy_order(part, horizon), axis=0))
    return sum(scores[1:], scores[0]).T.reshape(*start.shape[:-1], policies)


def expected_free_energy(
    model: Model,
    beliefs: ArrayLike | None = None,
    horizon: int = 1,
    *,
    aggregate: Literal["sum", "mean"] = "sum",
) -> Array:
    """G = sum_t KL[q(o_t) || p_C] + E[H(A[:, s_t])] in nats, where q(s_t) = B[:, :, a_t] q(s_t-1).

    ``beliefs[n, s]`` give ``G[n, policies]``, and one belief (default D) gives ``G[policies]``, in the dtype
    of the beliefs. Policies are in ``itertools.product`` order. ``aggregate="mean"`` divides by the horizon.
    """
    if aggregate not in ("sum", "mean"):
        raise InputError(f"aggregate must be 'sum' or 'mean', not {aggregate!r}")
    G = _score(model, beliefs, horizon, OBJECTIVES["efe"])
    return G if aggregate == "sum" else G / int(horizon)


def efe_decomposition(model: Model, beliefs: ArrayLike | None = None, horizon: int = 1) -> EfeTerms:
    """Risk, ambiguity, information gain and utility, each summed over steps and shaped like G."""
    terms = Objective(entropy=True), Objective(ambiguity=True), Objective(utility=True)
    certainty, ambiguity, cost = (_score(model, beliefs, horizon, term) for term in terms)
    return EfeTerms.of(-certainty, ambiguity, -cost)


def list_policies(model: Model, horizon: int = 1) -> Array:
    """The joint actions ``[policies, horizon]`` of each policy, in the order of G."""
    policies = check_horizon(model, horizon)
    check_size(policies * horizon, MAX_ENTRIES, "actions to list", "shorten the horizon")
    return np.arange(policies)[:, None] // model.n_actions ** np.arange(horizon)[::-1] % model.n_actions


def policy_posterior(G: ArrayLike, precision: float = 1.0, habits: ArrayLike | None = None) -> Array:
    """q(policy) ∝ E(policy) exp(-precision G) along the last axis. E may cover the first steps only."""
    costs = np.atleast_1d(as_finite(G, "G"))
    logits = (costs.min(axis=-1, keepdims=True) - costs) * as_positive(precision, "precision")
    if habits is not None:
        E = as_distribution(habits, "habits")
        if E.ndim != 1 or costs.shape[-1] % len(E):
            raise InputError(f"habits have shape {list(E.shape)}, but there are {costs.shape[-1]} policies")
        logits += log(E).repeat(costs.shape[-1] // len(E))
    return softmax(logits)
