"""Run one cell of an experiment on some seeds, and tabulate it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from efeflow.model.categorical import Model
from efeflow.model.validation import Array
from efeflow.settings.agent import AgentSettings
from efeflow.simulation.loop import Trajectories, simulate, trajectory_bytes
from efeflow.simulation.worlds import World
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
Place = Model | Callable[[], World]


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
    judge, steps, episodes, alpha, threads = protocol
    size = max(1, _CHUNK_BYTES // trajectory_bytes(agent, 1, steps, episodes))

    def chunks(many: range) -> Iterator[range]:
        return (many[start : start + size] for start in range(0, len(many), size))

    def run_in(place: Place, some: range) -> Trajectories:
        return simulate(
            agent, settings, seeds=some, steps=steps, episodes=episodes, world=place, threads=threads
        )

    matched, margin = matched_world(agent, settings), 0.0
    if settings.learn:
        trials = (run_in(matched, some) for some in chunks(calibration_seeds(alpha)))
        margin = learner_margin(np.concatenate([evidence_against(run).max(axis=1) for run in trials]), alpha)
    for some in chunks(seeds):
        run = run_in(world, some)
        evidence = evidence_against(run)
        null_evidence = evidence if matched is world else evidence_against(run_in(matched, some))
        times = [alarm_times(e - margin, alpha) for e in (evidence, null_evidence)]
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
