"""Compare the strategies over seeded splits."""

from pathlib import Path

from efeflow.pipeline.model_store import store_models
from efeflow.pipeline.steps.sources.inputs import read_dataset
from efeflow.pipeline.tables import write_parts, write_table
from efeflow.settings.sources import Prices, SourceTables, Splits
from efeflow.studies.sources import comparison
from efeflow.studies.sources.splits import run_splits


def run(
    tables: SourceTables,
    settings: Splits,
    prices: Prices,
    alpha: float,
    posteriors: Path,
    trials: Path,
    replicates: Path,
    frontier: Path,
    calibration: Path,
    models: Path,
) -> None:
    """Write each split's predictions, scores and learned model."""
    data = read_dataset(tables)
    splits = list(run_splits(data, settings, prices, alpha))
    write_parts(comparison.posteriors(data, splits), posteriors)
    write_parts(comparison.trials(data, splits), trials)
    scores = comparison.compare(data, splits, prices)
    write_table(scores.replicates, replicates)
    write_table(scores.frontier, frontier)
    write_table(scores.calibration, calibration)
    store_models({f"seed_{split.seed}": split.model for split in splits}, models)
