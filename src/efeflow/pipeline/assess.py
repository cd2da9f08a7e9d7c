"""`efeflow.assess`: reports and outlooks for new entities from a trained AIDE model."""

import logging
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa

from efeflow.aide.storage import read_card
from efeflow.errors import InputError
from efeflow.pipeline.failure import INSTALL_AIDE, plain_cause
from efeflow.pipeline.records import read_records

log = logging.getLogger(__name__)
_NAMING = 'with --column {name} YOUR_NAME (in Python, columns={{"{name}": "YOUR_NAME"}})'


def assess(
    model: str | Path,
    records: str | Path | pd.DataFrame,
    *,
    every_record: bool = False,
    columns: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """A report and an outlook for each entity at its latest record, or at `every_record`.

    `model` is a folder results/aide/NAME/model. `records` has entity, time, text and, if the model was
    trained with scores, score, named as they were in training unless `columns` maps them anew. References
    are never read. The result has entity, time, direction, p_falling, p_flat, p_rising, expected_change,
    hedged, policy and report.
    """
    try:
        from efeflow.aide.assessor import assess_records
    except ModuleNotFoundError as error:
        if plain_cause(error) != INSTALL_AIDE:
            raise
        raise InputError(INSTALL_AIDE) from error
    card = read_card(Path(model))
    names = {name: theirs for name, theirs in card.columns if name != "reference"}
    if unknown := sorted(set(columns or ()) - set(names)):
        raise InputError(f"cannot rename {', '.join(unknown)}: the columns are {', '.join(names)}")
    table = _read(records, names | dict(columns or {}))
    if card.synthetic:
        log.warning("This model was trained on synthetic records.")
    latest = np.flatnonzero(~table["entity"].duplicated(keep="last"))
    return assess_records(Path(model), card, table, np.arange(len(table)) if every_record else latest)


def _read(records: str | Path | pd.DataFrame, columns: dict[str, str]) -> pd.DataFrame:
    """A frame goes through the same reader as a file, so that the two are checked alike."""
    if not isinstance(records, pd.DataFrame):
        return read_records(Path(records), columns, naming=_NAMING)[0]
    with TemporaryDirectory() as folder:
        path = Path(folder, "records.parquet")
        try:
            records.rename(columns=str).to_parquet(path)
            return read_records(path, columns, naming=_NAMING)[0]
        except (ValueError, pa.ArrowException) as error:
            raise InputError(str(error).replace(str(path), "records")) from None
