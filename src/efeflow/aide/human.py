"""Human assessment: blinded rating sheets, and z-scores from the filled ones."""

import hashlib

import numpy as np
import pandas as pd

from efeflow.aide.corpus import positions
from efeflow.aide.evidence import format_number

CRITERIA = ("informativeness", "coherence", "alignment", "readability")
SCALE = 1, 5
_RATED = (
    "aide",
    "mbe",
    "dai",
    "trans_seq",
    "ssm_gen",
    "retrieval",
    "no_ei",
    "no_pi",
    "no_vae",
    "no_dyn",
    "no_diff",
)
_SHOWN_RECORDS, _SHOWN_CHARACTERS = 8, 3500  # a spreadsheet's cell holds 32,767 characters


def rating_key(trials: pd.DataFrame, cases: int, seed: int) -> pd.DataFrame:
    """(item, strategy, entity, time, report) for a sample of records, spread over the realised trends.

    An item's id is a digest of the case and the text: it hides the strategy, equal reports are rated once,
    and a rating can never be credited to a report that has changed since.
    """
    records = trials.loc[trials["strategy"] == "aide", ["entity", "time", "realised"]].fillna(
        {"realised": ""}
    )
    shuffled = records.iloc[np.random.default_rng(seed).permutation(len(records))]
    turn = shuffled.groupby("realised").cumcount() + len(shuffled) * (shuffled["realised"] == "")
    chosen = shuffled.loc[turn.sort_values(kind="stable").index[:cases], ["entity", "time"]]
    key = chosen.merge(trials.loc[trials["strategy"].isin(_RATED), ["strategy", "entity", "time", "report"]])
    texts = ("\n".join(map(str, row)) for row in key[["entity", "time", "report"]].itertuples(index=False))
    return key.assign(item=["r" + hashlib.sha256(text.encode()).hexdigest()[:10] for text in texts])


def rating_sheet(key: pd.DataFrame, records: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """One rater's sheet: the cases in random order, and each case's reports in random order."""
    items = key.drop_duplicates("item").merge(records[["entity", "time"]].reset_index(names="row"))
    items = items.iloc[rng.permutation(len(items))]
    items = items.assign(case=pd.factorize(items["row"])[0] + 1).sort_values("case", kind="stable")
    position = positions(records)
    history = {
        row: _history(records[row - min(position[row], _SHOWN_RECORDS - 1) : row + 1])
        for row in set(items["row"])
    }
    sheet = items.assign(history=items["row"].map(history))[["item", "case", "history", "report"]]
    return sheet.assign(**dict.fromkeys(CRITERIA, ""))


def _history(records: pd.DataFrame) -> str:
    return "\n".join(
        f"[{record.time}{'' if np.isnan(record.score) else f', score {format_number(record.score)}'}] "
        + record.text[:_SHOWN_CHARACTERS]
        for record in records.itertuples()
    )


def z_scores(ratings: pd.DataFrame) -> pd.DataFrame:
    """Ratings (rater, item, criterion, rating) with z = (rating - mean) / sd within each rater and criterion.

    A rater who gave one value throughout has expressed no preference: z = 0.
    """
    own = ratings.groupby(["rater", "criterion"])["rating"]
    z = (ratings["rating"] - own.transform("mean")) / own.transform("std")
    return ratings.assign(z=z.where(own.transform("nunique") > 1, 0.0))
