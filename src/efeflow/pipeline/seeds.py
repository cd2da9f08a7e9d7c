"""The table of a study's seeds, which its later jobs read."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from efeflow.pipeline.tables import read_arrow, write_table


def write_seeds(first: int, count: int, path: Path) -> range:
    """Write and return ``count`` consecutive seeds."""
    seeds = range(first, first + count)
    # pa.array would import pandas, which takes longer than the rest of a job that only writes models.
    column = pa.Array.from_buffers(pa.int64(), count, [None, pa.py_buffer(np.array(seeds, dtype=np.int64))])
    write_table(pa.Table.from_arrays([column], ["seed"]), path)
    return seeds


def read_seeds(path: Path) -> NDArray[np.int64]:
    """The seeds, in order."""
    return np.array(read_arrow(path)["seed"].to_pylist())
