"""Find the wanted columns in a table file and return their cells, with the line of each row."""

import csv
import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from efeflow.errors import InputError

MAX_BYTES = 2 * 2**30
MAX_ROWS = 50_000_000
MAX_CELL_CHARACTERS = 1_000_000
HEADER_SEARCH_LINES = 50
_SEPARATORS = ",;\t|"
# Few enough rows are alive at once that Python's garbage collector stays idle and the cache stays warm.
_BATCH_ROWS = 512
_BATCHES_PER_CHUNK = 128


class Cells(NamedTuple):
    """The cells of each column that was found, under our names. Blank cells are null."""

    columns: dict[str, pa.ChunkedArray]
    lines: np.ndarray
    unit: str = "line"
    separator: str = ""


@dataclass(frozen=True)
class Header:
    """The columns to look for: the file's spelling of each of our names, and which must be there."""

    spellings: dict[str, str]
    required: list[str]
    naming: str  # how a user gives their own name for the column {name}

    def matches(self, names: Iterable[str]) -> int:
        """How many of the wanted columns are among ``names``."""
        return len({_fold(name) for name in names} & {_fold(name) for name in self.spellings.values()})

    def positions(self, names: Sequence[str]) -> dict[str, int]:
        """Where each wanted column is among ``names``, whatever its case and surrounding spaces."""
        found = {}
        for ours, theirs in self.spellings.items():
            exact = [at for at, name in enumerate(names) if name.strip() == theirs]
            hits = exact or [at for at, name in enumerate(names) if _fold(name) == _fold(theirs)]
            if len(hits) > 1:
                raise InputError(f"columns {hits[0] + 1} and {hits[1] + 1} are both called {theirs!r}")
            if hits:
                found[ours] = hits[0]
        return found

    def require(self, found: Iterable[str], names: Iterable[str]) -> None:
        """Refuse a table that lacks a required column."""
        if missing := [name for name in self.required if name not in found]:
            present = ", ".join(repr(name[:40]) for name in islice(names, 20))
            raise InputError(
                f"no column called {' or '.join(repr(self.spellings[name]) for name in missing)} "
                f"(found {present or 'none'}). Rename it in the file, or name yours "
                f"{self.naming.format(name=missing[0])}"
            )


def read_cells(path: Path, header: Header) -> Cells:
    """The wanted columns of a file, whose suffix gives its format, without its empty rows."""
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError("there is no such file")
    _check_size(size=path.stat().st_size)
    try:
        if suffix in (".parquet", ".pq"):
            return _without_blanks(_parquet_cells(path, header))
        if suffix not in _TEXT_READERS:
            raise InputError("save the table as .csv, .tsv, .parquet or .jsonl")
        with path.open(encoding="utf-8-sig") as stream:
            return _without_blanks(_TEXT_READERS[suffix](stream, header))
    except UnicodeError:
        raise InputError("the file is not UTF-8 text; save it as UTF-8 ('CSV UTF-8' in Excel)") from None
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"the file cannot be read: {error}") from None


def _fold(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def _check_size(size: int = 0, rows: int = 0) -> None:
    if size > MAX_BYTES:
        raise InputError(f"the table holds {size / 2**30:.1f} GiB; the limit is {MAX_BYTES // 2**30} GiB")
    if rows > MAX_ROWS:
        raise InputError(f"the table has more than the limit of {MAX_ROWS:,} rows")


def _without_blanks(cells: Cells) -> Cells:
    """Trim the cells, make the blank ones null, and drop the rows that are blank throughout."""
    columns = {}
    for name, values in cells.columns.items():
        if pa.types.is_large_string(values.type):
            values = pc.utf8_trim_whitespace(pc.utf8_rtrim(values, "\0"))  # fixed-width exports pad with NUL
            values = pc.if_else(pc.equal(values, ""), None, values)
        elif pa.types.is_floating(values.type):
            values = pc.if_else(pc.is_nan(values), None, values)
        columns[name] = values
    if not all(values.null_count for values in columns.values()):
        return cells._replace(columns=columns)
    filled = reduce(pc.or_, (values.is_valid() for values in columns.values()))
    columns = {name: values.filter(filled) for name, values in columns.items()}
    return cells._replace(columns=columns, lines=cells.lines[filled.to_numpy()])


def _parquet_cells(path: Path, header: Header) -> Cells:
    with pq.ParquetFile(path) as file:
        names, metadata = file.schema_arrow.names, file.metadata
        groups = (metadata.row_group(index) for index in range(metadata.num_row_groups))
        _check_size(sum(group.total_byte_size for group in groups), metadata.num_rows)
        positions = header.positions(names)
        header.require(positions, names)
        table = file.read([names[at] for at in set(positions.values())])
    columns = {ours: _plain(table[names[at]], names[at]) for ours, at in positions.items()}
    return Cells(columns, np.arange(1, table.num_rows + 1), unit="row")


def _plain(values: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    """A Parquet column as numbers, timestamps or text."""
    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    kind = values.type
    if pa.types.is_nested(kind) or pa.types.is_duration(kind):
        raise InputError(f"column {name!r} holds {kind}; it needs single numbers, dates or text")
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_timestamp(kind):
        return values
    if pa.types.is_boolean(kind):
        values = pc.if_else(values, "True", "False")
    return values.cast(pa.large_string())


def _gather(rows: Iterator[list[Any]], positions: dict[str, int]) -> Cells:
    """Columns of text from rows of equal length that end with their line number."""
    chunks: dict[str, list[pa.Array]] = {name: [] for name in positions}
    lines, count = [np.empty(0, np.int64)], 0
    while True:
        pending: dict[int, list[Any]] = {at: [] for at in (*positions.values(), -1)}
        for _ in range(_BATCHES_PER_CHUNK):
            batch = list(islice(rows, _BATCH_ROWS))
            for at, values in pending.items():
                values += [row[at] for row in batch]
        if not pending[-1]:
            columns = {name: pa.chunked_array(parts, pa.large_string()) for name, parts in chunks.items()}
            return Cells(columns, np.concatenate(lines))
        count += len(pending[-1])
        _check_size(rows=count)
        lines.append(np.array(pending[-1]))
        for name, at in positions.items():
            chunks[name].append(pa.array(pending[at], pa.large_string()))


def _delimited_cells(stream: TextIO, header: Header) -> Cells:
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    try:
        separator, skipped, names = _find_header(stream, header)
    except csv.Error as error:
        raise InputError(f"this is not a table ({error})") from None
    positions = header.positions(names)
    header.require(positions, names)
    stream.seek(0)
    rows = _delimited_rows(islice(stream, skipped, None), separator, names, skipped)
    return _gather(rows, positions)._replace(separator=separator)


def _find_header(stream: TextIO, header: Header) -> tuple[str, int, list[str]]:
    """The separator, line number and names of the first line that holds most of the wanted columns."""
    candidates = [
        (separator, number, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        for number, line in enumerate(islice(stream, HEADER_SEARCH_LINES), start=1)
        if line.strip()
        for separator in _SEPARATORS
    ]
    if not candidates:
        raise InputError("the file is empty")
    most = max(header.matches(names) for _, _, names in candidates)
    if not most:  # the error shows the likeliest header: the first line of the commonest shape
        shapes = Counter((separator, len(names)) for separator, _, names in candidates if len(names) > 1)
        return max(candidates, key=lambda candidate: shapes[candidate[0], len(candidate[2])])
    return next(candidate for candidate in candidates if header.matches(candidate[2]) == most)


def _delimited_rows(lines: Iterable[str], separator: str, names: list[str], skipped: int) -> Iterator[list]:
    """The data rows, each with its first line's number appended. Repeats of the header are dropped."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    width = len(names)
    named = max(at for at, name in enumerate(names, start=1) if name.strip())
    line = skipped + 1
    rows: Iterator[list[Any]] = reader
    try:
        for row in rows:
            if len(row) == width or (len(row) >= named and not "".join(row[width:]).strip()):
                if row != names:
                    row.append(line)
                    yield row
            elif "".join(row).strip():
                raise InputError(
                    f"line {line} has {len(row)} cells where the header has {width}: "
                    f"{separator.join(row)[:80]!r}. A value that holds {separator!r} needs double quotes"
                )
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"line {line}: a double quote is out of place or never closed, or a cell has more than "
            f"{MAX_CELL_CHARACTERS:,} characters ({error})"
        ) from None


def _json_cells(stream: TextIO, header: Header) -> Cells:
    layouts: dict[tuple[str, ...], list[str | None]] = {}
    every = {name: at for at, name in enumerate(header.spellings)}
    cells = _gather(_json_rows(stream, header, layouts), every)
    if not layouts:
        raise InputError("the file is empty")
    found = [name for name, at in every.items() if any(keys[at] for keys in layouts.values())]
    header.require(found, next(iter(layouts)))
    return cells._replace(columns={name: cells.columns[name] for name in found})


def _json_rows(stream: TextIO, header: Header, layouts: dict[tuple[str, ...], list]) -> Iterator[list]:
    """The wanted values of each record as text, and its line. ``layouts`` collects the keys in use."""
    # Numbers stay as they were written, so that they mean what the same characters mean in a CSV.
    decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).raw_decode
    for number, line in enumerate(stream, start=1):
        if not (text := line.strip()):
            continue
        try:
            record, end = decode(text)
        except (ValueError, RecursionError):
            record, end = None, 0
        if end != len(text) or type(record) is not dict:
            raise InputError(
                f"line {number} is not one whole JSON object, as JSON Lines needs: {text[:80]!r}"
            )
        names = tuple(record)
        if (keys := layouts.get(names)) is None:
            at = header.positions(names)
            keys = layouts[names] = [names[at[name]] if name in at else None for name in header.spellings]
        row: list[Any] = []
        for key in keys:
            value = record.get(key)
            row.append(value if type(value) is str or value is None else _json_text(value, key, number))
        row.append(number)
        yield row


def _json_text(value: Any, key: str, line: int) -> str:
    if not isinstance(value, bool):
        raise InputError(f"line {line}, column {key!r}: a list or object is here; it needs a single value")
    return str(value)


_TEXT_READERS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt"), _delimited_cells),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), _json_cells),
}
