"""The simulated population. Everything is drawn before any agent acts, so all strategies face one world."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from efeflow.hybrid.protocol import NOTHING, REAL, Floats, Integers, Log, Problem
from efeflow.settings.hybrid import Phase, Scenario, World

FAVOURITE, RUNNER_UP, OTHERS = 0.90, 0.75, (0.1, 0.5)
CLEAN_ANSWER = 0.95


class Population(NamedTuple):
    """The classes before any noise."""

    likes: Floats  # [class, item]
    answers: Floats  # [class, question, answer]
    means: Floats  # [class, feature]


class Regime(NamedTuple):
    """What is observed of a population at one noise level. A batch adds a user axis and a run axis."""

    utility: Floats  # [class, item]: 2p - 1
    likes: Floats  # [class, item]
    answers: Floats  # [answer, class, question]
    means: Floats  # [class, feature]
    spread: Floats
    mismatch: Floats
    drift: Floats


class Observations(NamedTuple):
    """All that the agents of a batch can ever see."""

    log: Log
    features: Floats  # [user, step, feature, run]
    outcomes: Integers  # [user, step, action, run]
    uniforms: Floats  # [user, step, run]: for sampling actions


class Truth(NamedTuple):
    """What only the scorer and the oracle see."""

    classes: Integers  # [user, step, run]
    regimes: Regime  # each [phase, ..., run]
    phase: Integers  # [user, run]

    def regime(self, user: int) -> Regime:
        """The regime of each run while it serves this user."""
        phase = self.phase[user]
        picked = (np.take_along_axis(x, phase.reshape((1,) * (x.ndim - 1) + (-1,)), 0) for x in self.regimes)
        return Regime(*(x[0] for x in picked))


class Batch(NamedTuple):
    """Runs that advance together."""

    problem: Problem
    observations: Observations
    truth: Truth


def draw_batch(world: World, runs: Sequence[tuple[Scenario, int]]) -> Batch:
    """Draw each (scenario, seed). They must agree in their delay."""
    (delay,) = {scenario.delay for scenario, _ in runs}
    problem = Problem(world.classes, world.items, world.questions, world.answers, world.steps, delay)
    logs, visits, regimes, phases = zip(*(_draw_run(world, *run) for run in runs), strict=True)
    classes, features, outcomes, uniforms = (_stack(part) for part in zip(*visits, strict=True))
    log = Log(*(_stack(part) for part in zip(*logs, strict=True)))
    truth = Truth(classes, Regime(*(_stack(part) for part in zip(*regimes, strict=True))), _stack(phases))
    return Batch(problem, Observations(log, features, outcomes, uniforms), truth)


def draw_population(world: World, rng: np.random.Generator) -> Population:
    """Tastes, answers and feature means of each class."""
    k = np.arange(world.classes)
    likes = rng.uniform(*OTHERS, (world.classes, world.items))
    likes[k, (world.classes + k) % world.items] = RUNNER_UP
    likes[k, k] = FAVOURITE
    clean = rng.permuted(np.tile(k[:, None] % world.answers, world.questions), axis=0)
    wrong = (1 - CLEAN_ANSWER) / (world.answers - 1)
    answers = np.where(clean[..., None] == np.arange(world.answers), CLEAN_ANSWER, wrong)
    return Population(likes, answers, _draw_means(world, rng))


def shifted(population: Population, phase: Phase, moved: Integers, rng: np.random.Generator) -> Population:
    """The population after the phase's shifts, which affect the classes in `moved`."""
    likes, answers, means = (table.copy() for table in population)
    new_likes = rng.permuted(likes[moved], axis=1)
    new_means = rng.normal(size=means[moved].shape) / np.sqrt(max(means.shape[1], 1))
    for shift, table, rows in (
        ("taste", likes, likes[np.roll(moved, 1)]),
        ("feature", means, means[np.roll(moved, 1)]),
        ("answer", answers, answers[np.roll(moved, 1)]),
        ("new_taste", likes, new_likes),
        ("new_feature", means, new_means),
    ):
        if shift in phase.shifts:
            table[moved] = rows
    return Population(likes, answers, means)


def observed(population: Population, scenario: Scenario, noise: float) -> Regime:
    """The population seen through the kinds of noise that the scenario switches on."""
    corruption = noise * scenario.label_corruption
    mismatch = noise / 2 * scenario.state_mismatch

    def emitted(table: Floats, outcomes: int) -> Floats:
        mixed = (1 - mismatch) * table + mismatch * np.roll(table, -1, axis=0)
        return (1 - corruption) * mixed + corruption / outcomes

    odds = (population.likes / (1 - population.likes)) ** (1 / (1 + noise * scenario.stochastic_response))
    parts = (
        2 * population.likes - 1,
        emitted(odds / (1 + odds), 2),
        np.moveaxis(emitted(population.answers, population.answers.shape[-1]), -1, 0),
        population.means,
        1 + 4 * noise * scenario.feature_perturbation,
        mismatch,
        scenario.drift,
    )
    return Regime(*(np.asarray(part, REAL) for part in parts))


def _draw_means(world: World, rng: np.random.Generator) -> Floats:
    return rng.normal(size=(world.classes, world.features)) / np.sqrt(max(world.features, 1))


def _draw_run(world: World, scenario: Scenario, seed: int) -> tuple[Log, tuple, Regime, Integers]:
    """One run's log, visits, regimes and phases. Scenarios share a seed's random numbers."""
    tables, shifts, past, future = np.random.SeedSequence(seed).spawn(4)
    rng = np.random.default_rng(tables)
    population = draw_population(world, rng)
    moved = rng.permutation(world.classes)[: scenario.shifted_classes]
    regimes = [
        observed(
            shifted(population, phase, moved, np.random.default_rng(shifts)),
            scenario,
            scenario.noise if phase.noise is None else phase.noise,
        )
        for phase in scenario.phases
    ]
    deployed = Regime(*(np.stack(part) for part in zip(*regimes, strict=True)))
    phase = np.arange(world.users) // scenario.period % len(regimes)
    log = _draw_log(
        world, scenario, observed(population, scenario, scenario.noise), np.random.default_rng(past)
    )

    rng = np.random.default_rng(future)
    classes, features = _draw_visits(world, deployed, phase, rng)
    thresholds = _thresholds(deployed)[:, phase[:, None], classes]
    outcomes = (rng.random(thresholds.shape[1:], REAL) >= thresholds).sum(axis=0, dtype=np.int8)
    return log, (classes, features, outcomes, rng.random(classes.shape, REAL)), deployed, phase


def _draw_log(world: World, scenario: Scenario, regime: Regime, rng: np.random.Generator) -> Log:
    """Visits under random actions. A like that would arrive after the visit is lost here too."""
    regimes = Regime(*(part[None] for part in regime))
    classes, features = _draw_visits(world, regimes, np.zeros(scenario.log_users, int), rng)
    actions = rng.integers(world.items + world.questions, size=classes.shape, dtype=np.int16)
    thresholds = _thresholds(regimes)[:, 0, classes, actions]
    outcomes = (rng.random(classes.shape, REAL) >= thresholds).sum(axis=0, dtype=np.int8)
    outcomes[(actions < world.items) & (np.arange(world.steps) + scenario.delay >= world.steps)] = NOTHING
    return Log(classes, features, actions, outcomes)


def _draw_visits(
    world: World, regimes: Regime, phase: Integers, rng: np.random.Generator
) -> tuple[Integers, Floats]:
    """Classes [user, step] and features [user, step, feature]."""
    shape, phase = (len(phase), world.steps), phase[:, None]
    redrawn = rng.random(shape) < regimes.drift[phase]
    last_draw = np.maximum.accumulate(redrawn * np.arange(world.steps), axis=1)
    classes = np.take_along_axis(rng.integers(world.classes, size=shape, dtype=np.int8), last_draw, axis=1)
    emitter = (classes + (rng.random(shape) < regimes.mismatch[phase])) % world.classes
    noise = rng.standard_normal((*shape, world.features), REAL)
    return classes, regimes.means[phase, emitter] + regimes.spread[phase][..., None] * noise


def _thresholds(regimes: Regime) -> Floats:
    """P(outcome <= o) for all but the last o, as [o, phase, class, action]."""
    answers = np.moveaxis(regimes.answers, 1, 0).cumsum(axis=0)[:-1]
    likes = np.ones((len(answers), *regimes.likes.shape), REAL)
    likes[0] = 1 - regimes.likes
    return np.concatenate([likes, answers], axis=-1)


def _stack(arrays: Sequence[Floats]) -> Floats:
    """Runs on a new last axis. Short first axes are filled up with NOTHING."""
    stacked = np.full((len(arrays), max(map(len, arrays)), *arrays[0].shape[1:]), NOTHING, arrays[0].dtype)
    for run, array in zip(stacked, arrays, strict=True):
        run[: len(array)] = array
    return np.ascontiguousarray(np.moveaxis(stacked, 0, -1))
