"""From tables of reports and gold labels to integer codes, refusing what cannot be meant."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from efeflow.errors import InputError
from efeflow.inference.confusion import Indices, Reports
from efeflow.model.limits import check_size

MAX_CONFUSION_ENTRIES = 10_000_000
MAX_POSTERIOR_ENTRIES = 20_000_000


@dataclass(frozen=True)
class Dataset:
    """Coded reports. Codes follow the sorted names, so the order of the rows changes only ``arrival``."""

    items: pd.Index
    sources: pd.Index
    classes: pd.Index
    reports: Reports
    arrival: Indices
    """The items in the order of their first reports."""
    truth: NDArray[np.object_]
    """Each item's gold label as it was given, or None."""
    labels: Indices
    """Each item's gold class; -1 if it has none, or one that is not among ``classes``."""
    notes: tuple[str, ...]
    """What the user should know about the tables."""

    @property
    def has_truth(self) -> NDArray[np.bool_]:
        """Whether each item has a gold label."""
        return pd.notna(self.truth)


def encode(
    reports: pd.DataFrame,
    truth: pd.DataFrame | None = None,
    classes: Sequence[Any] | None = None,
    names: tuple[str, str] = ("reports", "truth"),
) -> Dataset:
    """Code ``reports`` (item, source, report, optionally time) and ``truth`` (item, truth).

    The classes never come from ``truth``: a held-out label would otherwise shape the predictions. Messages
    give a table's name and its index, which for a file is the line.
    """
    _require(reports, ("item", "source", "report"), names[0])
    item, items = _coded(reports["item"])
    source, sources = _coded(reports["source"])
    _refuse(reports, (item < 0) | (source < 0), names[0], "an item and a source are needed")
    report, known = _coded(reports["report"])
    given = report >= 0
    if classes is not None:
        known = _coded(pd.Series(list(classes)))[1]
        report = _positions(reports["report"], known)
        _refuse(reports, given & (report < 0), names[0], "the report is not one of `classes`")
    elif alike := _alike(known, known):
        raise InputError(
            f"{names[0]}: the reports hold both {alike[0]!r} and {alike[1]!r}; spell them alike or, if they "
            "are two classes, list every label under `classes`"
        )
    _check_sizes(len(items), len(sources), known, names[0])
    coded = Reports.from_rows(item[given], source[given], report[given], len(items), len(sources), len(known))
    notes = []
    if repeats := int(given.sum()) - len(coded.pair_starts):
        notes.append(
            f"{repeats:,} reports repeat an (item, source) pair; each pair counts as one report, "
            "shared among its answers."
        )
    if "time" in reports:
        item = item[_times(reports, names[0]).argsort(kind="stable")]
    gold, labels = np.full(len(items), None), np.full(len(items), -1)
    if truth is not None:
        gold, labels, truth_notes = _gold(truth, items, known, names[1])
        notes += truth_notes
    return Dataset(items, sources, known, coded, pd.unique(item), gold, labels, tuple(notes))


def _times(reports: pd.DataFrame, name: str) -> NDArray[Any]:
    """The column `time` as numbers or dates. Text is never sorted as text, which puts 10/1 before 9/1."""
    times = reports["time"]
    if times.dtype.kind not in "iufMm":
        given = times.astype(object)
        times = pd.to_numeric(given, errors="coerce")
        if times.isna().any():
            times = pd.to_datetime(given.astype(str), format="ISO8601", errors="coerce", utc=True)
    advice = "a time must be a number or a date; convert the column with pandas.to_datetime, or drop it"
    _refuse(reports, times.isna().to_numpy(), name, advice)
    return (times.dt.tz_convert(None) if isinstance(times.dtype, pd.DatetimeTZDtype) else times).to_numpy()


def _gold(
    truth: pd.DataFrame, items: pd.Index, classes: pd.Index, name: str
) -> tuple[NDArray[np.object_], Indices, list[str]]:
    _require(truth, ("item", "truth"), name)
    truth = truth[["item", "truth"]].dropna(subset="truth").drop_duplicates()
    _refuse(truth, truth["item"].duplicated().to_numpy(), name, "the item already has another gold label")
    item, label = _positions(truth["item"], items), _positions(truth["truth"], classes)
    reported = item >= 0
    if len(truth) and not reported.any():
        raise InputError(
            f"{name}: none of its items has a report; it has {_some(truth['item'])}, "
            f"and the reports have {_some(items)}"
        )
    unknown = truth["truth"][reported & (label < 0)]
    if 2 * len(unknown) > reported.sum() or _alike(pd.Index(unknown.unique()), classes):
        raise InputError(
            f"{name}, row {unknown.index[0]}: the gold labels {_some(unknown)} are not among the classes, "
            f"{_some(classes)}; spell them alike in both tables, or list every label under `classes`"
        )
    notes = []
    if len(unknown):
        notes.append(
            f"No source ever gave the gold labels of {len(unknown):,} items ({_some(unknown)}). They count "
            "as errors and are left out of the log loss; list every label under `classes` to learn from them."
        )
    if not reported.all():
        notes.append(f"{(~reported).sum():,} items have a gold label but no report, and are left out.")
    gold, labels = np.full(len(items), None), np.full(len(items), -1)
    gold[item[reported]], labels[item[reported]] = truth["truth"].to_numpy(object)[reported], label[reported]
    return gold, labels, notes


def _spelling(values: pd.Index) -> pd.Index:
    """Values as text, so that 7, 7.0 and "7" in different tables match."""
    if values.dtype.kind == "f":
        return values.astype(str).str.removesuffix(".0")
    return values.astype(str)


def _coded(column: pd.Series) -> tuple[Indices, pd.Index]:
    """Each value's position among the distinct values, which are sorted as text; -1 where it is missing."""
    codes, distinct = pd.factorize(column)
    if isinstance(distinct, pd.CategoricalIndex):
        distinct = distinct.astype(distinct.categories.dtype)
    if distinct.dtype == object:  # 7 and "7" may both occur
        merged, _ = pd.factorize(_spelling(distinct))
        codes, distinct = np.append(merged, -1)[codes], distinct[np.unique(merged, return_index=True)[1]]
    order = _spelling(distinct).argsort()
    return np.append(np.argsort(order), -1)[codes], distinct[order]


def _positions(column: pd.Series, among: pd.Index) -> Indices:
    codes, distinct = _coded(column)
    return np.append(_spelling(among).get_indexer(_spelling(distinct)), -1)[codes]


def _alike(labels: pd.Index, classes: pd.Index) -> tuple[str, str] | None:
    """A label and a class that are probably one word typed in two ways."""

    def plain(label: object) -> str:
        return unicodedata.normalize("NFKC", str(label)).casefold().strip().removesuffix(".")

    spellings = {plain(name): str(name) for name in classes}
    pairs = ((str(label), spellings.get(plain(label), str(label))) for label in labels)
    return next((pair for pair in pairs if pair[0] != pair[1]), None)


def _check_sizes(n_items: int, n_sources: int, classes: pd.Index, name: str) -> None:
    if len(classes) < 2:
        raise InputError(
            f"{name}: the reports hold fewer than two labels ({_some(classes) or 'none'}); "
            "list the possible labels under `classes`"
        )
    remedy = f"{name} has {len(classes):,} distinct labels: check the report column, or divide the table"
    check_size(n_sources * len(classes) ** 2, MAX_CONFUSION_ENTRIES, "sources × classes²", remedy)
    check_size(n_items * len(classes), MAX_POSTERIOR_ENTRIES, "items × classes", remedy)


def _require(table: pd.DataFrame, columns: Sequence[str], name: str) -> None:
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"{name} must be a pandas DataFrame, not {type(table).__name__}")
    if missing := [column for column in columns if column not in table]:
        raise InputError(f"{name} has no column {missing[0]!r}; it has {_some(table.columns)}")


def _refuse(table: pd.DataFrame, faulty: NDArray[np.bool_], name: str, why: str) -> None:
    if faulty.any():
        row = faulty.argmax()
        values = ", ".join(f"{column} {str(value)!r}" for column, value in table.iloc[row].items())
        raise InputError(f"{name}, row {table.index[row]} ({values}): {why}")


def _some(values: pd.Index | pd.Series) -> str:
    distinct = values.unique()
    return ", ".join(repr(str(value)) for value in distinct[:6]) + (", ..." if len(distinct) > 6 else "")
