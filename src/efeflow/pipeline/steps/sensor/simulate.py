"""Draw the test trials of one world, and score the strategies on them."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from efeflow.model.validation import Array
from efeflow.pipeline.model_store import load_digests, load_model, load_models
from efeflow.pipeline.seeds import read_seeds
from efeflow.pipeline.tables import write_parts, write_table
from efeflow.settings.sensor import SensorWorld
from efeflow.studies.sensor import strategies
from efeflow.studies.sensor.models import WORLD, learned_name
from efeflow.studies.sensor.world import Stream, scored_trials
from efeflow.studies.tidy import long_table, replicate_table


def run(
    models: Path,
    seeds: Path,
    reports: Path,
    trials: Path,
    replicates: Path,
    budgets: Path,
    length: int,
    threshold: float,
    fixed_strategies: dict[str, int],
    world: SensorWorld,
) -> None:
    """The paper's strategies, and the rules that spend as much as ``adaptive`` did."""
    stored, numbers = load_models(models), read_seeds(seeds)
    drawn = scored_trials(stored[WORLD], numbers, length, world)
    axes = {"seed": numbers, "trial": range(length)}
    columns = {f"sensor_{k}": column for k, column in enumerate(np.moveaxis(drawn.reports, -1, 0), 1)}
    write_table(long_table(axes, state=drawn.states, **columns), reports)

    learned = [stored[learned_name(seed)] for seed in numbers]
    forecasts = strategies.run_strategies(stored, learned, drawn.reports, threshold, fixed_strategies)
    parts = (
        long_table(
            {"strategy": [name], **axes},
            state=drawn.states,
            probability=beliefs[..., 1],
            observations=observations,
        )
        for name, (beliefs, observations) in forecasts.items()
    )
    write_parts(parts, trials)
    write_table(_replicates(forecasts, drawn.states, numbers), replicates)

    spent = forecasts["adaptive"].observations
    rivals = strategies.at_equal_budget(stored[WORLD], drawn.reports, spent, map(Stream.BUDGET.of, numbers))
    write_table(_replicates(rivals, drawn.states, numbers), budgets)


def sweep(
    models: Path, seeds: Path, replicates: Path, length: int, thresholds: list[float], world: SensorWorld
) -> None:
    """``adaptive`` at each threshold, on the same trials."""
    digests, numbers = load_digests(models), read_seeds(seeds)
    truth, metadata = (load_model(models, digests[name]) for name in (WORLD, "metadata"))
    drawn = scored_trials(truth, numbers, length, world)
    path, tables = strategies.belief_path(truth, drawn.reports), []
    for threshold in np.unique(thresholds):
        forecasts = strategies.stop_when_confident(path, len(metadata.likelihoods), threshold)
        tables.append(_replicates({"adaptive": forecasts}, drawn.states, numbers).assign(threshold=threshold))
    write_table(pd.concat(tables), replicates)


def _replicates(forecasts: Mapping[str, strategies.Forecasts], states: Array, seeds: Array) -> pd.DataFrame:
    return replicate_table({name: strategies.seed_means(f, states) for name, f in forecasts.items()}, seeds)
