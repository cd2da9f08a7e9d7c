"""efeflow's own result tables: tidy Parquet, with a format version in the metadata."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq

from efeflow.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

FORMAT_KEY = b"efeflow.format_version"
FORMAT_VERSION = 1


def write_parts(parts: "Iterable[pd.DataFrame | pa.Table]", path: Path) -> None:
    """Write one or more parts as a single table, holding one part at a time.

    Categorical columns are read back as their plain values.
    """
    tables = (p if isinstance(p, pa.Table) else pa.Table.from_pandas(p, preserve_index=False) for p in parts)
    first = next(tables)
    # Without the Arrow schema, readers get plain strings back, and nothing had to be expanded here.
    with pq.ParquetWriter(path, first.schema, compression="zstd", store_schema=False) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))
        writer.add_key_value_metadata({FORMAT_KEY: str(FORMAT_VERSION)})


def write_table(frame: "pd.DataFrame | pa.Table", path: Path) -> None:
    """Write a result table."""
    write_parts([frame], path)


def read_arrow(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    """Read a result table without importing pandas."""
    try:
        with pq.ParquetFile(path) as file:
            version = int((file.metadata.metadata or {}).get(FORMAT_KEY, FORMAT_VERSION))
            if version > FORMAT_VERSION:
                raise InputError(f"{path} has format version {version}: upgrade efeflow to read it")
            return file.read(columns=columns)
    except pa.ArrowInvalid as error:
        raise InputError(f"{path} is damaged ({error}): delete it and run again") from error


def read_table(path: Path, columns: Sequence[str] | None = None) -> "pd.DataFrame":
    """Read a result table, or some of its columns."""
    return read_arrow(path, columns).to_pandas()
