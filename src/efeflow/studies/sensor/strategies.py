"""What each strategy believes after the sensors that it reads, and how well that scores."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from efeflow.errors import InputError
from efeflow.inference.beliefs import ImpossibleEvidence, bayes
from efeflow.model.categorical import Model
from efeflow.model.validation import Array
from efeflow.stats.scores import accuracy, brier, log_loss
from efeflow.studies.sensor.models import WORLD, reliabilities_of

_ROUNDING = 1e-12  # evidence that cancels must give a tie, whatever the order of the arithmetic


class Forecasts(NamedTuple):
    """A strategy's ``beliefs`` [seeds, trials, 2] and the ``observations`` [seeds, trials] behind them."""

    beliefs: Array
    observations: Array


def belief_path(model: Model, reports: Array, order: Iterable[int] | None = None) -> Array:
    """The beliefs [read, ..., 2] after reading 0, 1, 2, ... of the model's sensors, in ``order``."""
    path = [np.broadcast_to(model.D, (*reports.shape[:-1], 2))]
    try:
        for sensor in range(len(model.likelihoods)) if order is None else order:
            path.append(bayes(path[-1], model.likelihoods[sensor][reports[..., sensor]]).beliefs)
    except ImpossibleEvidence:
        raise InputError(
            "two sensors with a reliability of 0 or 1 contradict each other in a drifting world: "
            "use reliabilities strictly between 0 and 1, or set that entry of sensor.worlds to null"
        ) from None
    beliefs = np.stack(path)
    beliefs[np.abs(beliefs - 0.5) < _ROUNDING] = 0.5
    return beliefs


def after(path: Array, observations: Array | int) -> Forecasts:
    """The forecasts made after that many observations on each trial."""
    counts = np.broadcast_to(observations, path.shape[1:-1]).astype(np.int8)
    return Forecasts(np.take_along_axis(path, counts[None, ..., None], axis=0)[0], counts)


def read_all(model: Model, reports: Array) -> Forecasts:
    """The forecasts from every sensor that the model has."""
    return after(belief_path(model, reports), len(model.likelihoods))


def read_each(models: Sequence[Model], reports: Array) -> Forecasts:
    """``read_all`` with a model of its own for each seed."""
    forecasts = [read_all(model, own) for model, own in zip(models, reports, strict=True)]
    return Forecasts(*map(np.array, zip(*forecasts, strict=True)))


def stop_when_confident(path: Array, initial: int, threshold: float) -> Forecasts:
    """Read the initial sensors, then more while the larger posterior is strictly below the threshold."""
    candidates = path[initial:]
    confident = np.minimum(candidates[..., 0], candidates[..., 1]) <= (1 - threshold) * (1 + _ROUNDING)
    confident[-1] = True
    return after(path, initial + confident.argmax(axis=0))


def run_strategies(
    models: Mapping[str, Model],
    learned: Sequence[Model],
    reports: Array,
    threshold: float,
    fixed_strategies: Mapping[str, int],
) -> dict[str, Forecasts]:
    """The paper's strategies, all on the same reports."""
    path = belief_path(models[WORLD], reports)
    initial = len(models["metadata"].likelihoods)
    return {
        "fixed": read_all(models["fixed"], reports),
        "metadata": read_all(models["metadata"], reports),
        "adaptive": stop_when_confident(path, initial, threshold),
        "learned": read_each(learned, reports),
        "misleading": read_all(models["misleading"], reports),
        **{name: after(path, budget) for name, budget in fixed_strategies.items()},
    }


def at_equal_budget(
    model: Model, reports: Array, spent: Array, generators: Iterable[np.random.Generator]
) -> dict[str, Forecasts]:
    """Rules that ignore the reports but use exactly the observations ``spent`` [seeds, trials] on each seed.

    ``shuffled`` deals the same counts to random trials, ``even`` spreads them evenly, and ``best_first``
    spreads them evenly but reads the most informative sensors first.
    """
    trials = spent.shape[1]
    even = (spent.sum(axis=1, keepdims=True) + np.arange(trials)) // trials
    shuffled = np.array([rng.permutation(counts) for rng, counts in zip(generators, spent, strict=True)])
    path = belief_path(model, reports)
    best = np.argsort(-np.abs(reliabilities_of(model) - 0.5), kind="stable")
    return {
        "adaptive": after(path, spent),
        "shuffled": after(path, shuffled),
        "even": after(path, even),
        "best_first": after(belief_path(model, reports, best), even),
    }


def seed_means(forecasts: Forecasts, states: Array) -> dict[str, Array]:
    """Each metric's mean over the trials of each seed."""
    scores = {score.__name__: score(forecasts.beliefs, states) for score in (accuracy, brier, log_loss)}
    return {name: x.mean(axis=-1) for name, x in (scores | {"observations": forecasts.observations}).items()}
