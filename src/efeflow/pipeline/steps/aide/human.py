"""Write the rating sheets, and read the filled ones."""

from pathlib import Path

import numpy as np
import pandas as pd

from efeflow.aide.human import CRITERIA, SCALE, rating_key, rating_sheet, z_scores
from efeflow.errors import InputError
from efeflow.pipeline.exports import write_csv
from efeflow.pipeline.reading import read_user_table
from efeflow.pipeline.tables import read_table, write_table
from efeflow.settings.base import InputFile

_INSTRUCTIONS = """\
Each row is one report on the case whose history stands beside it. Rate it from {} (poor) to {} (excellent):

informativeness  how much of the available evidence it uses
coherence        whether it is logical and consistent with itself
alignment        whether it is faithful to the history
readability      how easy it is to read

Leave a cell empty if you cannot judge it. Do not change the column `item`. Save your sheet as CSV.
"""


def write_sheets(
    corpus: Path, trials: Path, sheets: Path, key: Path, raters: int, cases: int, synthetic: bool, seed: int
) -> None:
    """One sheet for each rater, and apart from them the key that names each item's strategy."""
    records, items = read_table(corpus), rating_key(read_table(trials), cases, seed)
    sheets.mkdir()
    for rater in range(1, raters + 1):
        write_csv(
            rating_sheet(items, records, np.random.default_rng([seed, rater])), sheets / f"rater_{rater}.csv"
        )
    note = "\nThese records are synthetic.\n" if synthetic else ""
    (sheets / "instructions.txt").write_text(_INSTRUCTIONS.format(*SCALE) + note, encoding="utf-8")
    write_table(items, key)


def read_ratings(key: Path, ratings: Path, filled: tuple[InputFile, ...]) -> None:
    """Write each rating with its z-score and the strategy that it belongs to."""
    items = read_table(key).drop(columns="report")
    given = [_read_sheet(file.path, items["item"]).assign(rater=str(n)) for n, file in enumerate(filled, 1)]
    write_table(z_scores(pd.concat(given, ignore_index=True)).merge(items, on="item"), ratings)


def _read_sheet(path: Path, items: pd.Series) -> pd.DataFrame:
    sheet = read_user_table(path, {"item": "id", **dict.fromkeys(CRITERIA, "number")}, blank_ok=CRITERIA)
    marks = sheet[list(CRITERIA)]
    faults = {
        "is not on the current sheets: were the reports rewritten after rating?": ~sheet["item"].isin(items),
        "is rated twice": sheet["item"].duplicated(),
        "has a rating outside {} to {}".format(*SCALE): ((marks < SCALE[0]) | (marks > SCALE[1])).any(axis=1),
    }
    for fault, lines in faults.items():
        if lines.any():
            raise InputError(f"{path}, line {lines.idxmax()}: item {sheet['item'][lines.idxmax()]} {fault}")
    if marks.isna().all(axis=None):
        raise InputError(f"{path} holds no ratings")
    return sheet.melt("item", var_name="criterion", value_name="rating").dropna()
