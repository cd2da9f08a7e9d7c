"""Open-loop planning: the expected free energy of every sequence of actions."""

import numpy as np
from numpy.typing import ArrayLike

from efeflow.inference.information import efe_terms
from efeflow.inference.maths import softmax
from efeflow.model.categorical import Model
from efeflow.model.limits import MAX_POLICIES, check_size
from efeflow.model.validation import Array, as_beliefs, as_count


def expected_free_energy(model: Model, beliefs: ArrayLike, horizon: int = 1) -> Array:
    """G[n, policies]: risk + ambiguity in nats, summed over the steps of each policy."""
    start = as_beliefs(beliefs, model.n_states)
    check_size(
        model.n_actions ** as_count(horizon, "horizon"), MAX_POLICIES, "policies", "shorten the horizon"
    )
    q, G = start.reshape(-1, model.n_states), np.zeros(1)
    for step in range(horizon):
        q = np.einsum("tsa,ns->nat", model.B, q).reshape(-1, model.n_states)
        cost = efe_terms(model.A, q, model.C[step] if model.C.ndim == 2 else model.C).total
        G = (G[:, None] + cost.reshape(-1, model.n_actions)).ravel()
    return G.reshape(*start.shape[:-1], -1).astype(start.dtype)


def policy_posterior(G: Array, precision: float = 1.0) -> Array:
    """q(policy) = softmax(-precision G)."""
    return softmax(-precision * G)
