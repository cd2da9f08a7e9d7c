"""Which source to ask next, and whether asking is worth its price.

The next source minimises the expected free energy G(s) = report price / error price - I(y; o_s). Whether to
ask at all is judged further ahead, since often no single report can change a label although two or three can:
an item is open while, for some m, its m best remaining sources are expected to save more in errors than they
cost.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr

from efeflow.inference.confusion import ConfusionFit, Floats, Indices, Reports
from efeflow.inference.information import predict_outcomes
from efeflow.inference.maths import entropy, log_softmax

_CHUNK_CELLS = 1 << 21
_SHORTLIST = 32  # sources considered for an item, among those that have not reported on it


class Appraisal(NamedTuple):
    """For each item: its candidates in order of G, and what asking is expected to bring."""

    order: Indices  # [item, candidate]
    gain: Floats  # nats, from the first candidate
    worth: Floats  # errors avoided per report, by the best number of further reports


@dataclass(frozen=True)
class Panel:
    """What each source can tell."""

    confusion: Floats  # [source, report, truth]
    prior: Floats
    ambiguity: Floats  # [source, truth]: H(A_s[:, y])
    separation: Floats  # [source, y, y']: d² = -8 ln Σ_o √(A_s[o, y] A_s[o, y'])

    @classmethod
    def of(cls, fit: ConfusionFit) -> Self:
        """The panel of a fitted model."""
        root = np.sqrt(fit.confusion)
        separation = -8 * np.log(root.swapaxes(1, 2) @ root) * (1 - np.eye(len(fit.prior)))
        separation = np.maximum(separation, 1e-30)  # appraise divides by its root
        return cls(fit.confusion, fit.prior, entropy(fit.confusion, axis=1), separation)

    def information(self, beliefs: Floats, candidates: Indices) -> Floats:
        """I(y; o_s) [item, candidate] = H(A_s q) - q · H(A_s)."""
        outcomes = predict_outcomes(self.confusion.take(candidates, axis=0), beliefs[:, None])
        return entropy(outcomes) - np.einsum("icy,iy->ic", self.ambiguity.take(candidates, axis=0), beliefs)

    def merits(self) -> Floats:
        """Each source's information about an item of which nothing is known."""
        return self.information(self.prior[None], np.arange(len(self.confusion))[None])[0]

    def ranking(self) -> Indices:
        """The sources, by merit."""
        return np.argsort(-self.merits(), kind="stable")

    def appraise(self, log_beliefs: Floats, candidates: Indices) -> Appraisal:
        """Rank ``candidates`` [item, candidate], and find what asking the best m of them is worth.

        Their summed log-likelihood ratio between the leading class t and a rival c is taken to be normal with
        mean ±d²/2 and variance d², d² adding up over sources. With margin Δ = ln q_t - ln q_c, changing the
        label when that sum passes Δ avoids q_c Φ(d/2 - Δ/d) - q_t Φ(-d/2 - Δ/d) errors.
        """
        beliefs, leader = np.exp(log_beliefs), log_beliefs.argmax(axis=1)[:, None]
        information = self.information(beliefs, candidates)
        order = np.argsort(-information, axis=1, kind="stable")
        d = np.sqrt(self.separation[np.take_along_axis(candidates, order, 1), leader].cumsum(axis=1))
        lead = np.take_along_axis(log_beliefs, leader, 1)
        margin = (lead - log_beliefs)[:, None] / d
        avoided = beliefs[:, None] * ndtr(d / 2 - margin) - np.exp(lead)[..., None] * ndtr(-d / 2 - margin)
        # The sum over rivals counts some errors twice, and no more errors can be avoided than are expected.
        avoided = np.minimum(np.einsum("icy->ic", avoided), -np.expm1(lead))
        worth = (avoided / np.arange(1, candidates.shape[1] + 1)).max(axis=1)
        return Appraisal(order, information.max(axis=1), worth)


def replay(fit: ConfusionFit, panel: Panel, least_ratio: float) -> Floats:
    """For each (item, source) pair, the ratio report price / error price below which it is asked for.

    The order of asking does not depend on the prices, so one pass serves every ratio down to ``least_ratio``.
    An item can ask only the sources that did report on it, and sees a report only after asking.
    """
    log_prior, thresholds = fit.held_out_log_prior(), []
    for items, block, log_likelihood in fit.held_out_log_likelihoods():
        source, first = block.pair_source, block.sizes.cumsum() - block.sizes
        threshold = np.zeros(len(source))
        for size, group in _equal_sizes(block.sizes, block.n_classes):
            unasked = first[group, None] + np.arange(size)
            log_beliefs, worth = log_prior[items][group], np.full(len(group), np.inf)
            while unasked.size:
                appraisal = panel.appraise(log_beliefs, source[unasked])
                unasked = np.take_along_axis(unasked, appraisal.order, 1)
                threshold[unasked[:, 0]] = worth = np.minimum(worth, appraisal.worth)
                log_beliefs = log_softmax(log_beliefs + log_likelihood[unasked[:, 0]])
                going = (worth > least_ratio) & _in_doubt(log_beliefs, least_ratio)
                unasked, log_beliefs, worth = unasked[going, 1:], log_beliefs[going], worth[going]
        thresholds.append(threshold)
    return np.concatenate(thresholds)


class Recommendations(NamedTuple):
    """The items that are still open, the most worthwhile first, each with the source to ask next."""

    item: Indices
    source: Indices
    gain: Floats


def recommend(
    panel: Panel, reports: Reports, log_joint: Floats, available: Indices, ratio: float
) -> Recommendations:
    """Apply the policy to the present beliefs, among the ``available`` sources that have not reported."""
    ranking = panel.ranking()
    ranking = ranking[np.isin(ranking, available)]
    log_beliefs = log_softmax(log_joint)
    pair_item, pair_source = reports.item[reports.pair_starts], reports.pair_source
    heard = pair_item * reports.n_sources + pair_source
    unheard = len(ranking) - np.bincount(pair_item[np.isin(pair_source, ranking)], minlength=reports.n_items)
    choices = np.where(_in_doubt(log_beliefs, ratio), np.minimum(unheard, _SHORTLIST), 0)
    source, gain, worth = np.zeros(reports.n_items, np.intp), *np.zeros((2, reports.n_items))
    for size, group in _equal_sizes(choices, reports.n_classes):
        pool = ranking[: size + reports.sizes[group].max()]
        pairs = group[:, None] * reports.n_sources + pool
        used = heard.take(np.searchsorted(heard, pairs), mode="clip") == pairs
        candidates = pool[np.argsort(used, axis=1, kind="stable")[:, :size]]
        order, gain[group], worth[group] = panel.appraise(log_beliefs[group], candidates)
        source[group] = candidates[np.arange(len(group)), order[:, 0]]
    is_open = np.flatnonzero(worth > ratio)
    is_open = is_open[np.argsort(-worth[is_open], kind="stable")]
    return Recommendations(is_open, source[is_open], gain[is_open])


def _in_doubt(log_beliefs: Floats, ratio: float) -> np.ndarray:
    """Whether the expected error is worth even one report."""
    return -np.expm1(log_beliefs.max(axis=1)) > ratio


def _equal_sizes(sizes: Indices, n_classes: int) -> Iterator[tuple[int, Indices]]:
    """Groups of items with the same positive number of candidates, small enough to gather their matrices."""
    for size in np.unique(sizes[sizes > 0]):
        items = np.flatnonzero(sizes == size)
        rows = max(1, _CHUNK_CELLS // (size * n_classes**2))
        for start in range(0, len(items), rows):
            yield int(size), items[start : start + rows]
