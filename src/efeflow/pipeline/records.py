"""Reading a user's table of text records."""

import logging
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from efeflow.aide.corpus import order_records
from efeflow.errors import InputError
from efeflow.pipeline.reading import IN_CONFIG, read_user_table

log = logging.getLogger(__name__)
_REQUIRED = {"entity": "id", "time": "time", "text": "text"}
_OPTIONAL = {"score": "number", "reference": "text"}
_SERIAL_DATES = 18_264, 73_051  # 1950 to 2100, as a spreadsheet counts days


def read_records(
    path: Path, columns: Mapping[str, str], min_records: int = 1, naming: str = IN_CONFIG
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The usable records in order, and the excluded lines. Optional columns are read if in `columns`."""
    optional = {name: kind for name, kind in _OPTIONAL.items() if name in columns}
    table = read_user_table(
        path, _REQUIRED, optional, columns, blank_ok=[*_REQUIRED, *optional], naming=naming
    )
    try:
        records, excluded = order_records(table, min_records)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    for reason, lines in excluded.groupby("reason")["line"]:
        log.warning("%s: left out %d (the first on line %d): %s", path, len(lines), lines.iloc[0], reason)
    if records["time"].dtype.kind == "f" and records["time"].between(*_SERIAL_DATES).all():
        log.warning(
            "%s: times such as %g are taken as numbers, which only order the records. If they are a "
            "spreadsheet's dates, format the column as dates, and outlooks can name their period",
            path,
            records["time"].iloc[0],
        )
    return records, excluded
