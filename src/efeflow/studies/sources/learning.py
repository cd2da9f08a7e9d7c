"""From reports to class probabilities: by vote, and by confusion matrices with or without labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from efeflow.inference.confusion import ConfusionFit, Floats, Indices, Reports, fit_confusion, fit_labelled
from efeflow.inference.maths import softmax
from efeflow.model.categorical import Model
from efeflow.stats.scores import log_loss
from efeflow.studies.revision import Decision, decide
from efeflow.studies.sources.tempering import Tempering, fit_tempering

Mask = NDArray[np.bool_]
_LEAST_LABELS_TO_REVISE = 5  # fewer can all contradict good sources by bad luck


@dataclass(frozen=True)
class Beliefs:
    """Scores [item, class] that do not depend on an item's own label, and the labels that calibrate them."""

    log_joint: Floats
    sizes: Indices
    labels: Indices

    @cached_property
    def tempering(self) -> Tempering:
        """The calibration."""
        return fit_tempering(self.log_joint, self.sizes, self.labels)

    @cached_property
    def probabilities(self) -> Floats:
        """Calibrated probabilities [item, class]."""
        return self.tempering.apply(self.log_joint, self.sizes)

    @property
    def uncalibrated(self) -> Floats:
        """The model's own posterior [item, class]."""
        return softmax(self.log_joint)

    def label_scores(self) -> Floats:
        """The calibrated log probability of each known label."""
        known = self.labels >= 0
        return -log_loss(self.tempering.apply(self.log_joint[known], self.sizes[known]), self.labels[known])


class Revision(NamedTuple):
    """A candidate, the model that it was compared with, and the outcome."""

    candidate: str
    parent: ConfusionFit
    child: ConfusionFit
    decision: Decision


class Learned(NamedTuple):
    """A fit, its beliefs, and the revisions that were tried on the way to it."""

    fit: ConfusionFit
    beliefs: Beliefs
    revisions: tuple[Revision, ...] = ()


def majority(reports: Reports, labels: Indices) -> Beliefs:
    """Every vote counts ln(a (K - 1) / (1 - a)), a being the share of votes that side with the winner."""
    votes = reports.votes()
    agreement = (votes.max(axis=1).sum() + 1) / (votes.sum() + 1.5)
    return Beliefs(
        votes * np.log(agreement * (reports.n_classes - 1) / (1 - agreement)), reports.sizes, labels
    )


def learn(reports: Reports, labels: Indices, alpha: float = 0.05, visible: Mask | None = None) -> Learned:
    """Fit by EM on all the items, and revise the fit if the labels show that it misleads.

    Unlabelled items help when sources beat chance and err independently, and can harm when they do not. So
    the labelled items alone give a candidate, and if that is accepted, EM started from it gives another.
    Beliefs use the ``visible`` (item, source) pairs only; the fit uses them all.
    """

    def believing(fit: ConfusionFit) -> Learned:
        return Learned(fit, held_out_beliefs(fit, labels, visible))

    def revised(parent: Learned, name: str, candidate: ConfusionFit) -> Learned:
        child = believing(candidate)
        decision = decide(parent.beliefs.label_scores(), child.beliefs.label_scores(), alpha)
        history = (*parent.revisions, Revision(name, parent.fit, candidate, decision))
        return (child if decision.accepted else parent)._replace(revisions=history)

    fit = fit_confusion(reports, labels)
    if visible is None and (labels < 0).all():
        return Learned(fit, Beliefs(fit.own_log_joint(), reports.sizes, labels))
    learned = believing(fit)
    if (labels >= 0).sum() < _LEAST_LABELS_TO_REVISE:
        return learned
    learned = revised(learned, "labelled items only", fit_labelled(reports, labels))
    if learned.revisions[-1].decision.accepted:
        restarted = fit_confusion(reports, labels, start=learned.beliefs.uncalibrated)
        learned = revised(learned, "EM started from the labels", restarted)
    return learned


def held_out_beliefs(fit: ConfusionFit, labels: Indices, visible: Mask | None = None) -> Beliefs:
    """Each item's beliefs from its ``visible`` pairs, under the model as it would be without that item."""
    reports = fit.reports
    visible = np.ones(len(reports.pair_starts), bool) if visible is None else visible
    log_joint, done = fit.held_out_log_prior(), 0
    for items, block, log_likelihood in fit.held_out_log_likelihoods():
        pairs = len(log_likelihood)
        layout = (visible[done : done + pairs], np.arange(pairs), np.append(0, block.sizes.cumsum()))
        log_joint[items] += sparse.csr_array(layout, shape=(block.n_items, pairs)) @ log_likelihood
        done += pairs
    return Beliefs(log_joint, count_pairs(reports, visible), labels)


def count_pairs(reports: Reports, pairs: Mask) -> Indices:
    """How many of each item's (item, source) pairs are marked."""
    return np.bincount(reports.item[reports.pair_starts[pairs]], minlength=reports.n_items)


def as_model(fit: ConfusionFit) -> Model:
    """The fit as a categorical model whose outcome s · classes + o is report o from a random source s."""
    return Model(fit.confusion.reshape(-1, fit.reports.n_classes) / fit.reports.n_sources, D=fit.prior)
