"""Run every strategy on seeded splits of the gold labels. Nothing here sees a held-out label."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from efeflow.inference.confusion import ConfusionFit, Floats, Indices, Reports
from efeflow.model.categorical import Model
from efeflow.settings.sources import Prices, Splits
from efeflow.studies.sources.asking import Panel, replay
from efeflow.studies.sources.data import Dataset
from efeflow.studies.sources.learning import Beliefs, Mask, as_model, learn, majority

_MOST_SEEDS, _LEAST_SEEDS, _WORK_BUDGET = 20, 3, 4_000_000
_FIXED_BUDGETS = 5


class Prediction(NamedTuple):
    """One strategy's probabilities [item, class], and the reports that it used on each item."""

    probabilities: Floats
    observations: Indices


class FrontierPoint(NamedTuple):
    """One way of spending less, with the class that it gives each item and the reports that it used."""

    strategy: str
    error_price: float  # NaN for a fixed budget
    budget: float  # reports per item; NaN for `adaptive`
    chosen: Indices
    observations: Indices


class Split(NamedTuple):
    """What the strategies did on one split."""

    seed: int
    labelled: Mask
    scored: Mask
    predictions: dict[str, Prediction]
    frontier: list[FrontierPoint]
    model: Model


def run_splits(data: Dataset, settings: Splits, prices: Prices, alpha: float) -> Iterator[Split]:
    """One split for each seed."""
    reports = data.reports
    work = reports.n_classes * (reports.matrix.nnz + reports.matrix.shape[1])
    seeds = settings.seeds or int(np.clip(_WORK_BUDGET // work, _LEAST_SEEDS, _MOST_SEEDS))
    unsupervised = learn(reports, np.full(reports.n_items, -1))
    for seed in tqdm(range(settings.first_seed, settings.first_seed + seeds), "splits", disable=None):
        rng = np.random.default_rng(seed)
        labelled, warm, scored = divide(data.has_truth, settings, rng)
        labels = np.where(labelled, data.labels, -1)
        learned = learn(reports, labels, alpha) if labelled.any() else unsupervised
        adaptive, frontier = _economise(reports, labels, warm, settings.frontier, prices, alpha, rng)
        predictions = {
            "majority": Prediction(majority(reports, labels).probabilities, reports.sizes),
            "learned": Prediction(learned.beliefs.probabilities, reports.sizes),
            "adaptive": Prediction(adaptive.probabilities, adaptive.sizes),
            "unsupervised": Prediction(unsupervised.beliefs.probabilities, reports.sizes),
            "uncalibrated": Prediction(learned.beliefs.uncalibrated, reports.sizes),
        }
        yield Split(seed, labelled, scored, predictions, frontier, as_model(learned.fit))


def divide(has_truth: Mask, settings: Splits, rng: np.random.Generator) -> tuple[Mask, Mask, Mask]:
    """The labelled items, the warm-up items that include them, and the items to score.

    The split is not stratified, which would read the held-out labels. Scored items join the warm-up last.
    Without any gold labels, the items after the warm-up are scored, on cost and agreement alone.
    """
    order = rng.permutation(len(has_truth))
    gold, rest = order[has_truth[order]], order[~has_truth[order]]
    n_labelled = min(round(settings.labelled_fraction * len(gold)), max(len(gold) - 1, 0))
    n_warm = min(max(n_labelled, round(settings.warm_up * len(order)), 1), len(order) - 1)
    rank = np.argsort(np.concatenate([gold[:n_labelled], rest, gold[n_labelled:]]))
    labelled, warm = rank < n_labelled, rank < n_warm
    return labelled, warm, has_truth & ~labelled if len(gold) else ~warm


def _economise(
    reports: Reports,
    labels: Indices,
    warm: Mask,
    error_prices: tuple[float, ...],
    prices: Prices,
    alpha: float,
    rng: np.random.Generator,
) -> tuple[Beliefs, list[FrontierPoint]]:
    """`adaptive` at the user's prices, and the frontier: other prices, and fixed numbers of reports.

    The policy is fitted on the warm-up items, and its labels come from a refit on what it bought. Labelled
    items are believed from the reports that it would have asked for, so that they calibrate like the rest.
    """
    membership = np.zeros((reports.n_items, reports.n_classes))
    membership[warm] = learn(reports.select(warm), labels[warm], alpha).fit.membership
    planner = ConfusionFit(reports, membership)
    panel = Panel.of(planner)
    pair_item = reports.item[reports.pair_starts]
    paid = warm[pair_item]
    in_full = paid & (labels[pair_item] < 0)

    def refit(asked: Mask) -> Beliefs:
        bought = asked | paid
        return learn(reports.keep(bought), labels, alpha, visible=(asked | in_full)[bought]).beliefs

    def point(strategy: str, error_price: float, budget: float, beliefs: Beliefs) -> FrontierPoint:
        return FrontierPoint(strategy, error_price, budget, beliefs.log_joint.argmax(axis=1), beliefs.sizes)

    others = {price * prices.report for price in error_prices} - {prices.error}
    thresholds = replay(planner, panel, prices.report / max(others | {prices.error}))
    adaptive = refit(thresholds > prices.report / prices.error)
    frontier = [point("adaptive", prices.error, np.nan, adaptive)]
    frontier += [point("adaptive", p, np.nan, refit(thresholds > prices.report / p)) for p in sorted(others)]
    by_merit = _rank_within_items(reports, np.argsort(panel.ranking())[reports.pair_source])
    by_chance = _rank_within_items(reports, rng.permutation(len(pair_item)))
    for budget in np.unique(np.geomspace(1, max(reports.sizes.max(), 1), _FIXED_BUDGETS).round()):
        frontier.append(point("best_fixed", np.nan, budget, refit(by_merit < budget)))
        vote = majority(reports.keep((by_chance < budget) | in_full), labels)
        frontier.append(point("majority_fixed", np.nan, budget, vote))
    return adaptive, frontier


def _rank_within_items(reports: Reports, keys: Indices) -> Indices:
    """Each pair's place among its item's pairs, in order of ``keys``."""
    item = reports.item[reports.pair_starts]
    rank = np.empty_like(item)
    rank[np.lexsort((keys, item))] = np.arange(len(item)) - np.searchsorted(item, item)
    return rank
