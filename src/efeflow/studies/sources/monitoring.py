"""Has the model stopped fitting? Two sequential tests, and a revision for when the sources have changed."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from efeflow.inference.confusion import Floats, Indices, Reports, fit_confusion, log_joint
from efeflow.stats.sequential import alarm_times, log_wealth
from efeflow.studies.revision import decide
from efeflow.studies.sources.learning import Learned, Revision, learn

_RANK_BINS = 20
# Fitted parameters make even a right model's probabilities a little too sure, so this much is tolerated.
_ERROR_FACTOR, _ERROR_MARGIN = 1.25, 0.005
_HELD_OUT_EVERY = 3
_SHORTEST_PERIOD = 15  # items


class Period(NamedTuple):
    """Consecutive items over which the sources behaved alike, and the model learned from them."""

    items: Indices
    learned: Learned


def excess_agreement(learned: Learned) -> Floats:
    """For each item, how many more of its reports look right than its sources' records predict, over √n."""
    reports, fit = learned.fit.reports, learned.fit
    right = np.einsum("syy->sy", fit.confusion)
    predicted = reports.cells.matrix @ right[reports.cells.source]
    excess = np.einsum("iy,iy->i", learned.beliefs.uncalibrated, reports.votes() - predicted)
    return excess / np.sqrt(np.maximum(reports.sizes, 1))


def change_evidence(scores: Floats, rng: np.random.Generator) -> Floats:
    """ln E_t against "the order of the items does not matter", from one score per item.

    If items are exchangeable, the rank of each score among the earlier ones, with ties broken at random, is
    uniform and independent of the past, however wrong the fitted parameters are, since the fit ignores order.
    The test bets that the ranks run high, and that they run low.
    """
    edges = np.quantile(scores, np.arange(1, _RANK_BINS) / _RANK_BINS)
    level, step = np.searchsorted(edges, scores), np.arange(len(scores))
    # below[t, b]: how many of the first t + 1 scores are under level b
    below = np.less.outer(level, np.arange(_RANK_BINS + 1)).cumsum(axis=0, dtype=np.int32)
    rank = rng.uniform(below[step, level], below[step, level + 1]) / (step + 1)
    return log_wealth(2 * np.stack([rank, 1 - rank])[:, None])[0]


def overconfidence_evidence(learned: Learned) -> Floats:
    """ln E_t against "the uncalibrated model is wrong at most a little more often than it claims".

    With e the tolerated probability of an error, a bet that pays 1 / e on a wrong label is at best fair.
    Items without a gold label leave the evidence as it is.
    """
    labels = learned.beliefs.labels
    known = labels >= 0
    beliefs = learned.beliefs.uncalibrated[known]
    tolerated = np.minimum(_ERROR_FACTOR * (1 - beliefs.max(axis=1)) + _ERROR_MARGIN, 1)
    bold = (beliefs.argmax(axis=1) != labels[known]) / tolerated
    evidence = log_wealth(np.stack([bold, (3 + bold) / 4])[:, None])[0]
    return np.append(0, evidence)[known.cumsum()]


def criticise(learned: Learned, rng: np.random.Generator) -> dict[str, Floats]:
    """ln E_t after each item, for each test that the data allow. The items must be in order of time."""
    evidence = {}
    if learned.fit.reports.sizes.max() > 1:
        evidence["change"] = change_evidence(excess_agreement(learned), rng)
    if (learned.beliefs.labels >= 0).any():
        evidence["overconfidence"] = overconfidence_evidence(learned)
    return evidence


def unidentified(reports: Reports, labels: Indices) -> str:
    """Why these reports cannot tell how reliable their sources are, or "" if they can."""
    overlapping = reports.select(reports.sizes > 1)
    if (labels >= 0).any() or len(np.unique(overlapping.source)) >= 3:
        return ""
    return "not identifiable without labels: fewer than three sources report on the same items"


def divide_in_time(
    period: Period, evidence: Floats, alpha: float, rng: np.random.Generator
) -> tuple[list[Period], list[Revision]]:
    """After an alarm, try a model of the later items alone; if it is accepted, examine both parts in turn.

    The candidate must predict the reports on held-out later items better than a model of all the items. Both
    are scored with the candidate's class frequencies, so that a table sorted by class is not taken for a
    change in its sources.
    """
    reports, labels = period.learned.fit.reports, period.learned.beliefs.labels
    if np.isnan(alarm_times(evidence, alpha)) or reports.n_items < 4 * _SHORTEST_PERIOD:
        return [period], []
    position = np.arange(reports.n_items)
    spare = position % _HELD_OUT_EVERY == 0
    cut = position[~spare][_change_point(excess_agreement(period.learned)[~spare])]
    later = position >= cut
    parent, child = (fit_confusion(reports.select(m), labels[m]) for m in (~(later & spare), later & ~spare))
    held_out = reports.select(later & spare)
    before, after = (
        logsumexp(log_joint(held_out, f.confusion, child.prior), axis=1) for f in (parent, child)
    )
    decision = decide(before, after, alpha, unidentified(child.reports, labels[later]))
    revisions = [Revision("later items only", parent, child, decision)]
    if not decision.accepted:
        return [period], revisions
    periods: list[Period] = []
    for part in (~later, later):
        learned = learn(reports.select(part), labels[part], alpha)
        again = change_evidence(excess_agreement(learned), rng)
        found, tried = divide_in_time(Period(period.items[part], learned), again, alpha, rng)
        periods, revisions = periods + found, revisions + tried
    return periods, revisions


def _change_point(scores: Floats) -> int:
    """The number of leading scores whose mean differs most surely from that of the rest."""
    n = len(scores)
    before = np.arange(_SHORTEST_PERIOD, n - _SHORTEST_PERIOD + 1)
    drift = (scores - scores.mean()).cumsum()[before - 1]
    return int(before[np.argmax(drift**2 / (before * (n - before)))])
