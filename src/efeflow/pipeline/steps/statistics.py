"""The one statistics step: replicates in, summary and contrasts out."""

from pathlib import Path

from efeflow.pipeline.tables import read_table, write_table
from efeflow.settings.statistics import StatisticsSettings
from efeflow.stats import summary as tables
from efeflow.stats.bootstrap import Bootstrap
from efeflow.stats.paired import SignFlip


def summarise(
    replicates: Path,
    summary: Path,
    settings: StatisticsSettings,
    contrasts: Path | None = None,
    comparisons: tuple[tables.Comparison, ...] = (),
    summary_seed: int | None = None,
    exploratory_seed: int | None = None,
) -> None:
    """Write means with intervals and, if the rule asks for them, the paired contrasts."""

    def bootstrap(seed: int | None, default: int) -> Bootstrap:
        return Bootstrap(settings.bootstrap_resamples, default if seed is None else seed, settings.confidence)

    values = read_table(replicates)
    primary = bootstrap(summary_seed, settings.bootstrap_seed)
    write_table(tables.summarise(values, primary), summary)
    if contrasts is not None:
        exploratory = bootstrap(exploratory_seed, settings.exploratory_seed)
        sign_flip = SignFlip(settings.sign_flip_resamples, settings.sign_flip_seed)
        write_table(tables.contrast(values, comparisons, primary, exploratory, sign_flip), contrasts)
