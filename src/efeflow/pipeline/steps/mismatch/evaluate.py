"""Write the agent and its worlds as GNN, and score the agent exactly in each."""

from pathlib import Path

import numpy as np
import pandas as pd

from efeflow.pipeline.model_store import load_models, store_models
from efeflow.pipeline.tables import write_table
from efeflow.studies import action
from efeflow.studies.mismatch import AGENT, worlds_of
from efeflow.studies.tidy import long_table


def specify(models: Path, assumed: float, reliabilities: list[float], preference: float) -> None:
    """A model for the agent and one for each world."""
    claims = {AGENT: assumed} | {f"world {r}": r for r in sorted(reliabilities)}
    store_models({name: action.sensing_model(r, preference) for name, r in claims.items()}, models)


def run(models: Path, replicates: Path, calibration: Path, precision: float) -> None:
    """Exact values have no replicates, so each stands once, under seed 0."""
    stored = load_models(models)
    agent, worlds = stored[AGENT], worlds_of(stored)
    rows = [
        (strategy, 0, metric, value, reliability)
        for reliability, world in worlds.items()
        for strategy, metrics in action.expected_scores(world, agent, precision).items()
        for metric, value in metrics.items()
    ]
    write_table(
        pd.DataFrame(rows, columns=["strategy", "seed", "metric", "value", "reliability"]), replicates
    )

    cells = long_table(
        {"reliability": worlds, "action": action.ACTIONS, "outcome": range(agent.n_outcomes)},
        mass=[action.joint(world).sum(axis=1) for world in worlds.values()],
        forecast=action.context_forecasts(agent)[..., 1],
        frequency=np.array([action.context_forecasts(world) for world in worlds.values()])[..., 1],
    )
    write_table(cells[cells["mass"] > 0], calibration)
