"""Calibrating the outlook: a weight on "flat", and a temperature."""

from typing import NamedTuple

import numpy as np

from efeflow.aide.trend import FLAT, UNKNOWN

_FLOOR = 0.002  # no direction is ever ruled out


class Calibration(NamedTuple):
    """p is replaced by (p exp(flat_bias [flat]))^(1 / temperature), normalised."""

    flat_bias: float = 0.0
    temperature: float = 1.0

    def apply(self, probabilities: np.ndarray) -> np.ndarray:
        """Calibrated probabilities [n, 3]."""
        weighted = (probabilities + _FLOOR) * np.exp(self.flat_bias * (np.arange(3) == FLAT))
        powers = weighted ** (1 / self.temperature)
        return powers / powers.sum(axis=-1, keepdims=True)


def fit_calibration(
    probabilities: np.ndarray, realised: np.ndarray, held_out: np.ndarray, horizon: int
) -> Calibration:
    """Maximum a posteriori. Successive outcomes overlap, so `horizon` records count as one.

    The bias makes up for changes that are not Gaussian, such as scores that mostly stand still, and every
    record shows that. Overconfidence shows only on the `held_out` ones, so they set the temperature.
    """
    known = realised != UNKNOWN

    def best(candidates: list[Calibration], log_prior: np.ndarray, rows: np.ndarray) -> Calibration:
        truth = realised[rows, None]
        fit = [np.log(np.take_along_axis(c.apply(probabilities[rows]), truth, 1)).sum() for c in candidates]
        return candidates[np.argmax(np.array(fit) / horizon + log_prior)]

    grid = np.linspace(-3, 3, 241)
    biased = best([Calibration(float(x)) for x in grid], -(grid**2) / 2, known)
    tempered = [biased._replace(temperature=float(np.exp(x))) for x in grid]
    return best(tempered, -((grid / 0.2) ** 2) / 2, known & held_out)
