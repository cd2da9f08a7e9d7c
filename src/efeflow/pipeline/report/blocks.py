"""What a study contributes to the report. All text here is plain text: the page escapes it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from efeflow.pipeline.report.captions import CAPTIONS
from efeflow.stats.summary import CONTRAST_COLUMNS, SUMMARY_COLUMNS, Comparison

MISSING = "–"


class Table(NamedTuple):
    """A table, also exported as CSV and LaTeX under `name`. The frame's index is not shown."""

    name: str
    caption: str
    frame: pd.DataFrame


class Picture(NamedTuple):
    """A PNG figure."""

    path: Path
    caption: str


class Quote(NamedTuple):
    """A sample of generated text."""

    heading: str
    text: str


class Note(NamedTuple):
    """A paragraph."""

    text: str


Block = Table | Picture | Quote | Note


class Section(NamedTuple):
    """One study, or one named entry of it. `finding` is one sentence computed from the results."""

    title: str
    question: str
    design: str
    finding: str
    blocks: Sequence[Block]


def picture(folder: Path, study: str, name: str) -> Picture:
    """A figure of the results in `folder`, with its caption."""
    return Picture(folder / "figures" / f"{name}.png", CAPTIONS[study][name])


def number(value: float, digits: int = 3) -> str:
    """A fixed number of decimals, with a true minus sign."""
    return MISSING if np.isnan(value) else f"{value:z.{digits}f}".replace("-", "−")


def interval(mean: float, low: float, high: float, digits: int = 3) -> str:
    """A mean with its interval, as `0.123 [0.100, 0.150]`."""
    return number(mean, digits) + (
        "" if np.isnan(low) else f" [{number(low, digits)}, {number(high, digits)}]"
    )


def p_value(p: float) -> str:
    """Two significant digits."""
    return MISSING if np.isnan(p) else f"{p:.2g}"


def as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Every cell as it is shown."""
    return frame.reset_index(drop=True).apply(_column_as_text).rename(columns=str)


def _column_as_text(column: pd.Series) -> pd.Series:
    """Measured values share the fewest decimals that keep four digits of the column's largest."""
    if not pd.api.types.is_float_dtype(column):
        return column.astype(object).map(str, na_action="ignore").fillna(MISSING)
    values = column.to_numpy(dtype=float, na_value=np.nan)
    finite = values[np.isfinite(values)]
    most = max(0, 3 - int(np.floor(np.log10(np.abs(finite).max(initial=0) or 1))))
    digits = next(d for d in range(most + 1) if np.array_equal(finite.round(d), finite.round(most)))
    return pd.Series([number(value, digits) for value in values], index=column.index, dtype=object)


def interval_table(
    summary: pd.DataFrame,
    metrics: Sequence[str] | Mapping[str, str] | None = None,
    digits: int = 3,
    columns: str = "metric",
) -> pd.DataFrame:
    """A summary with one row for each strategy and condition, and one column for each metric.

    `metrics` picks and orders the metrics; a mapping also gives their headings. `columns` may name a
    condition to spread over the columns instead.
    """
    if metrics is not None:
        headings = metrics if isinstance(metrics, Mapping) else {metric: metric for metric in metrics}
        summary = pd.concat([summary[summary["metric"] == m].assign(metric=h) for m, h in headings.items()])
    keys = [column for column in summary.columns if column not in (*SUMMARY_COLUMNS, columns)]
    if columns != "metric" and summary["metric"].nunique() == 1:
        keys.remove("metric")
    cells = summary.assign(cell=_intervals(summary, digits))
    table = cells[keys].drop_duplicates()
    for heading, group in cells.groupby(columns, sort=False):
        table = table.merge(
            group[[*keys, "cell"]].rename(columns={"cell": str(heading)}), on=keys, how="left"
        )
        table[str(heading)] = table[str(heading)].fillna(MISSING)
    return table


def contrast_table(contrasts: pd.DataFrame, digits: int = 3) -> pd.DataFrame:
    """Contrasts with their interval, effect size and p-values, formatted for reading."""
    within = [c for c in contrasts.columns if c not in (*Comparison._fields, *CONTRAST_COLUMNS)]
    table = contrasts[["strategy", "baseline", "metric", *within]].assign(
        **{
            "difference [interval]": _intervals(contrasts, digits),
            "d_z": [number(dz, 2) for dz in contrasts["dz"]],
            "p": [p_value(p) for p in contrasts["p"]],
        }
    )
    if contrasts["p_holm"].notna().any():
        table["Holm p"] = [p_value(p) for p in contrasts["p_holm"]]
    return table.reset_index(drop=True)


def _intervals(frame: pd.DataFrame, digits: int) -> list[str]:
    return [
        interval(m, low, high, digits) for m, low, high in frame[["mean", "ci_low", "ci_high"]].to_numpy()
    ]
