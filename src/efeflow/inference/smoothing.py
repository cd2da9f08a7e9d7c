"""Beliefs through time: prediction, and smoothing over past states."""

from collections.abc import Sequence

import numpy as np

from efeflow.inference.operators import Operator, apply_chosen
from efeflow.model.validation import Array


def smooth(transition: Operator, filtered: Sequence[Array], actions: Sequence[Array]) -> list[Array]:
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
        smoothed.append(weights / weights.sum(axis=0))
    return smoothed[::-1]
