"""Run one cell of an experiment on some seeds, and tabulate it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from efeflow.model.categorical import Model
from efeflow.settings.agent import AgentSettings
from efeflow.simulation.loop import Trajectories, simulate
from efeflow.simulation.worlds import World
from efeflow.stats.sequential import alarm_times
from efeflow.studies.experiments.criticism import evidence_against, matched_world
from efeflow.studies.experiments.scoring import STATE_SCORES, parameter_error, state_scores, utility
from efeflow.studies.tidy import long_table

METRICS = ("utility", *STATE_SCORES, "surprise", "information_gain", "impossible")
BELIEF_STEPS = 100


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
    agent: Model,
    settings: AgentSettings,
    world: Model | Callable[[], World],
    seeds: Sequence[int],
    protocol: Protocol,
) -> Tables:
    """The agent in the world, and again in the world that it believes in, to count false alarms."""
    judge, steps, episodes, alpha, threads = protocol

    def run_in(place: Model | Callable[[], World]) -> Trajectories:
        return simulate(
            agent, settings, seeds=seeds, steps=steps, episodes=episodes, world=place, threads=threads
        )

    run, known = run_in(world), world if isinstance(world, Model) else None
    evidence = evidence_against(run)
    matched = matched_world(agent, settings)
    null_evidence = evidence if matched is world else evidence_against(run_in(matched))
    states = () if run.states is None else np.moveaxis(run.states, -1, 0)
    columns = {
        **{f"state_{f}": state for f, state in enumerate(states)},
        **{f"observation_{m}": seen for m, seen in enumerate(np.moveaxis(run.observations, -1, 0))},
        "action": run.actions,
        "utility": utility(run.observations, judge),
        **state_scores(run, known),
        "surprise": run.surprise,
        "impossible": np.isinf(run.surprise),
        "risk": run.risk,
        "ambiguity": run.ambiguity,
        "information_gain": run.information_gain,
        "expected_utility": run.utility,
        "expected_novelty": run.novelty,
        "log_evidence": evidence.reshape(run.actions.shape),
    }
    means = {metric: columns[metric].reshape(len(seeds), -1).mean(axis=1) for metric in METRICS}
    if (error := parameter_error(run, agent, known)) is not None:
        means["parameter_error"] = error
    times = [alarm_times(evidence, alpha), alarm_times(null_evidence, alpha)]
    return Tables(
        long_table({"seed": seeds, "episode": range(episodes), "step": range(steps)}, **columns),
        long_table({"seed": seeds, "metric": means}, value=np.transpose(list(means.values()))).dropna(),
        long_table({"world": ("actual", "matched"), "seed": seeds}, alarm_at=times),
        _beliefs(run, seeds[0]),
    )


def _beliefs(run: Trajectories, seed: int) -> pd.DataFrame:
    tables = []
    for factor, marginals in enumerate(run.beliefs):
        q = marginals[0].reshape(-1, marginals.shape[-1])[:BELIEF_STEPS]
        axes = {"seed": [seed], "factor": [factor], "time": range(len(q)), "state": range(q.shape[1])}
        tables.append(long_table(axes, probability=q))
    return pd.concat(tables)
