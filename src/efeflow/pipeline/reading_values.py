"""Turn a column of cells into ids, texts or numbers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from efeflow.errors import InputError

_MISSING_NUMBER = ["na", "n/a", "#n/a", "nan", "null", "none"]
_DECIMAL_POINT = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[, ']\d{3})+)(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"
_DECIMAL_COMMA = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[. ']\d{3})+)(?:,\d*)?|,\d+)(?:[eE][+-]?\d+)?"


@dataclass(frozen=True)
class Column:
    """A column's cells, and what is needed to say where a bad one is."""

    name: str
    values: pa.ChunkedArray
    lines: np.ndarray
    unit: str
    separator: str

    def refuse(self, bad: ArrayLike, problem: str) -> None:
        """Raise an InputError about the first of the ``bad`` rows, if there is one."""
        rows = np.flatnonzero(bad)
        if not len(rows):
            return
        value = self.values[int(rows[0])].as_py()
        shown = "the cell is empty" if value is None else f"found {str(value)[:60]!r}"
        others = f" ({len(rows):,} rows in all)" if len(rows) > 1 else ""
        where = f"{self.unit} {self.lines[rows[0]]}, column {self.name!r}"
        raise InputError(f"{where}: {shown}{others}; {problem}")

    def strings(self) -> pd.Series:
        """The cells as pandas strings."""
        return pd.Series(self.values.cast(pa.large_string()), dtype=pd.StringDtype("pyarrow", np.nan))


def to_texts(column: Column) -> pd.Series:
    """Strings in which characters that look the same are the same: composed accents, ordinary spaces."""
    texts = column.strings()
    foreign = ~pc.string_is_ascii(pa.array(texts)).fill_null(True).to_numpy(zero_copy_only=False)
    if foreign.any():
        codes, distinct = texts[foreign].factorize()
        texts[foreign] = distinct.str.normalize("NFC").str.replace("\xa0", " ").array.take(codes)
    return texts


def to_ids(column: Column) -> pd.Series:
    """Labels as they were written, except that a column of plain numbers spells 7.0 as 7.

    A whole number gains ".0" whenever pandas meets a missing value in its column, and must still match the
    7 in another file.
    """
    if pa.types.is_floating(column.values.type):
        codes, distinct = pd.factorize(column.values.to_numpy())
        spelt = pd.Series([np.format_float_positional(value, trim="-") for value in distinct], dtype="str")
        return pd.Series(spelt.array.take(codes, allow_fill=True))
    ids = to_texts(column)
    if ids.str.endswith(".0").any() and ids.dropna().str.fullmatch(r"-?(?:0|[1-9]\d*)(?:\.\d+)?").all():
        return ids.str.removesuffix(".0")
    return ids


def to_numbers(column: Column) -> pd.Series:
    """Finite float64 numbers, with NaN for blank cells and for words such as NA."""
    if pa.types.is_integer(column.values.type) or pa.types.is_floating(column.values.type):
        numbers = column.values.cast(pa.float64(), safe=False).to_numpy()
    else:
        numbers = _parse_numbers(column)
    column.refuse(np.isinf(numbers), "numbers must be finite")
    return pd.Series(numbers)


def measurements(column: Column) -> pd.Series:
    """The cells of a column of numbers or times, in ASCII forms, and missing where they say NA."""
    texts = column.strings()
    if not pc.all(pc.string_is_ascii(pa.array(texts))).as_py():
        texts = texts.str.normalize("NFKC").str.replace("−", "-").str.replace("’", "'")
    return texts.mask(texts.str.lower().isin(_MISSING_NUMBER))


def is_number(text: pd.Series) -> pd.Series:
    """Whether each string is a number, with either decimal mark."""
    return text.str.fullmatch(f"(?:{_DECIMAL_POINT}|{_DECIMAL_COMMA})")


def _parse_numbers(column: Column) -> np.ndarray:
    """Read the whole column with one decimal mark, the one that all its values fit."""
    texts = measurements(column)
    blank = texts.isna()
    point, comma = (blank | texts.str.fullmatch(pattern) for pattern in (_DECIMAL_POINT, _DECIMAL_COMMA))
    column.refuse(~(point | comma), "that is not a number")
    decimal_comma = not point.all()
    if decimal_comma and not comma.all():
        column.refuse(~max(point, comma, key=np.sum), "other rows use the other decimal mark; use one only")
    if point.all() and comma.all():
        # Only values such as 1.234 or 1,234 are left. A semicolon file suggests a decimal comma and any
        # other a decimal point; the opposite mark could be either a decimal or a thousands mark.
        decimal_comma = column.separator == ";"
        column.refuse(
            texts.str.contains("." if decimal_comma else ",", regex=False),
            "that is ambiguous, as the mark could set off decimals or thousands. Write the numbers without "
            "thousands marks, with a decimal point in a comma-separated file",
        )
    for mark in ("." if decimal_comma else ",", " ", "'"):
        if texts.str.contains(mark, regex=False).any():
            texts = texts.str.replace(mark, "")
    if decimal_comma:
        texts = texts.str.replace(",", ".")
    return pa.array(texts).cast(pa.float64()).to_numpy(zero_copy_only=False)
