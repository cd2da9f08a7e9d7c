"""Refitting the sensors' reliabilities from unlabelled reports, and saying when that cannot be trusted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from efeflow.inference.confusion import Reports, fit_confusion
from efeflow.inference.maths import log
from efeflow.model.categorical import Model
from efeflow.model.validation import Array
from efeflow.studies.sensor.models import reliabilities_of

_UNIDENTIFIED = "not identifiable without labels"
# A false finding of dependence leaves a wrong model in place, so it takes more evidence than an alarm.
_DEPENDENCE_LEVEL = 0.001


class Refit(NamedTuple):
    """Each sensor's estimated reliability, and how far the reports pin it down."""

    reliabilities: Array
    identified: bool
    usable: bool  # a weakly identified fit may still replace a model that is plainly worse
    caveat: str


def refit(reports: Array, alpha: float) -> Refit:
    """Fit a reliability to each sensor of ``reports`` [trials, sensors] by EM, and check the fit.

    With m = 2 r - 1, independent sensors j and k agree with probability (1 + m_j m_k) / 2. So it takes three
    informative sensors to solve for m (up to its sign), and a fourth to check that they are independent.
    """
    trials, sensors = reports.shape
    reliabilities = fit_confusion(Reports.from_matrix(reports, 2), symmetric=True).accuracy
    if sensors < 3:
        return Refit(reliabilities, False, False, f"{_UNIDENTIFIED}: there are fewer than three sensors")

    signs, edges = 2.0 * reports - 1, 2 * reliabilities - 1
    observed, expected = signs.T @ signs / trials, np.outer(edges, edges)
    misfit = np.triu(np.abs(observed - expected) * np.sqrt(trials / (1 - expected**2)), 1)
    if misfit.max() > -ndtri(_DEPENDENCE_LEVEL / (sensors * (sensors - 1))):  # two-sided, Bonferroni
        # The worst pair is not named: a fit that trusts two colluding sensors misses most on the honest ones.
        cause = "the sensors do not agree as independent ones would"
        return Refit(reliabilities, False, False, f"{_UNIDENTIFIED}: {cause}")

    linked = np.triu(np.abs(observed) * np.sqrt(trials) > -ndtri(alpha / 2), 1)
    if not (linked @ linked & linked).any():
        return Refit(reliabilities, False, True, f"{_UNIDENTIFIED}: no three sensors are clearly informative")
    return Refit(reliabilities, True, True, "assumes independent sensors that beat chance on the whole")


def against(parent: Model, fit: Refit) -> Refit:
    """The fit as a replacement for ``parent``, which it may not turn upside down.

    Reliabilities r and 1 - r predict the same reports, so only labels could tell which side is right.
    """
    claimed = reliabilities_of(parent) - 0.5
    if fit.usable and claimed @ (fit.reliabilities[: len(claimed)] - 0.5) < 0:
        cause = "the refit would reverse the model's answers, and its mirror image fits as well"
        return Refit(fit.reliabilities, False, False, f"{_UNIDENTIFIED}: {cause}")
    return fit


def report_scores(model: Model, witnesses: Sequence[Array], reports: Array) -> Array:
    """ln p(reports) of each trial, which needs no label.

    Sensors that the model lacks get their likelihoods from ``witnesses``, alike for a parent and its child.
    Their reports stand in for labels: three sensors' own say little about which of them is the good one.
    """
    likelihoods = (*model.likelihoods, *witnesses[len(model.likelihoods) :])
    joint = log(model.D) + sum(log(a)[reports[:, sensor]] for sensor, a in enumerate(likelihoods))
    return np.logaddexp(joint[:, 0], joint[:, 1])
