"""Functions of categorical distributions, on plain arrays. Logarithms are natural, and 0 ln 0 = 0."""

import numpy as np

from efeflow.model.validation import Array


def log(p: Array) -> Array:
    """ln p, which is -inf at zero, without a warning."""
    with np.errstate(divide="ignore"):
        return np.log(p)


def normalise(weights: Array, axis: int = -1) -> Array:
    """w / sum w."""
    return weights / weights.sum(axis=axis, keepdims=True)


def softmax(logits: Array, axis: int = -1) -> Array:
    """exp(x) / sum exp(x)."""
    return normalise(np.exp(logits - np.max(logits, axis=axis, keepdims=True)), axis)


def log_softmax(logits: Array, axis: int = -1) -> Array:
    """x - ln sum exp(x), unharmed by a large constant in x."""
    shifted = logits - np.max(logits, axis=axis, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=axis, keepdims=True))


def entropy(p: Array, axis: int = -1) -> Array:
    """H(p) = -sum p ln p."""
    return 0 - (p * np.log(p + (p == 0))).sum(axis=axis)


def kl_divergence(q: Array, p: Array, axis: int = -1) -> Array:
    """KL[q || p] = sum q ln(q / p), which is infinite where q has mass and p has none."""
    outside = q == 0
    return (q * (np.log(q + outside) - log(p + outside))).sum(axis=axis)


def thresholds(p: Array, axis: int = -1) -> Array:
    """The cumulative sum, made infinite from the last possible category on: rounding cannot pass it."""
    cumulative = np.cumsum(p, axis=axis)
    return np.where(cumulative < cumulative.take([-1], axis=axis), cumulative, np.inf)


def sample(p: Array, uniforms: Array, axis: int = -1) -> Array:
    """Draw by inverse CDF: the number of cumulative probabilities that are <= the uniform.

    ``uniforms`` lie in [0, 1) and broadcast against ``p`` without its ``axis``. A category of probability
    zero is never selected.
    """
    return (np.moveaxis(thresholds(p, axis), axis, -1) <= np.asarray(uniforms)[..., None]).sum(axis=-1)
