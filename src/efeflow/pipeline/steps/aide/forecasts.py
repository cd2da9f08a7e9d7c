"""Every strategy's outlook for the test records."""

from pathlib import Path

import numpy as np
import pandas as pd

from efeflow.aide.baselines import discriminative, metric_based
from efeflow.aide.corpus import rows_of
from efeflow.aide.forecast import Forecaster
from efeflow.aide.hardware import use_threads
from efeflow.aide.strategies import FORECASTS, STAGES, sweep_variants
from efeflow.aide.trend import PROBABILITIES, UNKNOWN, named_directions, outlook_table
from efeflow.pipeline.steps.aide.common import as_matrix
from efeflow.pipeline.tables import read_table, write_table
from efeflow.settings.aide import Job, Policies, Preference, Sweeps
from efeflow.stats.scores import accuracy, log_loss


def run(
    corpus: Path,
    models: list[Path],
    embeddings: list[Path],
    forecasts: Path,
    policies: Path,
    settings: Policies,
    preference: Preference,
    sweeps: Sweeps,
    refit: bool,
    job: Job,
) -> None:
    """Write the outlooks with their scores, and the terms of AIDE's free energies. Lists follow STAGES."""
    use_threads(job.threads)
    records = read_table(corpus)
    rows = rows_of(records, "test")
    test, everyone = records.iloc[rows].reset_index(drop=True), np.arange(len(rows))
    forecasters = dict(zip(STAGES, map(Forecaster.load, models), strict=True))
    vectors = {
        name: as_matrix(read_table(path)["embedding"]) for name, path in zip(STAGES, embeddings, strict=True)
    }
    observed = {name: forecasters[name].observer.observe(test, vectors[name][rows]) for name in STAGES}
    tables = {}
    for strategy, variant in (FORECASTS | sweep_variants(sweeps)).items():
        forecast = forecasters[variant.stages].forecast(
            test,
            observed[variant.stages],
            everyone,
            variant.policies(settings),
            preference,
            variant.epistemic,
            variant.greedy,
        )
        table = outlook_table(test, everyone, forecast.probabilities)
        tables[strategy] = table.assign(expected_change=forecast.change, condition=list(forecast.condition))
        if strategy == "aide":
            terms = test[["entity", "time"]].merge(forecast.policies, left_index=True, right_on="row")
            write_table(terms.drop(columns="row"), policies)
    realised = np.full(len(test), UNKNOWN)
    if (trend := forecasters["aide"].trend) is not None:
        realised = trend.realised(test)
        tables["mbe"] = outlook_table(test, everyone, metric_based(records, trend, refit))
        tables["dai"] = outlook_table(
            test, everyone, discriminative(records, vectors["aide"], trend, refit, job.seed)
        )
    for strategy, table in tables.items():
        probabilities = table[PROBABILITIES].to_numpy()
        scores = {
            "trend_accuracy": accuracy(probabilities, realised),
            "log_loss": log_loss(probabilities, realised),
        }
        known = {name: np.where(realised == UNKNOWN, np.nan, x) for name, x in scores.items()}
        tables[strategy] = table.assign(strategy=strategy, realised=named_directions(realised), **known)
    write_table(pd.concat(tables.values()), forecasts)
