"""Tests of the sensor models from the sensors' disagreement. No state is ever looked at."""

from collections.abc import Iterator, Mapping

import numpy as np
from tqdm import trange

from efeflow.model.categorical import Model
from efeflow.model.validation import Array
from efeflow.settings.sensor import SensorWorld
from efeflow.stats.disagreement import declared_evidence, fitted_evidence
from efeflow.stats.sequential import alarm_times
from efeflow.studies.sensor.models import WORLD, reliabilities_of, symmetric
from efeflow.studies.sensor.world import draw_trials, training_hits

_BLOCK = 500_000  # reports tested at a time


def declared_alarms(model: Model, reports: Array, alpha: float) -> Array:
    """The trial at which each run's ``reports`` [runs, trials, sensors] refute the model; NaN if none."""
    reports = reports[..., : len(model.likelihoods)]
    confusion = np.array(model.likelihoods)
    evidence = (declared_evidence(reports[runs], confusion, model.D) for runs in _blocks(reports))
    return np.concatenate([alarm_times(block, alpha) for block in evidence])


def learned_alarms(
    right: Array, wrong: Array, reports: Array, alpha: float, rng: np.random.Generator
) -> Array:
    """The same for reliabilities with the posterior Beta(``right``, ``wrong``), each [runs, sensors]."""
    reports = reports[..., : right.shape[1]]
    # The test draws the two columns independently, so each gets half of the training trials.
    concentration = symmetric(right, wrong) / 2
    evidence = (
        fitted_evidence(reports[runs], concentration[runs], np.full(2, 0.5), alpha, rng)
        for runs in _blocks(reports)
    )
    return np.concatenate([alarm_times(block, alpha) for block in evidence])


def matched_alarms(
    models: Mapping[str, Model],
    runs: int,
    trials: int,
    training_trials: int,
    learning_prior: float,
    alpha: float,
    rng: np.random.Generator,
) -> dict[str, Array]:
    """Alarms, all of them false, in fresh runs of the base world. ``learned`` is trained anew in each."""
    truth, world = reliabilities_of(models[WORLD]), SensorWorld()
    alarms: dict[str, list[Array]] = {"metadata": [], WORLD: [], "learned": []}
    step = max(1, _BLOCK // (trials * len(truth)))
    for start in trange(0, runs, step, desc="matched runs", disable=None, delay=2):
        generators = [rng] * min(step, runs - start)
        reports = draw_trials(generators, trials, truth, world).reports
        for name in ("metadata", WORLD):
            alarms[name].append(declared_alarms(models[name], reports, alpha))
        hits = training_hits(generators, training_trials, reliabilities_of(models["metadata"]), world)
        right, wrong = hits + learning_prior, training_trials - hits + learning_prior
        alarms["learned"].append(learned_alarms(right, wrong, reports, alpha, rng))
    return {name: np.concatenate(times) for name, times in alarms.items()}


def _blocks(reports: Array) -> Iterator[slice]:
    step = max(1, _BLOCK // reports[0].size)
    return (slice(start, start + step) for start in range(0, len(reports), step))
