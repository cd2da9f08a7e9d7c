"""The drawn trials as a table with a column for each sensor, and back."""

import pandas as pd

from efeflow.model.validation import Array
from efeflow.studies.sensor.world import Trials
from efeflow.studies.tidy import long_table


def reports_table(seeds: Array, trials: Trials) -> pd.DataFrame:
    """Columns seed, trial, state, sensor_1, sensor_2, ..."""
    _, length, sensors = trials.reports.shape
    columns = {f"sensor_{k + 1}": trials.reports[..., k] for k in range(sensors)}
    return long_table({"seed": seeds, "trial": range(length)}, state=trials.states, **columns)


def trials_of(table: pd.DataFrame) -> tuple[Array, Trials]:
    """The seeds and trials that ``reports_table`` was given."""
    seeds = table["seed"].unique()
    states = table["state"].to_numpy().reshape(len(seeds), -1)
    return seeds, Trials(states, table.filter(like="sensor_").to_numpy().reshape(*states.shape, -1))
