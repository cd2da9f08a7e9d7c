"""Join an experiment's blocks of seeds."""

import logging
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from efeflow.pipeline.tables import read_table, write_parts, write_table
from efeflow.studies.detection import detection_table

log = logging.getLogger(__name__)


def run(
    block_trials: list[Path],
    block_replicates: list[Path],
    block_alarms: list[Path],
    first_beliefs: Path,
    trials: Path,
    replicates: Path,
    alarms: Path,
    detection: Path,
    beliefs: Path,
) -> None:
    """Write the whole tables, holding only a batch of the trials at a time, and the rates of alarms."""
    batches = (batch for path in block_trials for batch in pq.ParquetFile(path).iter_batches(2**18))
    write_parts((pa.Table.from_batches([batch]) for batch in batches), trials)
    values, times = (pd.concat(map(read_table, paths)) for paths in (block_replicates, block_alarms))
    write_table(values, replicates)
    write_table(times, alarms)
    write_table(detection_table(times.rename(columns={"seed": "run"})), detection)
    write_table(read_table(first_beliefs), beliefs)
    refuted = values.loc[(values["metric"] == "impossible") & (values["value"] > 0), "strategy"].unique()
    if len(refuted):
        log.warning(
            "%s saw outcomes that the model rules out, so their surprise is infinite; give them some "
            "observation_noise or transition_noise if they should allow for that",
            ", ".join(refuted),
        )
