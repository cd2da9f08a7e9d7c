"""Read a user's records, and split them by entity."""

import logging
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from efeflow.aide.corpus import apply_split, fold_split, random_split
from efeflow.errors import InputError
from efeflow.pipeline.records import read_records
from efeflow.pipeline.tables import read_table, write_table
from efeflow.settings.aide import Columns, Split
from efeflow.settings.base import InputFile

log = logging.getLogger(__name__)


def prepare(
    corpus: Path,
    excluded: Path,
    records: InputFile,
    split: InputFile | None,
    columns: Columns,
    min_records: int,
    seed: int,
) -> None:
    """Write the ordered records with their split, and the lines that were left out."""
    table, left_out = read_records(records.path, dict(columns), min_records)
    if table["score"].isna().all() and not table["reference"].str.len().any():
        raise InputError(
            f"{records.name} has neither scores nor references, so there is nothing to learn from"
        )
    try:
        parts = (
            random_split(table["entity"].tolist(), seed) if split is None else _read_split(split.path, table)
        )
        table = apply_split(table, parts)
    except InputError as error:
        raise InputError(f"{(split or records).name}: {error}") from None
    for part, group in table.groupby("split"):
        log.info("%s: %d entities, %d records", part, group["entity"].nunique(), len(group))
    write_table(table, corpus)
    write_table(left_out, excluded)


def _read_split(path: Path, records: pd.DataFrame) -> dict[str, list[str]]:
    try:
        parts = dict(Split.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace")))
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"{key}: " for key in first["loc"])
        raise InputError(
            f"expected JSON with the lists train, val and test ({place}{first['msg']})"
        ) from None
    if missing := sorted(set(records["entity"]).difference(*parts.values())):
        raise InputError(f"{len(missing)} entities are in none of the lists, such as {missing[0]!r}")
    return parts


def fold(whole: Path, corpus: Path, index: int, folds: int, seed: int) -> None:
    """Write the corpus of one cross-validation fold, in which the test entities have no part."""
    records = read_table(whole)
    write_table(apply_split(records, fold_split(records, index, folds, seed)), corpus)
