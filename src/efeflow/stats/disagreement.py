"""Tests, without labels, of a model in which sources report independently given an item's true class.

Row r says that ``source[r]`` gave ``report[run, r]`` for ``item[r]``. Rows come in any order, a source need
not report on every item, and runs share ``item`` and ``source``. Items are examined in the order of their
numbers. Both tests return ln E [runs, distinct items] for ``sequential.alarm_times``.
"""

import numpy as np
from scipy import sparse

from efeflow.stats.sequential import Floats, Ints, log_evidence, log_wealth


def declared_evidence(item: Ints, source: Ints, report: Ints, confusion: Floats, prior: Floats) -> Floats:
    """Evidence against exactly ``confusion`` [source, report, truth] and ``prior`` [truth].

    By the chain rule, the model predicts each report from the item's earlier ones, and those predictions
    go through the sequential test.
    """
    order = np.argsort(item, kind="stable")
    source, report = source[order], report[:, order]
    _, starts, sizes = np.unique(item[order], return_index=True, return_counts=True)
    beliefs = np.tile(prior, (len(report), len(starts), 1))
    predicted = np.empty((*report.shape, confusion.shape[1]))
    for rank in range(sizes.max()):
        items = np.flatnonzero(sizes > rank)
        rows = starts[items] + rank
        known = beliefs[:, items]
        predicted[:, rows] = (known.swapaxes(0, 1) @ confusion[source[rows]].swapaxes(1, 2)).swapaxes(0, 1)
        joint = known * confusion[source[rows], report[:, rows]]
        total = joint.sum(-1, keepdims=True)
        beliefs[:, items] = np.divide(joint, total, out=known, where=total > 0)
    return log_evidence(predicted, report, source)[:, starts + sizes - 1]


def fitted_evidence(
    item: Ints,
    source: Ints,
    report: Ints,
    concentration: Floats,
    prior_concentration: Floats,
    alpha: float,
    rng: np.random.Generator,
) -> Floats:
    """Evidence against every model that a fit leaves plausible, for an alarm at level ``alpha``.

    The fit, made on other items, is a Dirichlet posterior: ``concentration`` [runs, source, report, truth]
    and ``prior_concentration`` [runs, truth]. The statistic is the share of an item's pairs of reports that
    agree. Its mean lies outside the range of 4 / alpha - 1 posterior draws with probability alpha / 2. The
    other alpha / 2 is spent on betting that it does, which is why the evidence is halved. Which sources
    report on an item must not depend on its number: shuffle items that came in batches.
    """
    _, position, sizes = np.unique(item, return_inverse=True, return_counts=True)
    agreement = _observed_agreement(position, report, concentration.shape[2])
    paired = sizes > 1
    if not paired.any():
        return np.zeros_like(agreement)

    panels, panel_of = _distinct_panels(position, source, concentration.shape[1])
    panel_of = panel_of[paired]
    weights = np.bincount(panel_of, minlength=panels.shape[0]) / len(panel_of)
    expected = _expected_agreement(
        panels, _normalised(concentration, axis=2), _normalised(prior_concentration, axis=1)
    )
    draws = [
        _expected_agreement(
            panels, _dirichlet(concentration, 2, rng), _dirichlet(prior_concentration, 1, rng)
        )
        @ weights
        for _ in range(int(np.ceil(4 / alpha)) - 1)
    ]
    centred = expected[:, panel_of] - (expected @ weights)[:, None]
    high, low = np.max(draws, 0)[:, None] + centred, np.min(draws, 0)[:, None] + centred

    # Each divisor is the most that its bet can lose, so that no payoff is negative.
    payoffs = np.ones((2, *agreement.shape))
    payoffs[0][:, paired] += (agreement[:, paired] - high) / np.maximum(high.max(1, keepdims=True), 0.5)
    payoffs[1][:, paired] += (low - agreement[:, paired]) / np.maximum(1 - low.min(1, keepdims=True), 0.5)
    return log_wealth(payoffs) - np.log(2)


def _observed_agreement(position: Ints, report: Ints, classes: int) -> Floats:
    """[runs, items]: the share of pairs of an item's reports that are equal."""
    runs, items = len(report), position.max() + 1
    cells = (np.arange(runs)[:, None] * items + position) * classes + report
    votes = np.bincount(cells.ravel(), minlength=runs * items * classes).reshape(runs, items, classes)
    sizes = np.bincount(position)
    return (np.einsum("rik,rik->ri", votes, votes) - sizes) / np.maximum(sizes * (sizes - 1), 1)


def _distinct_panels(position: Ints, source: Ints, sources: int) -> tuple[sparse.csr_array, Ints]:
    """The distinct sets of sources that items have, as counts [panel, source], and each item's panel."""
    incidence = sparse.csr_array((np.ones(len(source)), (position, source)), (position.max() + 1, sources))
    fingerprints = incidence @ np.random.default_rng(0).random(sources)
    _, first, panel_of = np.unique(fingerprints, return_index=True, return_inverse=True)
    return incidence[first], panel_of


def _expected_agreement(panels: sparse.csr_array, confusion: Floats, prior: Floats) -> Floats:
    """[runs, panels]: the mean over pairs j != k of sum_{y, o} p(y) A_j(o | y) A_k(o | y)."""
    scaled = np.moveaxis(confusion * np.sqrt(prior)[:, None, None], 0, 1).reshape(confusion.shape[1], -1)
    total = (panels @ scaled).reshape(panels.shape[0], len(prior), -1)
    with_itself = panels @ (scaled**2).reshape(len(scaled), len(prior), -1).sum(-1)
    sizes = panels.sum(1)
    return (np.einsum("prc,prc->rp", total, total) - with_itself.T) / np.maximum(sizes * (sizes - 1), 1)


def _dirichlet(concentration: Floats, axis: int, rng: np.random.Generator) -> Floats:
    return _normalised(rng.standard_gamma(concentration) + np.finfo(float).tiny, axis)


def _normalised(weights: Floats, axis: int) -> Floats:
    return weights / weights.sum(axis, keepdims=True)
