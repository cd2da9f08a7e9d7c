"""Class-conditional tables estimated from data: the counts of a log, and two ways of pooling them."""

from typing import NamedTuple

import numpy as np

from efeflow.hybrid.protocol import LIKE, NOTHING, REAL, TINY, Floats, Integers, Log, Problem, one_hot
from efeflow.inference.maths import softmax

FLOOR = 0.01  # no outcome is ever thought impossible

# The hypotheses that `pooled` averages over: how far a group's outstanding cell lies above the others
# (the whole range of a probability), and the spread of cells as a fraction of that (from sharp to none).
_LIFTS, _SPREADS = (
    grid.reshape(-1, 1, 1, 1).astype(REAL)
    for grid in np.meshgrid([0.05, 0.1, 0.18, 0.3, 0.45, 0.65, 0.9], [0.1, 0.25, 0.6])
)


class Evidence(NamedTuple):
    """How many observations each cell of a table has, and their sum."""

    count: Floats  # type: ignore[assignment]
    total: Floats

    def plus(self, other: "Evidence", keep: Floats | float = 1.0) -> "Evidence":
        """`keep` times this evidence, and all of the other."""
        return Evidence(keep * self.count + other.count, keep * self.total + other.total)

    def shrunk(self, mean: Floats | float, pseudo_counts: Floats | float) -> Floats:
        """(total + m mean) / (count + m)."""
        return (self.total + pseudo_counts * mean) / (self.count + pseudo_counts)


class Counts(NamedTuple):
    """The sufficient statistics of a calibration log."""

    features: Evidence  # [class, feature, run]
    likes: Evidence  # [class, item, run]
    answers: Evidence  # [answer, class, question, run]
    variance: Floats  # [feature, run], within classes
    classes: Floats  # [class, run]: the chance of drawing each class
    drift: Floats  # [run]

    @property
    def like_rate(self) -> Floats:
        """The share of likes among all responses, [run]."""
        return (self.likes.total.sum(axis=(0, 1)) + 1) / (self.likes.count.sum(axis=(0, 1)) + 2)

    @property
    def centre(self) -> Floats:
        """The mean of the features, [feature, run]."""
        return self.features.total.sum(axis=0) / self.features.count.sum(axis=0)


def count_log(problem: Problem, log: Log) -> Counts:
    """Count a log's outcomes by class and action, and estimate the features' variance and the drift."""
    runs, size = log.classes.shape[-1], log.features.shape[2]
    members = one_hot(log.classes, problem.classes)
    steps = members.sum(axis=(0, 1))
    totals = np.einsum("utkr,utdr->kdr", members, log.features)
    squares = np.einsum("utr,utdr,utdr->dr", members.sum(axis=2), log.features, log.features)
    within = squares - (totals**2 / np.maximum(steps, 1)[:, None]).sum(axis=0)
    # One pseudo-observation of unit variance keeps a constant feature harmless.
    variance = (np.maximum(within, 0) + 1) / (np.maximum(steps.sum(axis=0) - problem.classes, 0) + 1)

    shape = (problem.answers, problem.classes, problem.actions, runs)
    seen = log.outcomes != NOTHING
    cells = np.ravel_multi_index(
        (log.outcomes, log.classes, log.actions, np.arange(runs)), shape, mode="clip"
    )
    outcomes = np.bincount(cells[seen], minlength=np.prod(shape)).reshape(shape).astype(REAL)
    trials = outcomes.sum(axis=0)
    classes = _class_prior(members)
    return Counts(
        Evidence(np.broadcast_to(steps[:, None], (problem.classes, size, runs)), totals),
        Evidence(trials[:, : problem.items], outcomes[LIKE, :, : problem.items]),
        Evidence(trials[None, :, problem.items :], outcomes[:, :, problem.items :]),
        variance,
        classes,
        _drift(log.classes, classes),
    )


def _class_prior(members: Floats) -> Floats:
    """Each class's share of the visits, shrunk to uniform by as much as chance explains (James-Stein)."""
    lengths = members.sum(axis=(1, 2))
    visits = (members.sum(axis=1) / np.maximum(lengths, 1)[:, None]).sum(axis=0)
    size, even = len(visits), visits.mean(axis=0)
    chi_square = ((visits - even) ** 2).sum(axis=0) / even
    kept = np.maximum(1 - size / (chi_square + TINY), 0)
    counts = even + kept * (visits - even) + 1
    return counts / counts.sum(axis=0)


def _drift(classes: Integers, prior: Floats) -> Floats:
    """The rate of redraws, some of which give the same class again."""
    pairs = classes[:, 1:] != NOTHING
    changes = (pairs & (classes[:, 1:] != classes[:, :-1])).sum(axis=(0, 1))
    rate = (changes + 0.5) / (pairs.sum(axis=(0, 1)) + 10) / (1 - (prior**2).sum(axis=0))
    return np.minimum(rate, 1).astype(REAL)


def pooled(evidence: Evidence, mean: Floats | float, variance: Floats | float) -> tuple[Floats, Floats]:
    """Posterior mean and variance of proportions [rival, group, run], with a prior learned from them.

    A cell is N(base, spread^2), or N(base + lift, spread^2) if it stands out among its group's rivals: the
    class that loves an item, or the answer that a class gives. The result is averaged, by marginal
    likelihood, over lift, spread, and whether cells stand out independently or exactly one to a group.
    `variance` is that of one observation.
    """
    rivals = len(evidence.total)
    precision = evidence.count / variance
    spread = (_LIFTS * _SPREADS) ** 2
    base = mean - _LIFTS / rivals
    excess = evidence.total / (evidence.count + TINY) - base
    trust = 1 / (1 + precision * spread)  # the prior's share in the posterior mean
    sharpness = precision * trust
    ordinary = (np.log(trust) - sharpness * excess**2).sum(axis=(1, 2)) / 2
    odds = np.exp(np.clip(sharpness * _LIFTS * (excess - _LIFTS / 2), -40, 40))
    all_odds = odds.sum(axis=1, keepdims=True)
    one_each = np.log(all_odds / rivals).sum(axis=(1, 2))
    independent = np.log((odds + (rivals - 1)) / rivals).sum(axis=(1, 2))
    weights = softmax(np.concatenate([ordinary + one_each, ordinary + independent]), axis=0)
    exclusive, free = weights.reshape(2, len(_LIFTS), 1, 1, -1)
    weight = exclusive + free
    stands_out = odds * (exclusive / all_odds + free / (odds + (rivals - 1))) / (weight + TINY)
    estimate = base + excess + trust * (_LIFTS * stands_out - excess)
    error = trust * (spread + trust * _LIFTS**2 * np.abs(stands_out * (1 - stands_out)))
    return (weight * estimate).sum(axis=0), (weight * error).sum(axis=0)


def as_likes(estimate: Floats) -> Floats:
    """Estimates held to valid probabilities."""
    return np.clip(estimate, FLOOR, 1 - FLOOR)


def as_answers(estimate: Floats) -> Floats:
    """Estimates [answer, ...] held to valid distributions."""
    positive = np.maximum(estimate, FLOOR)
    return positive / positive.sum(axis=0)


def utility_unit(likes: Floats, variance: Floats | float) -> Floats:
    """Twice the expected spread of a like table whose cells have this posterior variance, [run].

    Noise flattens the observed tables, but not the true utility. Measuring utility in this unit keeps the
    worth of a nat of information the same at every noise level.
    """
    return 2 * np.sqrt(((likes - likes.mean(axis=(0, 1))) ** 2 + variance).mean(axis=(0, 1))) + 1e-3
