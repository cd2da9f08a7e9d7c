"""Summaries and paired contrasts of the AIDE study, with entities as the units."""

from pathlib import Path

import pandas as pd

from efeflow.aide import pooling
from efeflow.aide.strategies import ABLATIONS, BASELINES, CONTROLS, in_order
from efeflow.pipeline.tables import read_table, write_table
from efeflow.settings.statistics import StatisticsSettings
from efeflow.stats.bootstrap import Bootstrap
from efeflow.stats.paired import SignFlip
from efeflow.stats.summary import Comparison

_PRIMARY = ("bleu", "rouge_l", "consistency")


def summarise(
    trials: list[Path],
    replicates: Path,
    summary: Path,
    contrasts: Path,
    sweeps: Path,
    settings: StatisticsSettings,
    ratings: Path | None = None,
) -> None:
    """`trials` is one table, or one for each fold. Ratings, if there are any, add the metric `human`."""
    table = in_order(pd.concat(map(read_table, trials)))
    if ratings is not None:
        case = ["strategy", "entity", "time"]
        by_rater = read_table(ratings).groupby([*case, "rater"])["z"].mean()
        table = table.merge(by_rater.groupby(case).mean().rename("human").reset_index(), how="left")
    primary, exploratory = (
        Bootstrap(settings.bootstrap_resamples, seed, settings.confidence)
        for seed in (settings.bootstrap_seed, settings.exploratory_seed)
    )
    swept = table["strategy"].str.contains("=")
    pooled = pooling.pool(table[~swept])
    comparisons = [
        Comparison(
            "primary" if other in BASELINES and metric in _PRIMARY else "exploratory", "aide", other, metric
        )
        for other in (*BASELINES, *ABLATIONS, *CONTROLS)
        for metric in pooling.METRICS
    ]
    comparisons += [
        Comparison("exploratory", "unchecked", "unchecked_shuffled", metric) for metric in _PRIMARY
    ]
    sign_flip = SignFlip(settings.sign_flip_resamples, settings.sign_flip_seed)
    write_table(pooling.replicates(pooled), replicates)
    write_table(pooling.summarise(pooled, primary), summary)
    write_table(pooling.contrast(pooled, comparisons, primary, exploratory, sign_flip), contrasts)
    curves = pooling.summarise(pooling.pool(table[swept]), exploratory)
    point = (
        curves["strategy"].astype(str).str.extract(r"(?P<setting>\w+)=(?P<value>\d+)").astype({"value": int})
    )
    write_table(curves.assign(strategy="aide").join(point), sweeps)
