"""Draw the test trials of one world, and score the strategies on them."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from efeflow.model.validation import Array
from efeflow.pipeline.model_store import load_digests, load_model, load_models
from efeflow.pipeline.seeds import read_seeds
from efeflow.pipeline.tables import read_table, write_parts, write_table
from efeflow.settings.sensor import SensorWorld
from efeflow.studies.sensor import strategies
from efeflow.studies.sensor.models import WORLD, learned_name, reliabilities_of
from efeflow.studies.sensor.reports import reports_table, trials_of
from efeflow.studies.sensor.world import Stream, draw_trials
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
    drawn = draw_trials(map(Stream.TEST.of, numbers), length, reliabilities_of(stored[WORLD]), world)
    write_table(reports_table(numbers, drawn), reports)

    learned = [stored[learned_name(seed)] for seed in numbers]
    forecasts = strategies.run_strategies(stored, learned, drawn.reports, threshold, fixed_strategies)
    parts = (
        long_table(
            {"strategy": [name], "seed": numbers, "trial": range(length)},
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


def sweep(models: Path, reports: Path, replicates: Path, thresholds: list[float]) -> None:
    """``adaptive`` at each threshold, on the trials already drawn."""
    digests = load_digests(models)
    initial = len(load_model(models, digests["metadata"]).likelihoods)
    numbers, drawn = trials_of(read_table(reports))
    path = strategies.belief_path(load_model(models, digests[WORLD]), drawn.reports)
    tables = [
        _replicates(
            {"adaptive": strategies.stop_when_confident(path, initial, x)}, drawn.states, numbers
        ).assign(threshold=x)
        for x in np.unique(thresholds)
    ]
    write_table(pd.concat(tables), replicates)


def _replicates(forecasts: Mapping[str, strategies.Forecasts], states: Array, seeds: Array) -> pd.DataFrame:
    return replicate_table({name: strategies.seed_means(f, states) for name, f in forecasts.items()}, seeds)
