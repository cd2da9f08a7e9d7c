"""Percentile bootstrap over independent units, such as seeds."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

_BLOCK = 2**21  # numbers held at a time


class Bootstrap(NamedTuple):
    """How to resample. Intervals with the same seed and number of units share their resamples."""

    resamples: int
    seed: int
    confidence: float = 0.95


def integer_blocks(high: int, rows: int, columns: int, seed: int) -> Iterator[NDArray[np.int64]]:
    """`default_rng(seed).integers(0, high, (rows, columns))`, a block of rows at a time."""
    generator = np.random.default_rng(seed)
    step = max(1, _BLOCK // columns)
    for start in range(0, rows, step):
        yield generator.integers(0, high, (min(step, rows - start), columns))


def resample_indices(units: int, bootstrap: Bootstrap) -> Iterator[NDArray[np.int64]]:
    """Blocks [rows, units] of units drawn with replacement."""
    return integer_blocks(units, bootstrap.resamples, units, bootstrap.seed)


def resample_counts(units: int, bootstrap: Bootstrap) -> Iterator[NDArray[np.float64]]:
    """Blocks [rows, units] of how often each unit was drawn, so that `counts @ x` is a resampled sum."""
    for indices in resample_indices(units, bootstrap):
        cells = indices + units * np.arange(len(indices))[:, None]
        yield np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape).astype(np.float64)


def percentile_interval(statistics: ArrayLike, confidence: float) -> NDArray[np.float64]:
    """The central interval [2, ...] of resampled statistics [..., resamples]."""
    tail = (1 - confidence) / 2
    return np.quantile(np.asarray(statistics, dtype=np.float64), [tail, 1 - tail], axis=-1)


def mean_interval(values: ArrayLike, bootstrap: Bootstrap) -> NDArray[np.float64]:
    """The interval [2, ...] of the mean of values [..., units]. One unit gives no interval (NaN)."""
    x = np.asarray(values, dtype=np.float64)
    units = x.shape[-1]
    if units < 2:
        return np.full((2, *x.shape[:-1]), np.nan)
    rows = x.reshape(-1, units)
    interval = np.empty((2, len(rows)))
    step = max(1, 4 * _BLOCK // bootstrap.resamples)
    with np.errstate(invalid="ignore"):  # an infinite loss has no interval
        for start in range(0, len(rows), step):
            block = rows[start : start + step]
            shifted = block - block[:, :1]  # so that a constant's interval is exactly that constant
            sums = np.hstack([shifted @ counts.T for counts in resample_counts(units, bootstrap)])
            spread = percentile_interval(sums / units, bootstrap.confidence)
            interval[:, start : start + step] = block[:, 0] + spread
    return interval.reshape(2, *x.shape[:-1])
