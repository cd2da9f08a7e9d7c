"""The one style of every figure: journal sizes, a colour-blind-safe palette, reproducible files."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

# Okabe and Ito's palette, less its pale yellow, then three of Paul Tol's muted colours.
COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#222222",
    "#882255",
    "#999933",
    "#332288",
)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">", "h", "*")
LINESTYLES = ("-", "--", "-.", ":")
GREY = "#777777"
PAGE_WIDTH = 7.2  # inches: two journal columns

mpl.rcParams.update(
    {
        "font.size": 8.5,
        "axes.titlesize": 9,
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
        "grid.color": "#e6e6e6",
        "legend.frameon": False,
        "legend.fontsize": 8,
        "lines.linewidth": 1.4,
        "lines.markersize": 4.5,
        "errorbar.capsize": 2,
        "image.cmap": "viridis",
        "savefig.dpi": 300,
        "pdf.fonttype": 42,  # journals ask for embedded TrueType
    }
)
logging.getLogger("fontTools").setLevel(logging.ERROR)


def new_figure(
    rows: int = 1, columns: int = 1, width: float = PAGE_WIDTH, height: float | None = None, **subplots: Any
) -> tuple[Figure, Any]:
    """A figure and its axes, as `pyplot.subplots` returns them. Sizes are in inches."""
    figure = Figure(figsize=(width, height or 2.7 * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, **subplots)


def series(index: int) -> dict[str, Any]:
    """Colour, marker and line style of the index-th series, which also differs from others in grey."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
        "linestyle": LINESTYLES[index % len(LINESTYLES)],
    }


def label_panels(axes: Any) -> None:
    """Put (a), (b), ... in front of the panels' titles."""
    for letter, panel in zip(ascii_lowercase, np.ravel(axes), strict=False):
        panel.set_title(f"({letter}) {panel.get_title(loc='left')}".rstrip())


def plain(text: object) -> str:
    """A user's text, which matplotlib must neither typeset as mathematics nor hide from a legend."""
    escaped = str(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def save_figures(figures: Mapping[str, Figure], paths: Iterable[Path]) -> None:
    """Save to each path the figure that has its stem. The same data give the same bytes."""
    for path in paths:
        figure = figures[path.stem]
        if path.suffix == ".pdf":
            figure.savefig(path, metadata={"CreationDate": None})
        else:
            figure.savefig(path, pil_kwargs={"compress_level": 3})
        figure.set_layout_engine("none")  # the second format reuses the layout, which is the slow part
