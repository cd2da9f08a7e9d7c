"""An experiment's statistics. Which contrasts there are depends on the model, so they are chosen here."""

from pathlib import Path

import numpy as np

from efeflow.pipeline.steps.statistics import summarise
from efeflow.pipeline.tables import read_table
from efeflow.settings.statistics import StatisticsSettings
from efeflow.studies.experiments.comparisons import comparisons


def run(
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
    metric = metric or next(name for name in cells["metrics"][0].split() if name in finite)
    wanted = comparisons(list(cells["strategy"].unique()), measured, metric, baseline)
    summarise(replicates, summary, settings, contrasts, tuple(wanted))
