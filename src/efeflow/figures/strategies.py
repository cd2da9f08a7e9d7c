"""Panels that the sensor, action and mismatch figures share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from efeflow.figures.style import GREY, label_panels, new_figure, series

AXIS_LABELS = {
    "accuracy": "accuracy (%)",
    "brier": "Brier loss",
    "log_loss": "log loss (nats)",
    "observations": "observations per trial",
    "inspections": "inspections per trial",
}
TITLES = {"accuracy": "Higher is better", "brier": "Lower is better", "log_loss": "Lower is better"}
_MOST_SEEDS_SHOWN = 300


def spoken(name: str) -> str:
    """A strategy's name in a figure."""
    return name.replace("_", " ").replace("efe", "EFE")


def in_units(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    """The rows of one metric, in the units of its axis label. An infinite loss cannot be drawn."""
    rows = table[table["metric"] == metric]
    values = rows.filter(["value", "mean", "ci_low", "ci_high"]).replace([np.inf, -np.inf], np.nan)
    return rows.assign(**values * (100 if metric == "accuracy" else 1))


def error_bars(rows: pd.DataFrame) -> np.ndarray:
    """The intervals of summary rows, as distances below and above the means."""
    return np.maximum([rows["mean"] - rows["ci_low"], rows["ci_high"] - rows["mean"]], 0)


def draw_diagonal(axes: Axes, x: str, y: str) -> None:
    """The frame of a reliability diagram."""
    axes.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=0.8, zorder=0)
    axes.set(xlabel=x, ylabel=y, xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))


def draw_seed_means(
    replicates: pd.DataFrame, summary: pd.DataFrame, metrics: Sequence[str], exact: pd.DataFrame | None = None
) -> Figure:
    """For each of four metrics: the seeds' means, their mean with its interval, and any exact expectation."""
    names = list(summary["strategy"].unique())
    figure, grid = new_figure(2, 2, height=5.2, sharex=True)
    for axes, metric in zip(grid.flat, metrics, strict=True):
        seeds, means = in_units(replicates, metric), in_units(summary, metric).set_index("strategy")
        for x, name in enumerate(names):
            style = series(x) | {"linestyle": "none"}
            values = seeds.loc[seeds["strategy"] == name, "value"].head(_MOST_SEEDS_SHOWN)
            spread = np.linspace(-0.38, -0.14, len(values))
            axes.plot(x + spread, values, markersize=2.2, alpha=0.5, markeredgewidth=0, **style)
            row = means.loc[[name]]
            axes.errorbar(x, row["mean"], error_bars(row), ecolor="black", barsabove=True, capsize=4, **style)
        if exact is not None:
            expected = in_units(exact, metric).set_index("strategy").loc[names, "value"]
            style = {"color": "black", "markerfacecolor": "none", "label": "exact expectation"}
            axes.plot(np.arange(len(names)) + 0.16, expected, "D", **style)
        tilt = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if len(names) > 4 else {}
        axes.set_xticks(range(len(names)), map(spoken, names), **tilt)
        axes.set_ylabel(AXIS_LABELS[metric])
        axes.set_title(TITLES.get(metric, "Sensing used"))
        axes.grid(axis="y")
    if exact is not None:
        grid[0, 0].legend(loc="lower left")
    label_panels(grid)
    return figure
