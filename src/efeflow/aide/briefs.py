"""What each report must say, given a forecast."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from efeflow.aide.evidence import Evidence
from efeflow.aide.templates import Brief
from efeflow.aide.trend import likeliest

_DAY = 86_400.0
# A unit, its seconds, and the least count that is given in it.
_UNITS = (
    ("year", 365.25 * _DAY, 2),
    ("month", 30.44 * _DAY, 2),
    ("week", 7 * _DAY, 2),
    ("day", _DAY, 3),
    ("hour", 3600.0, 2),
    ("minute", 60.0, 2),
)
_RECENT_GAPS = 7


def periods(records: pd.DataFrame, horizon: int) -> list[str]:
    """How long `horizon` records take at each record, in words.

    Empty unless times are dates and most of the entity's recent gaps are within a tenth of their median.
    """
    if not pd.api.types.is_datetime64_any_dtype(records["time"]):
        return [""] * len(records)
    gap = records.groupby("entity", sort=False)["time"].diff().dt.total_seconds()
    series = gap.groupby(records["entity"], sort=False)
    recent = pd.concat([series.shift(lag) for lag in range(_RECENT_GAPS)], axis=1)
    usual = recent.median(axis=1)
    regular = (recent.div(usual, axis=0) - 1).abs().le(0.1).sum(axis=1) >= 0.7 * recent.count(axis=1).clip(
        lower=2
    )
    spans = (usual * horizon).where(regular, 0.0)
    worded = {span: _in_words(span) for span in spans.unique()}
    return [worded[span] for span in spans]


def _in_words(seconds: float) -> str:
    for unit, length, least in _UNITS:
        count = round(seconds / length)
        if count >= least and abs(count * length / seconds - 1) < 0.04:
            return f"{count} {unit}s"
    return ""


def briefs(
    evidence: Sequence[Evidence],
    period: Sequence[str],
    rows: np.ndarray,
    probabilities: np.ndarray,
    hedge_below: float,
    score_name: str,
) -> list[Brief]:
    """A brief for each of the rows, from its forecast."""
    uncertain = probabilities.max(axis=1) < hedge_below
    return [
        Brief(evidence[row], direction, hedge, period[row], score_name)
        for row, direction, hedge in zip(
            rows, likeliest(probabilities).tolist(), uncertain.tolist(), strict=True
        )
    ]
