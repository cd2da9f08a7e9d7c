"""Run one cell of an experiment on some seeds, and tabulate it."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from efeflow.model.categorical import Model
from efeflow.model.validation import Array
from efeflow.settings.agent import AgentSettings
from efeflow.simulation.loop import Trajectories, simulate, trajectory_bytes
from efeflow.simulation.worlds import PriorWorld, World
from efeflow.stats.sequential import alarm_times
from efeflow.studies.experiments.criticism import (
    calibration_seeds,
    evidence_against,
    learner_margin,
    matched_world,
)
from efeflow.studies.experiments.scoring import STATE_SCORES, parameter_error, state_scores, utility
from efeflow.studies.tidy import long_table

METRICS = ("utility", *STATE_SCORES, "surprise", "information_gain", "impossible")
BELIEF_STEPS = 100
_CHUNK_BYTES = 2**26
Place = Model | PriorWorld | Callable[[], World]


class Protocol(NamedTuple):
    """What all cells share. ``judge`` is the model whose preferences score every agent."""

    judge: Model
    steps: int
    episodes: int
    alpha: float
    threads: int = 1


class Tables(NamedTuple):
    """A cell's rows. ``beliefs`` covers the start of its first seed."""

    trials: pd.DataFrame
    replicates: pd.DataFrame
    alarms: pd.DataFrame
    beliefs: pd.DataFrame


def run_cell(
    agent: Model, settings: AgentSettings, world: Place, seeds: range, protocol: Protocol
) -> Iterator[Tables]:
    """The agent in the world, and again where its model is right, a chunk of seeds at a time."""
    judge, steps, episodes, alpha, _ = protocol
    for some in _chunks(agent, seeds, protocol):
        run = _run(agent, settings, world, some, protocol)
        evidence = evidence_against(run)
        alarms = alarm_times(evidence - _margin(agent, settings, protocol), alpha)
        is_matched = matched_world(agent, settings) is world
        times = [alarms, alarms if is_matched else _false_alarms(agent, settings, some, protocol)]
        known = world if isinstance(world, Model) else None
        columns = _columns(run, known, judge) | {"log_evidence": evidence.reshape(run.actions.shape)}
        means = {metric: columns[metric].reshape(len(some), -1).mean(axis=1) for metric in METRICS}
        if (error := parameter_error(run, agent, known)) is not None:
            means["parameter_error"] = error
        yield Tables(
            long_table({"seed": some, "episode": range(episodes), "step": range(steps)}, **columns),
            long_table({"seed": some, "metric": means}, value=np.transpose(list(means.values()))).dropna(),
            long_table({"world": ("actual", "matched"), "seed": some}, alarm_at=times),
            _beliefs(run, some[0]),
        )


def _chunks(agent: Model, seeds: range, protocol: Protocol) -> Iterator[range]:
    size = max(1, _CHUNK_BYTES // trajectory_bytes(agent, 1, protocol.steps, protocol.episodes))
    return (seeds[start : start + size] for start in range(0, len(seeds), size))


def _run(
    agent: Model, settings: AgentSettings, world: Place, seeds: range, protocol: Protocol
) -> Trajectories:
    _, steps, episodes, _, threads = protocol
    return simulate(
        agent, settings, seeds=seeds, steps=steps, episodes=episodes, world=world, threads=threads
    )


# These two do not depend on the experiment's world, so a sweep over worlds shares them.
@lru_cache
def _margin(agent: Model, settings: AgentSettings, protocol: Protocol) -> float:
    if not settings.learn:
        return 0.0
    chunks = _chunks(agent, calibration_seeds(protocol.alpha), protocol)
    runs = (_run(agent, settings, matched_world(agent, settings), some, protocol) for some in chunks)
    return learner_margin(np.concatenate([evidence_against(run).max(axis=1) for run in runs]), protocol.alpha)


@lru_cache
def _false_alarms(agent: Model, settings: AgentSettings, seeds: range, protocol: Protocol) -> Array:
    run = _run(agent, settings, matched_world(agent, settings), seeds, protocol)
    return alarm_times(evidence_against(run) - _margin(agent, settings, protocol), protocol.alpha)


def _columns(run: Trajectories, world: Model | None, judge: Model) -> dict[str, Array]:
    states = () if run.states is None else np.moveaxis(run.states, -1, 0)
    return {
        **{f"state_{f}": state for f, state in enumerate(states)},
        **{f"observation_{m}": seen for m, seen in enumerate(np.moveaxis(run.observations, -1, 0))},
        "action": run.actions,
        "utility": utility(run.observations, judge),
        **state_scores(run, world),
        "surprise": run.surprise,
        "impossible": np.isinf(run.surprise),
        "risk": run.risk,
        "ambiguity": run.ambiguity,
        "information_gain": run.information_gain,
        "expected_utility": run.utility,
        "expected_novelty": run.novelty,
    }


def _beliefs(run: Trajectories, seed: int) -> pd.DataFrame:
    tables = []
    for factor, marginals in enumerate(run.beliefs):
        q = marginals[0].reshape(-1, marginals.shape[-1])[:BELIEF_STEPS]
        axes = {"seed": [seed], "factor": [factor], "time": range(len(q)), "state": range(q.shape[1])}
        tables.append(long_table(axes, probability=q))
    return pd.concat(tables)
