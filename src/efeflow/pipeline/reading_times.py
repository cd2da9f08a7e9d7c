"""Turn a column of cells into times: numbers, or dates in any spelling that has one meaning."""

import pandas as pd
import pyarrow as pa
from pandas.tseries.api import guess_datetime_format

from efeflow.pipeline.reading_values import Column, is_number, measurements, to_numbers

_USE_ISO = "write dates as 2020-04-03 (year, month, day)"
_ONE_KIND = (
    "use dates only, or numbers only. A spreadsheet saves a date as a number, such as 43924, "
    "unless its cell is formatted as a date"
)
_DATE_LIKE = r"\w+[./ -]\w+,?[./ -]\d+"
_YEAR_LAST = r"^(\d{1,2})[./-] ?(\d{1,2})[./-] ?(\d{4}),?"
_YEAR_FIRST = r"^(\d{4}) ?[./年년] ?(\d{1,2}) ?[./月월] ?(\d{1,2})[日일]?"
_ZONE = r":\d\d(?:\.\d+)? ?(?:[AaPp][Mm] ?)?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$"


def to_times(column: Column) -> pd.Series:
    """float64 if every cell is a number, else datetime64[us] in UTC, without a zone."""
    if pa.types.is_timestamp(column.values.type):
        return pd.Series(column.values.cast(pa.timestamp("us"), safe=False).to_numpy())
    if not pa.types.is_large_string(column.values.type):
        return to_numbers(column)
    texts = measurements(column)
    filled, numeric = texts.notna(), is_number(texts)
    if 2 * numeric.sum() >= filled.sum():
        column.refuse(~numeric & texts.str.match(_DATE_LIKE), f"other rows hold numbers; {_ONE_KIND}")
        return to_numbers(column)
    column.refuse(numeric, f"other rows hold dates; {_ONE_KIND}")
    column.refuse(
        texts.str.match(r"\d{1,2}[./ -](?:\d{1,2}|[A-Za-z]+)[./ -]\d\d(?:\D|$)"),
        f"a two-digit year is ambiguous; {_USE_ISO}",
    )
    zoned = texts.str.contains(_ZONE)
    if zoned.any():
        column.refuse(filled & ~zoned, "other rows give a time zone, so this time is ambiguous without one")
    codes, distinct = _year_first(texts, column).factorize()
    times = pd.Series(_parse_dates(pd.Series(distinct)).array.take(codes, allow_fill=True))
    column.refuse(filled & times.isna(), f"that is not a date; {_USE_ISO}")
    return times


def _year_first(texts: pd.Series, column: Column) -> pd.Series:
    """Rewrite all-digit dates as year-month-day, in the one order of day and month that the column fits."""
    if texts.str.match(_YEAR_FIRST).any():
        texts = texts.str.replace(_YEAR_FIRST, r"\1-\2-\3", regex=True)
    year_last = texts.str.match(_YEAR_LAST)
    if not year_last.any():
        return texts
    first, second = (
        texts.where(year_last).str.replace(_YEAR_LAST + ".*", group, regex=True).astype("float64[pyarrow]")
        for group in (r"\1", r"\2")
    )
    day_first, month_first = (first > 12).fillna(False), (second > 12).fillna(False)
    if day_first.any() and month_first.any():
        column.refuse(
            min(month_first, day_first, key=pd.Series.sum),
            f"other rows put day and month in the other order; {_USE_ISO}",
        )
    if not (day_first.any() or month_first.any()):
        column.refuse(
            (first != second).fillna(False),
            f"that is ambiguous, as no row shows whether the day or the month comes first; {_USE_ISO}",
        )
    return texts.str.replace(_YEAR_LAST, r"\3-\2-\1" if day_first.any() else r"\3-\1-\2", regex=True)


def _parse_dates(texts: pd.Series) -> pd.Series:
    """Dates that start with their year or name their month; NaT for anything else."""

    def parse(values: pd.Series, spelling: str) -> pd.Series:
        dates = pd.to_datetime(values, format=spelling, errors="coerce", utc=True)
        return dates.dt.tz_localize(None).dt.as_unit("us").reindex(texts.index)

    # Without a year, pandas would complete a date from today's. It also reads GMT+2 as two hours behind.
    dated = texts[texts.str.contains(r"\d{4}") & ~texts.str.contains(r"(?:GMT|UTC)[+-]")]
    dates = parse(dated, "ISO8601")
    worded = dated[dates.isna() & texts.str.contains(r"[A-Za-z]{2}")]
    if len(worded):
        # One format for the column is some thirty times faster than working out each value's own.
        dates = dates.fillna(parse(worded, guess_datetime_format(worded.iloc[0]) or "mixed"))
        dates = dates.fillna(parse(worded[dates[worded.index].isna()], "mixed"))
    return dates
