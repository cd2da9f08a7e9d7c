"""The one reader of users' tables: CSV, TSV, Parquet and JSON Lines, as people really save them."""

from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from efeflow.errors import InputError
from efeflow.pipeline.reading_cells import Header, read_cells
from efeflow.pipeline.reading_times import to_times
from efeflow.pipeline.reading_values import Column, to_ids, to_numbers, to_texts

_CONVERTERS = {"id": to_ids, "text": to_texts, "number": to_numbers, "time": to_times}
IN_CONFIG = "in the config: columns: {{{name}: YOUR_NAME}}"


def read_user_table(
    path: Path | str,
    columns: Mapping[str, str],
    optional: Mapping[str, str] | None = None,
    rename: Mapping[str, str] | None = None,
    blank_ok: Collection[str] = (),
    naming: str = IN_CONFIG,
) -> pd.DataFrame:
    """Read the named columns of a table, or raise an InputError with the file, line and value at fault.

    ``columns`` and ``optional`` map our column names to their kinds: "id" and "text" give strings,
    "number" gives float64, and "time" gives float64 if every value is a number, else datetime64 in UTC.
    ``rename`` maps our names to the file's. Only the columns in ``blank_ok`` may have missing values.
    ``naming`` tells a user how to give their own name for a missing column ``{name}``.
    The index is each row's line in the file (its row number, for Parquet).
    """
    path, rename = Path(path), rename or {}
    kinds = {**columns, **(optional or {})}
    header = Header(
        spellings={name: rename.get(name) or name for name in kinds},
        required=[name for name in kinds if name in columns or rename.get(name, name) not in (name, None)],
        naming=naming,
    )
    try:
        cells = read_cells(path, header)
        if not len(cells.lines):
            raise InputError("the table has no rows of data")
        converted = {}
        for name, values in cells.columns.items():
            column = Column(header.spellings[name], values, cells.lines, cells.unit, cells.separator)
            converted[name] = _CONVERTERS[kinds[name]](column)
            if name not in blank_ok:
                column.refuse(converted[name].isna(), "a value is needed here")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return pd.DataFrame(converted, copy=False).set_axis(pd.Index(cells.lines))
