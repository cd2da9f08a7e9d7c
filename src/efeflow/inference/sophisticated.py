"""Sophisticated inference: a tree search in which later actions depend on what will have been seen.

    G(a | q) = G_step(a | q) + sum_o q(o | a) V(q(s' | a, o)),    V(q) = sum_a softmax(-γ G(. | q))_a G(a | q)

An agent that takes the best action has V = min G. Dirichlet counts stay as they are within the tree.
"""

import numpy as np

from efeflow.inference.dynamics import Dynamics
from efeflow.inference.maths import softmax
from efeflow.inference.planning import chunks
from efeflow.model.validation import Array
from efeflow.settings.agent import AgentSettings


def _survivors(p: Array, least: float) -> Array:
    """Which entries of each column reach ``least``. The likeliest always does, and ties stay together."""
    slack = 1 - 64 * np.finfo(p.dtype).eps
    return (p > 0) & (p >= np.minimum(p.max(axis=0), least) * slack)


def action_costs(dynamics: Dynamics, q: Array, horizon: int, settings: AgentSettings) -> Array:
    """G of each first action from each column of ``q[s, n]``: ``[a, n]``. First actions are never pruned."""
    # A node's own copy of a learned model is larger than its successors.
    width = dynamics.width * (len(q) if dynamics.runs else 1)

    def value(G: Array) -> Array:
        if settings.selection == "argmin":
            return G.min(axis=0)
        return (softmax(-settings.precision * G, axis=0) * np.where(np.isinf(G), 0, G)).sum(axis=0)

    def search(local: Dynamics, q: Array, runs: Array, step: int) -> Array:
        if step + 1 == horizon:
            return local.costs(q, step).reshape(-1, len(runs))
        successors = local.successors(q)
        G = local.costs(q, step, successors).reshape(-1, len(runs))
        outcomes = local.likelihood @ successors
        branches = _survivors(outcomes, settings.prune_outcomes)
        if step and settings.prune_actions:
            kept = _survivors(softmax(-G, axis=0), settings.prune_actions)
            G[~kept] = np.inf
            branches &= kept.ravel()
        outcome, parent = np.nonzero(branches)
        chance = outcomes[outcome, parent]
        values = np.empty_like(chance)
        for piece in chunks(len(parent), width):
            owners = runs[parent[piece] % len(runs)]
            below = dynamics.select(owners)
            seen = (np.arange(len(outcomes))[:, None] == outcome[piece]).astype(q.dtype)
            posteriors = (below.likelihood.T @ seen) * successors.take(parent[piece], axis=1) / chance[piece]
            values[piece] = value(search(below, posteriors, owners, step + 1))
        mass = np.bincount(parent, chance, G.size)
        future = np.bincount(parent, chance * values, G.size) / (mass + (mass == 0))
        return G + future.reshape(G.shape).astype(q.dtype)

    return search(dynamics, q, np.arange(q.shape[1]), 0)
