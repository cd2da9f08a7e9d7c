"""Do stated probabilities match observed frequencies?"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray


class CalibrationBins(NamedTuple):
    """The occupied bins of a reliability diagram."""

    bin: NDArray[np.intp]
    size: NDArray[np.intp]
    forecast: NDArray[np.float64]
    frequency: NDArray[np.float64]


def bin_index(probabilities: ArrayLike, bins: int) -> NDArray[np.intp]:
    """Equal-width bins on [0, 1], closed on the left; 1 belongs to the last."""
    return np.minimum((np.asarray(probabilities) * bins).astype(np.intp), bins - 1)


def calibration_bins(probabilities: ArrayLike, happened: ArrayLike, bins: int = 10) -> CalibrationBins:
    """Mean forecast and observed frequency in each occupied bin, pooled over all forecasts."""
    p = np.ravel(probabilities)
    index = bin_index(p, bins)
    size = np.bincount(index, minlength=bins)
    occupied = np.flatnonzero(size)
    forecast, frequency = (
        np.bincount(index, x.astype(np.float64), bins)[occupied] / size[occupied]
        for x in (p, np.ravel(happened))
    )
    return CalibrationBins(occupied, size[occupied], forecast, frequency)


def calibration_error(probabilities: ArrayLike, happened: ArrayLike, bins: int = 10) -> float:
    """The size-weighted mean of |forecast - frequency| over the bins; NaN without forecasts."""
    cells = calibration_bins(probabilities, happened, bins)
    if not len(cells.size):
        return float("nan")
    return float(np.average(np.abs(cells.forecast - cells.frequency), weights=cells.size))
