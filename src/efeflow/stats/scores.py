"""Scores of probabilistic forecasts [..., classes] against true classes [...], one for each forecast."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def probability_of(forecasts: ArrayLike, truth: ArrayLike) -> NDArray[np.float64]:
    """The probability that each forecast gave to what happened. Leading axes broadcast."""
    p, index = np.asarray(forecasts, dtype=np.float64), np.asarray(truth, dtype=np.intp)
    shape = np.broadcast_shapes(p.shape[:-1], index.shape)
    p = np.broadcast_to(p, (*shape, p.shape[-1]))
    return np.take_along_axis(p, np.broadcast_to(index, shape)[..., None], axis=-1)[..., 0]


def accuracy(forecasts: ArrayLike, truth: ArrayLike) -> NDArray[np.float64]:
    """1 where the likeliest class is the true one. A tie goes to the lowest class."""
    return np.asarray(np.argmax(forecasts, axis=-1) == np.asarray(truth), dtype=np.float64)


def brier(forecasts: ArrayLike, truth: ArrayLike) -> NDArray[np.float64]:
    """Half the squared distance to the one-hot truth; for two classes, (P(1) - truth)^2."""
    p = np.asarray(forecasts, dtype=np.float64)
    return ((p - (np.asarray(truth)[..., None] == np.arange(p.shape[-1]))) ** 2).sum(axis=-1) / 2


def log_loss(forecasts: ArrayLike, truth: ArrayLike) -> NDArray[np.float64]:
    """-ln P(truth) in nats. Nothing is clipped: ruling out what happened costs infinity."""
    with np.errstate(divide="ignore"):
        return 0.0 - np.log(probability_of(forecasts, truth))
