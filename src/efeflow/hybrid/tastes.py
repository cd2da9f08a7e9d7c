"""The encoder for real ratings: a mixture of factor analysers, which needs no labels and allows gaps.

rating_i = mean[k, i] + loadings[k, i] . z + noise, with a class k and tastes z ~ N(0, I) for each user.
"""

from typing import NamedTuple

import numpy as np

from efeflow.hybrid.protocol import REAL, Belief, Feedback, Floats, Integers, of_action
from efeflow.inference.maths import softmax

ROUNDS = 20
PSEUDO_USERS = 300.0  # with which each class's parameters are drawn to those of all users together
LEAST_VARIANCE = 0.02


class Tastes(NamedTuple):
    """The model of standardised ratings."""

    classes: Floats  # [class]
    weights: Floats  # [class, item, 1 + factor]: the mean, then the loadings
    variance: Floats  # [class, item]


def fit_tastes(
    ratings: Floats, classes: int, factors: int, rng: np.random.Generator
) -> tuple[Tastes, Floats]:
    """EM on standardised ratings [user, item], NaN where missing. Also gives P(class | user)."""
    rated = ~np.isnan(ratings)
    _, first, pattern = np.unique(np.packbits(rated, axis=1), axis=0, return_index=True, return_inverse=True)
    data = _Data(np.nan_to_num(ratings), rated.astype(float), rated[first].astype(float), pattern)
    items = ratings.shape[1]
    nothing = Tastes(np.ones(1), np.zeros((1, items, 1 + factors)), np.ones((1, items)))
    common = nothing._replace(weights=rng.normal(0, 0.1, nothing.weights.shape))
    for _ in range(ROUNDS):
        common = _maximise(data, *_expect(data, common), nothing, 5.0)
    # The classes start as bands of how far the common model misses a user: steady raters and erratic ones.
    _, tastes, covariance = _expect(data, common)
    miss = ((data.ratings - tastes[0] @ common.weights[0].T) ** 2 * rated).sum(axis=1) / np.maximum(
        rated.sum(axis=1), 1
    )
    members = (miss.argsort().argsort() * classes // len(miss) == np.arange(classes)[:, None]).astype(float)
    for _ in range(ROUNDS):
        model = _maximise(data, members, tastes, covariance, common, PSEUDO_USERS)
        members, tastes, covariance = _expect(data, model)
    return model, members


class _Data(NamedTuple):
    ratings: Floats  # [user, item], 0 where missing
    rated: Floats  # [user, item]
    patterns: Floats  # [pattern, item]: users who rated the same items share a covariance
    pattern: Integers  # [user]


def _expect(data: _Data, model: Tastes) -> tuple[Floats, Floats, Floats]:
    """P(class | user) and E[(1, z)], each [class, user, ...], and Cov[z] as [class, pattern, ...]."""
    mean, loadings, precision = model.weights[..., 0], model.weights[..., 1:], 1 / model.variance
    size, items, factors = loadings.shape
    scaled = loadings * precision[..., None]
    outer = (scaled[..., :, None] * loadings[..., None, :]).reshape(size, items, -1)
    information = np.eye(factors) + (data.patterns @ outer).reshape(size, -1, factors, factors)
    covariance = np.linalg.inv(information)
    pull = data.ratings @ scaled - data.rated @ (scaled * mean[..., None])
    tastes = np.einsum("kuab,kub->kua", covariance[:, data.pattern], pull)
    distance = precision @ data.ratings.T**2 - 2 * (precision * mean) @ data.ratings.T
    distance += (precision * mean**2 + np.log(model.variance)) @ data.rated.T
    distance += np.linalg.slogdet(information)[1][:, data.pattern] - np.einsum("kua,kua->ku", tastes, pull)
    members = softmax(np.log(model.classes)[:, None] - distance / 2, axis=0)
    return members, np.concatenate([np.ones((size, len(data.rated), 1)), tastes], axis=-1), covariance


def _maximise(
    data: _Data, members: Floats, tastes: Floats, covariance: Floats, prior: Tastes, strength: float
) -> Tastes:
    """A ridge regression of each item on (1, z) in each class, centred on the prior."""
    size, width = len(members), tastes.shape[-1]
    weighted = members[..., None] * tastes
    outer = np.einsum("kua,kub->kuab", weighted, np.broadcast_to(tastes, weighted.shape))
    moments = (data.rated.T @ outer.reshape(size, -1, width**2)).reshape(size, -1, width, width)
    mass = np.stack([np.bincount(data.pattern, share) for share in members])
    spread = (mass[..., None, None] * covariance).reshape(size, len(data.patterns), -1)
    moments[..., 1:, 1:] += (data.patterns.T @ spread).reshape(size, -1, width - 1, width - 1)
    cross = data.ratings.T @ weighted
    weights = np.linalg.solve(
        moments + strength * np.eye(width), (cross + strength * prior.weights)[..., None]
    )[..., 0]
    residual = members @ data.ratings**2 + (
        weights * (np.einsum("kiab,kib->kia", moments, weights) - 2 * cross)
    ).sum(-1)
    variance = (residual + 5 * prior.variance) / (moments[..., 0, 0] + 5)
    share = members.sum(axis=1) + 1
    return Tastes(share / share.sum(), weights, np.maximum(variance, LEAST_VARIANCE))


class TasteEncoder:
    """The exact posterior over class and tastes, a Kalman filter in each class. Each run is one user."""

    def __init__(self, model: Tastes, runs: int) -> None:
        self.model, self.runs = Tastes(*(part.astype(REAL) for part in model)), runs
        self.loadings = self.model.weights[..., 1:]

    def begin_visit(self) -> None:
        self.log_classes = np.tile(np.log(self.model.classes)[:, None], self.runs)
        self.mean = np.tile(self.model.weights[..., :1], self.runs)
        self.doubt = np.tile((self.loadings**2).sum(axis=-1, keepdims=True), self.runs)
        self.covariance = np.eye(self.loadings.shape[-1], dtype=REAL)[None, :, :, None]

    def perceive(self, features: Floats) -> Belief:
        """A like is a rating above the overall mean, which is zero."""
        doubt = np.maximum(self.doubt, 0)
        standard = self.mean / np.sqrt(doubt + self.model.variance[..., None])
        likes = 0.5 + 0.49 * np.tanh(0.85 * standard)  # the normal CDF, to within 0.02
        no_answers = np.zeros((2, len(likes), 0, self.runs), REAL)
        classes = softmax(self.log_classes, axis=0)
        return Belief(classes, likes, no_answers, self.mean, np.sqrt(doubt), np.zeros(1, REAL))

    def rate(self, item: Integers, rating: Floats) -> None:
        """Condition on each user's standardised rating of one item."""
        loading = self.loadings[:, item].swapaxes(1, 2)
        gain = (self.covariance * loading[:, None]).sum(axis=2)
        variance = (gain * loading).sum(axis=1) + self.model.variance[:, item]
        surprise = rating - of_action(self.mean, item)
        shared = self.loadings @ gain
        self.mean = self.mean + shared * (surprise / variance)[:, None]
        self.doubt = self.doubt - shared**2 / variance[:, None]
        self.covariance = self.covariance - gain[:, None] * (gain / variance[:, None])[:, :, None]
        self.log_classes = self.log_classes - (np.log(variance) + surprise**2 / variance) / 2

    def learn(self, feedback: Feedback) -> None:
        """A like says nothing that the rating has not said."""

    def end_visit(self) -> Floats:
        return softmax(self.log_classes, axis=0)[None]
