"""Indicators of how a score has moved up to each record."""

import numpy as np
import pandas as pd

from efeflow.aide.corpus import known_scores, positions


def move_indicators(records: pd.DataFrame, horizon: int, step: float) -> np.ndarray:
    """[records, 8]: recent changes, their sizes, the way from the extremes, and the history's length.

    Changes are in units of `step`, with outliers damped by asinh. Where no score is known they are zero.
    """
    score = known_scores(records)
    series = score.groupby(records["entity"], sort=False)
    first = series.transform("first")
    lags = 1, 2, max(horizon, 4)
    changes = [(score - series.shift(lag).fillna(first)) / lag**0.75 for lag in lags]
    extremes = [(series.cummax() - score) / 3, (score - series.cummin()) / 3]
    moves = np.column_stack([*changes, changes[0].abs(), changes[2].abs(), *extremes]) / step
    return np.column_stack(
        [np.nan_to_num(np.arcsinh(moves)), np.log1p(np.minimum(positions(records), 100)) - 2]
    )
