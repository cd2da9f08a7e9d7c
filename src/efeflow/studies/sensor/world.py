"""Draws of states and reports. The order of the draws is what reproduces the paper's digits."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from efeflow.model.categorical import Model
from efeflow.model.validation import Array
from efeflow.settings.sensor import SensorWorld
from efeflow.studies.sensor.models import reliabilities_of


class Stream(IntEnum):
    """The children of a seed. Each use of randomness has its own, so none can disturb another."""

    TRAINING = 0
    TEST = 1
    BUDGET = 2
    REFIT = 3
    HELD_OUT = 4
    CRITICISM = 5
    MATCHED = 6

    def of(self, seed: int) -> np.random.Generator:
        """The generator of ``SeedSequence(seed).spawn(...)[self]``."""
        return np.random.default_rng(np.random.SeedSequence(int(seed), spawn_key=(self.value,)))


class Trials(NamedTuple):
    """``states`` [seeds, trials] and every sensor's ``reports`` [seeds, trials, sensors], each 0 or 1."""

    states: Array
    reports: Array


def draw_trials(
    generators: Iterable[np.random.Generator], trials: int, reliabilities: Array, world: SensorWorld
) -> Trials:
    """Trials from each generator. A drifting sensor starts at its reliability and declines linearly."""
    lost = np.outer(np.linspace(0, world.drift, trials), _affected(world, len(reliabilities)))
    current = reliabilities - lost * (reliabilities - 0.5)
    states, reports = [], []
    for generator in generators:
        states.append(generator.integers(0, 2, trials).astype(np.int8))
        reports.append(states[-1][:, None] ^ (_noise(generator, current.shape, world) >= current))
    return Trials(np.array(states), np.array(reports))


def scored_trials(truth: Model, seeds: Iterable[int], trials: int, world: SensorWorld) -> Trials:
    """The seeds' test trials. Each job draws them again, so that it depends on no strategy's settings."""
    return draw_trials(map(Stream.TEST.of, seeds), trials, reliabilities_of(truth), world)


def training_hits(
    generators: Iterable[np.random.Generator], trials: int, reliabilities: Array, world: SensorWorld
) -> Array:
    """How often each sensor matched the label, in trials made before any drift: [seeds, sensors]."""
    hits = []
    for generator in generators:
        right = _noise(generator, (trials, len(reliabilities)), world) < reliabilities
        flipped = generator.random((trials, 1)) < world.poisoned_labels
        hits.append((right ^ flipped).sum(axis=0))
    return np.array(hits)


def _affected(world: SensorWorld, sensors: int) -> Array:
    return np.isin(np.arange(1, sensors + 1), world.sensors) if world.sensors else np.ones(sensors, bool)


def _noise(generator: np.random.Generator, shape: tuple[int, ...], world: SensorWorld) -> Array:
    """Uniforms [trials, sensors]; a sensor is right where its uniform is below its reliability."""
    own = generator.random(shape)
    if not world.correlation:
        return own
    chance, common = generator.random((2, shape[0], 1))
    return np.where((chance < world.correlation) & _affected(world, shape[1]), common, own)
