"""An experiment's statistics. Which contrasts there are depends on the model, so they are chosen here."""

from pathlib import Path

import numpy as np

from efeflow.pipeline.model_store import load_model
from efeflow.pipeline.steps.statistics import summarise
from efeflow.pipeline.tables import read_table
from efeflow.settings.statistics import StatisticsSettings
from efeflow.studies.experiments.comparisons import comparisons, primary_metric


def run(
    models: Path,
    design: Path,
    replicates: Path,
    summary: Path,
    contrasts: Path,
    settings: StatisticsSettings,
    baseline: str | None,
    metric: str | None,
) -> None:
    """Write the summary and the paired contrasts."""
    cells, values = read_table(design), read_table(replicates, ["metric", "value"])
    measured = list(values["metric"].unique())
    finite = set(measured) - set(values.loc[np.isinf(values["value"]), "metric"])
    metric = metric or primary_metric(load_model(models, cells["base_model"][0]), finite)
    wanted = comparisons(list(cells["strategy"].unique()), measured, metric, baseline)
    summarise(replicates, summary, settings, contrasts, tuple(wanted))
