"""Bin the strategies' forecasts for the reliability diagram."""

from pathlib import Path

import numpy as np
import pandas as pd

from efeflow.pipeline.tables import read_table, write_table
from efeflow.stats.calibration import bin_index, calibration_bins


def run(trials: Path, calibration: Path, bins: list[int]) -> None:
    """One row for each occupied bin, pooled over the seeds, with the number of seeds that reach it."""
    parts = []
    table = read_table(trials, ["strategy", "seed", "state", "probability"])
    for strategy, rows in table.groupby("strategy", sort=False):
        probability, (replicate, seeds) = rows["probability"].to_numpy(), pd.factorize(rows["seed"])
        for count in sorted(set(bins)):
            cells = calibration_bins(probability, rows["state"].to_numpy(), count)
            reached = np.zeros((count, len(seeds)), dtype=bool)
            reached[bin_index(probability, count), replicate] = True
            part = {
                "strategy": strategy,
                "bins": count,
                **cells._asdict(),
                "seeds": reached.sum(1)[cells.bin],
            }
            parts.append(pd.DataFrame(part))
    write_table(pd.concat(parts), calibration)
