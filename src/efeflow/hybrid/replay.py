"""Replay on a ratings table: recommend to held-out users, among the items that they did rate."""

from collections.abc import Mapping

import numpy as np

from efeflow.hybrid.mixer import Mixer
from efeflow.hybrid.protocol import NOTHING, REAL, Feedback, Floats, Integers, Log, Problem
from efeflow.hybrid.tastes import TasteEncoder, Tastes, fit_tastes
from efeflow.settings.hybrid import Replay, Strategy

CELLS_PER_BATCH = 2_000_000  # users x classes x (items + factors) x factors
POPULARITY_PSEUDO_COUNTS = 5


def split_users(ratings: Floats, settings: Replay, rng: np.random.Generator) -> tuple[Integers, Integers]:
    """Training users, and held-out ones. A user with nothing to choose between can only be trained on."""
    can_choose = (~np.isnan(ratings)).sum(axis=1) > settings.picks
    order = rng.permutation(np.flatnonzero(can_choose))
    cut = min(max(round(settings.train_fraction * len(order)), 1), len(order) - 1)
    return np.concatenate([order[:cut], np.flatnonzero(~can_choose)])[: settings.train_users], np.sort(
        order[cut:]
    )


def replay_split(
    ratings: Floats, strategies: Mapping[str, Strategy], settings: Replay, seed: int
) -> tuple[Integers, dict[str, Integers]]:
    """The held-out users of one split of ratings [user, item], and each strategy's picks [user, pick]."""
    rng = np.random.default_rng(seed)
    trained, held_out = split_users(ratings, settings, rng)
    standard = (ratings - np.nanmean(ratings[trained])) / (np.nanstd(ratings[trained]) or 1)
    train, test = standard[trained], standard[held_out]
    model, members = fit_tastes(train, settings.classes, settings.factors, rng)
    log = _random_log(train, members.argmax(axis=0), settings.picks, rng)
    popularity = np.nansum(train, axis=0) / ((~np.isnan(train)).sum(axis=0) + POPULARITY_PSEUDO_COUNTS)
    picks = {
        name: _top(merit, test, settings.picks)
        for name, merit in (
            ("random", rng.random(test.shape)),
            ("most_popular", popularity),
            ("oracle", test),
        )
    }
    uniforms = rng.random((len(test), settings.picks), REAL)
    size = max(CELLS_PER_BATCH // (model.weights.size + settings.classes * settings.factors**2), 1)
    for name, strategy in strategies.items():
        picks[name] = np.concatenate(
            [
                _recommend(strategy, model, log, test[start : start + size], uniforms[start : start + size])
                for start in range(0, len(test), size)
            ]
        )
    return held_out, picks


def _top(merit: Floats, ratings: Floats, count: int) -> Integers:
    """Each user's rated items of greatest merit."""
    return np.argsort(np.where(np.isnan(ratings), np.inf, -merit), axis=1, kind="stable")[:, :count]


def _random_log(ratings: Floats, classes: Integers, steps: int, rng: np.random.Generator) -> Log:
    """One calibration log for all users: training users' likes in random order, with their fitted classes."""
    actions = _top(rng.random(ratings.shape), ratings, steps)
    seen = np.take_along_axis(ratings, actions, axis=1)
    outcomes = np.where(np.isnan(seen), NOTHING, seen > 0)
    features = np.zeros((len(ratings), steps, 0, 1), REAL)
    return Log(
        np.tile(classes[:, None, None], (1, steps, 1)), features, actions[..., None], outcomes[..., None]
    )


def _recommend(strategy: Strategy, model: Tastes, log: Log, ratings: Floats, uniforms: Floats) -> Integers:
    """Each user is a run of one visit, so no held-out user's rating affects another's picks."""
    (users, items), steps = ratings.shape, uniforms.shape[1]
    encoder = TasteEncoder(model, users)
    mixer = Mixer(Problem(len(model.classes), items, 0, 2, steps, 0), log, strategy, encoder, users)
    available, everyone, picks = np.ascontiguousarray(~np.isnan(ratings).T), np.arange(users), []
    mixer.begin_visit()
    for step in range(steps):
        item = mixer.act(np.zeros((0, users), REAL), uniforms[:, step], available).action
        rating = ratings[everyone, item].astype(REAL)
        encoder.rate(item, rating)
        mixer.learn(Feedback(step, item, (rating > 0).astype(np.int8)))
        available[item, everyone] = False
        picks.append(item)
    return np.stack(picks, axis=1)
