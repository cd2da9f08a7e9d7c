"""Beliefs through time: prediction, and smoothing over past states."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from efeflow.errors import InputError
from efeflow.inference.beliefs import (
    ImpossibleEvidence,
    as_actions,
    as_observations,
    bayes,
    check_rows,
    likelihoods_of,
)
from efeflow.inference.maths import normalise
from efeflow.inference.operators import Operator, apply_chosen, transition_operator
from efeflow.inference.threads import single_threaded_blas
from efeflow.model.categorical import Model
from efeflow.model.limits import MAX_ENTRIES, check_size
from efeflow.model.validation import Array, as_beliefs, as_count

_transition = lru_cache(maxsize=8)(transition_operator)


def smooth(transition: Operator, filtered: Sequence[Array], actions: Sequence[Array] | Array) -> list[Array]:
    """p(s_t | all outcomes) = q_t ⊙ B^T (p(s_t+1 | all outcomes) / B q_t), from filtered ``q_t[s, n]``."""
    states, runs = filtered[-1].shape
    smoothed = [filtered[-1]]
    for t in reversed(range(len(filtered) - 1)):
        predicted = apply_chosen(transition, filtered[t], actions[t])
        ratio = np.zeros((states, transition.shape[0] // states, runs), predicted.dtype)
        ratio[:, actions[t], np.arange(runs)] = smoothed[-1] / np.maximum(
            predicted, np.finfo(ratio.dtype).tiny
        )
        weights = filtered[t] * (transition.T @ ratio.reshape(-1, runs))
        smoothed.append(normalise(weights, axis=0))
    return smoothed[::-1]


def predict_beliefs(model: Model, beliefs: ArrayLike, actions: ArrayLike) -> Array:
    """q' = B[:, :, a] q, for ``beliefs[n, s]`` and joint ``actions[n]``. Either may be single."""
    q, taken = as_beliefs(beliefs, model.n_states), as_actions(model, actions)
    if taken.ndim > 1:
        raise InputError(f"actions must be one joint action or have shape [n], not {list(taken.shape)}")
    check_rows(q, taken[..., None], "actions")
    batch = q.shape[:-1] or taken.shape
    columns = np.broadcast_to(q, (*batch, model.n_states)).reshape(-1, model.n_states).T
    with single_threaded_blas():
        predicted = apply_chosen(_transition(model, q.dtype), columns, np.broadcast_to(taken, batch).ravel())
    return predicted.T.reshape(*batch, model.n_states)


def smooth_beliefs(model: Model, observations: ArrayLike, actions: ArrayLike | None = None) -> Array:
    """p(s_t | every observation) as ``[steps, s]``, starting from D.

    ``observations`` are ``[steps]`` or ``[steps, modalities]``, and ``actions[t]`` follows observation t. The
    last action may be left out, and all of them if the model has no choice of action.
    """
    seen = as_observations(model, observations)
    steps = as_count(len(seen), "the number of observations")
    check_size(steps * model.n_states, MAX_ENTRIES, "smoothed probabilities", "smooth fewer steps at a time")
    taken = as_actions(model, [0] * steps * (model.n_actions == 1) if actions is None else actions)
    if taken.shape not in [(steps - 1,), (steps,)]:
        raise InputError(
            f"{steps} observations need {steps - 1} joint actions between them, not {list(taken.shape)}"
        )
    transition = _transition(model, np.dtype(float))
    likelihoods = likelihoods_of(model, seen)
    filtered: list[Array] = []
    with single_threaded_blas():
        for t in range(steps):
            q = apply_chosen(transition, filtered[-1], taken[t - 1 : t]) if t else model.D[:, None]
            try:
                for likelihood in likelihoods:
                    q = bayes(q, likelihood[t, :, None], axis=0).beliefs
            except ImpossibleEvidence as error:
                raise InputError(f"observation {t} is impossible after those before it") from error
            filtered.append(q)
        return np.hstack(smooth(transition, filtered, taken[:, None])).T
