"""Tests, without labels, of a model in which sources report independently given an item's true class.

Both take ``reports`` [runs, items, sources] and return ln E [runs, items] for ``sequential.alarm_times``.
"""

import numpy as np

from efeflow.stats.sequential import Floats, Ints, log_evidence, log_wealth


def declared_evidence(reports: Ints, confusion: Floats, prior: Floats) -> Floats:
    """Evidence against exactly ``confusion`` [source, report, truth] and ``prior`` [truth].

    By the chain rule, the model predicts each report from the item's earlier ones, and those predictions
    go through the sequential test.
    """
    runs, items, sources = reports.shape
    beliefs = np.tile(prior, (runs, items, 1))
    predicted = np.empty((*reports.shape, confusion.shape[1]))
    for source, likelihood in enumerate(confusion):
        predicted[:, :, source] = beliefs @ likelihood.T
        joint = beliefs * likelihood[reports[..., source]]
        total = np.einsum("riy->ri", joint)[..., None]
        np.divide(joint, total, out=beliefs, where=total > 0)  # an impossible report has already refuted it
    in_turn = predicted.reshape(runs, items * sources, -1), reports.reshape(runs, -1)
    return log_evidence(*in_turn, np.tile(np.arange(sources), items))[:, sources - 1 :: sources]


def fitted_evidence(
    reports: Ints, concentration: Floats, prior: Floats, alpha: float, rng: np.random.Generator
) -> Floats:
    """Evidence against every model that a fit leaves plausible, for an alarm at level ``alpha``.

    The fit, made on other items, is a Dirichlet posterior ``concentration`` [runs, source, report, truth].
    The statistic is the share of an item's pairs of reports that agree. Its mean lies outside the range of
    4 / alpha - 1 posterior draws with probability alpha / 2. The other alpha / 2 is spent on betting that it
    does, which is why the evidence is halved.
    """
    sources, classes = concentration.shape[1:3]
    if sources < 2:
        return np.zeros(reports.shape[:2])
    agreement = _agreement((reports[..., None] == np.arange(classes)).astype(float))
    means = []
    for _ in range(int(np.ceil(4 / alpha)) - 1):
        weights = rng.standard_gamma(concentration) + np.finfo(float).tiny
        means.append(_agreement(np.moveaxis(weights / weights.sum(axis=2, keepdims=True), -1, 1)) @ prior)
    high, low = np.max(means, axis=0)[:, None], np.min(means, axis=0)[:, None]
    # Each divisor is at least what its bet can lose, so that no payoff is negative.
    above = (agreement - high) / np.maximum(high, 0.5)
    below = (low - agreement) / np.maximum(1 - low, 0.5)
    return log_wealth(1 + np.stack([above, below])) - np.log(2)


def _agreement(p: Floats) -> Floats:
    """The mean over pairs j != k of sum_o p_j(o) p_k(o), for ``p`` [..., source, report]."""
    sources, total = p.shape[-2], np.einsum("...so->...o", p)
    pairs = np.einsum("...o,...o->...", total, total) - np.einsum("...so,...so->...", p, p)
    return pairs / (sources * (sources - 1))
