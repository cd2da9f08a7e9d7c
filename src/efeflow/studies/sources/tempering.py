"""Calibration for sources that are not independent given the truth.

n reports with correlation ρ carry the information of n / (1 + ρ (n - 1)) independent ones, and on a share ε
of items they carry none:

    p(y | reports) = (1 - ε) softmax(ln p(reports, y) / (1 + ρ (n - 1))) + ε / classes

Predictions are averaged over the posterior of ρ and ε, so a handful of gold labels cannot overfit them, and
with none the prior is used. The likeliest class never changes.
"""

from typing import NamedTuple

import numpy as np

from efeflow.inference.confusion import Floats, Indices
from efeflow.inference.maths import softmax
from efeflow.stats.scores import probability_of

# ρ may pass 1, since a model that is wrong in other ways can overstate even a single report.
_CORRELATIONS = np.geomspace(0.002, 4, 40)
_FLOORS = np.geomspace(1e-4, 0.6, 14)
_LOG_PRIOR = np.add.outer(-0.5 * (np.log(_CORRELATIONS / 0.1) / 1.5) ** 2, 8 * np.log1p(-_FLOORS))
_QUANTILES = (np.arange(7) + 0.5) / 7
_MOST_LABELS = 10_000  # more would not move two parameters


class Tempering(NamedTuple):
    """A few weighted values of ρ that stand for its posterior, each with the posterior mean of ε."""

    weights: Floats
    correlations: Floats
    floors: Floats

    def apply(self, log_joint: Floats, sizes: Indices) -> Floats:
        """Calibrated probabilities [item, class], from ln p(reports, y) and each item's number of reports."""
        log_joint = np.asfortranarray(log_joint)
        probabilities = np.full_like(log_joint, self.weights @ self.floors / log_joint.shape[1])
        for weight, correlation, floor in zip(*self, strict=True):
            probabilities += weight * (1 - floor) * _tempered(log_joint, sizes, correlation)
        return probabilities


def fit_tempering(log_joint: Floats, sizes: Indices, labels: Indices) -> Tempering:
    """The posterior of ρ and ε. No item's ``log_joint`` may depend on its own label."""
    known = np.flatnonzero(labels >= 0)
    known = known[:: len(known) // _MOST_LABELS + 1]
    log_posterior = _LOG_PRIOR.copy()
    if len(known):
        scores, floors = np.asfortranarray(log_joint[known]), _FLOORS[:, None]
        for row, correlation in zip(log_posterior, _CORRELATIONS, strict=True):
            right = probability_of(_tempered(scores, sizes[known], correlation), labels[known])
            row += np.log((1 - floors) * right + floors / scores.shape[1]).sum(axis=1)
    marginal = softmax(np.logaddexp.reduce(log_posterior, axis=1))
    rows, repeats = np.unique(np.searchsorted(marginal.cumsum(), _QUANTILES), return_counts=True)
    return Tempering(repeats / repeats.sum(), _CORRELATIONS[rows], softmax(log_posterior[rows]) @ _FLOORS)


def _tempered(log_joint: Floats, sizes: Indices, correlation: float) -> Floats:
    return softmax(log_joint / (1 + correlation * np.maximum(sizes - 1, 0))[:, None])
