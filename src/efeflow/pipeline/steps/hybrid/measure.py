"""From the runs' visits to replicates: by scenario, and over all scenarios."""

from pathlib import Path

import pandas as pd

from efeflow.pipeline.tables import read_arrow, read_table, write_parts, write_table

RUN = ["strategy", "scenario", "seed"]
REPLICATE = ["strategy", "seed"]


def run(
    visits: list[Path],
    bins: list[Path],
    trials: Path,
    calibration: Path,
    replicates: Path,
    overall: Path,
    levels: dict[str, float],
) -> None:
    """`levels` gives the noise level of each scenario of the sweep. One file is held at a time."""
    write_parts(map(read_arrow, visits), trials)
    write_parts(map(read_arrow, bins), calibration)
    runs = pd.concat(map(_run_means, map(read_table, visits), map(read_table, bins)))
    write_table(_tidy(runs), replicates)
    write_table(
        _tidy(runs.groupby(REPLICATE, sort=False).mean().assign(**degradation(runs, levels))), overall
    )


def _run_means(visits: pd.DataFrame, bins: pd.DataFrame) -> pd.DataFrame:
    """Each metric of each run of one job."""
    weighted = bins.assign(gap=(bins["forecast"] - bins["frequency"]).abs() * bins["size"])
    totals = weighted.groupby(RUN)[["gap", "size"]].sum()
    means = visits.drop(columns="user").groupby(RUN, sort=False).mean()
    return means.assign(calibration_error=totals["gap"] / totals["size"])


def degradation(runs: pd.DataFrame, levels: dict[str, float]) -> dict[str, pd.Series]:
    """For each seed: the mean over the noise levels, the least-squares slope, and the end-to-end drop."""
    noise = pd.Series(levels, dtype=float).sort_values()
    if not levels:
        return {}
    centred, metrics = noise - noise.mean(), {}
    for metric in ("accuracy", "utility"):
        curve = runs[metric].unstack("scenario")[noise.index]
        metrics[f"{metric}_over_levels"] = curve.mean(axis=1)
        metrics[f"{metric}_slope"] = curve @ centred / (centred @ centred)
        metrics[f"{metric}_drop"] = curve.iloc[:, 0] - curve.iloc[:, -1]
    return metrics


def _tidy(wide: pd.DataFrame) -> pd.DataFrame:
    return wide.melt(var_name="metric", ignore_index=False).reset_index()
