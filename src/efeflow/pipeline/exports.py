"""Tables for other programs: CSV that is safe to open in a spreadsheet, and LaTeX."""

from pathlib import Path

import pandas as pd

# A spreadsheet runs a cell that starts like this as a formula, unless the cell is simply a number.
_FORMULA = r"^(?![+-]?\d+\.?\d*(?:[eE][+-]?\d+)?$)(?=\s*[=+\-@]|[\t\r])"
_LATEX = str.maketrans({"−": "$-$", "<": "$<$", ">": "$>$", "[": "{[}", "]": "{]}", "*": "{*}"})


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write CSV in which text stays text: an apostrophe goes in front of what would run as a formula."""
    safe = frame.astype(object).replace(_FORMULA, "'", regex=True)
    header = pd.Series(frame.columns, dtype=object).replace(_FORMULA, "'", regex=True)
    safe.to_csv(
        path, index=False, header=list(header), encoding="utf-8-sig"
    )  # the mark tells Excel it is UTF-8


def write_latex(frame: pd.DataFrame, path: Path) -> None:
    """Write a booktabs `tabular`, to be brought into a paper with \\input."""
    style = frame.style.hide(axis="index").format(escape="latex", na_rep="")
    text = style.format_index(escape="latex", axis="columns").to_latex(hrules=True)
    path.write_text(text.translate(_LATEX), encoding="utf-8")
