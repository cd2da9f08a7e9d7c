"""The table of a study's seeds, which its later jobs read."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from efeflow.pipeline.tables import read_arrow, write_table


def write_seeds(first: int, count: int, path: Path) -> range:
    """Write and return ``count`` consecutive seeds."""
    seeds = range(first, first + count)
    write_table(pa.table({"seed": np.array(seeds, dtype=np.int64)}), path)
    return seeds


def read_seeds(path: Path) -> NDArray[np.int64]:
    """The seeds, in order."""
    return np.array(read_arrow(path)["seed"].to_pylist())
