"""The forecast's target: does the score fall, stay flat or rise over the horizon?"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from efeflow.aide.corpus import known_scores
from efeflow.errors import InputError
from efeflow.settings.aide import Outlook

DIRECTIONS = ("falling", "flat", "rising")
PROBABILITIES = [f"p_{name}" for name in DIRECTIONS]
FALLING, FLAT, RISING = range(3)
UNKNOWN = -1


def future_change(records: pd.DataFrame, steps: int) -> np.ndarray:
    """The score `steps` records ahead minus the latest known one; NaN where either is missing."""
    return (records.groupby("entity", sort=False)["score"].shift(-steps) - known_scores(records)).to_numpy()


class Trend(NamedTuple):
    """`cut` halves the gap around `flat_below`: for scores in fives, flat below 10 cuts at 7.5."""

    horizon: int
    flat_below: float
    cut: float

    def realised(self, records: pd.DataFrame) -> np.ndarray:
        """The direction that followed each record, or UNKNOWN."""
        change = future_change(records, self.horizon)
        direction = np.where(_is_flat(change, self.flat_below), FLAT, np.where(change > 0, RISING, FALLING))
        return np.where(np.isnan(change), UNKNOWN, direction)


def _is_flat(change: np.ndarray, flat_below: float) -> np.ndarray:
    return np.abs(change) < flat_below * (1 - 1e-9)  # 0.3 - 0.1 is a change of 0.2


def define_trend(records: pd.DataFrame, outlook: Outlook) -> Trend | None:
    """The trend as the training entities define it; None for a corpus without scores."""
    if records["score"].isna().all():
        return None
    change = future_change(records[records["split"] == "train"], outlook.horizon)
    size = np.abs(change[~np.isnan(change)])
    if not len(size):
        raise InputError(f"no training entity has scores {outlook.horizon} records apart: lower `horizon`")
    if not size.any():
        raise InputError("the training entities' scores never change, so there is no trend to learn")
    flat_below = outlook.flat_below or float(np.nanstd(change) or size.max()) / 2
    flat = _is_flat(size, flat_below)
    if flat.all():
        raise InputError(
            f"every training change is flat below {flat_below:g} (the largest is {size.max():g}): "
            "lower `flat_below`"
        )
    cut = (size[flat].max() + size[~flat].min()) / 2 if flat.any() else flat_below
    return Trend(outlook.horizon, flat_below, float(cut))


def named_directions(direction: np.ndarray) -> pd.Series:
    """The directions' names; UNKNOWN is missing."""
    return pd.Series(np.array([*DIRECTIONS, None])[direction], dtype="str").where(direction != UNKNOWN)


def likeliest(probabilities: np.ndarray) -> np.ndarray:
    """The likeliest direction of each forecast, or UNKNOWN where there is none (NaN)."""
    return np.where(np.isnan(probabilities[:, 0]), UNKNOWN, probabilities.argmax(axis=1))


def outlook_table(records: pd.DataFrame, rows: np.ndarray, probabilities: np.ndarray) -> pd.DataFrame:
    """Entity, time, direction and probabilities at some rows."""
    cases = records[["entity", "time"]].iloc[rows].reset_index(drop=True)
    columns = dict(zip(PROBABILITIES, probabilities.T, strict=True))
    return cases.assign(direction=named_directions(likeliest(probabilities)), **columns)
