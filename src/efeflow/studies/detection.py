"""The tables in which the sensor and mismatch studies report their alarms."""

import pandas as pd

from efeflow.stats.sequential import summarise_alarms


def detection_table(alarms: pd.DataFrame) -> pd.DataFrame:
    """The alarm rate and median delay for each condition of ``alarms`` (conditions, run, alarm_at)."""
    conditions = [column for column in alarms.columns if column not in ("run", "alarm_at")]
    groups = alarms.groupby(conditions, sort=False, observed=True)["alarm_at"]
    rows = [(*key, *summarise_alarms(times.to_numpy())) for key, times in groups]
    return pd.DataFrame(rows, columns=[*conditions, "runs", "alarm_rate", "median_delay"])
