"""Figures 6 and 11 of the meta-pragmatic paper."""

import numpy as np
import pandas as pd
from matplotlib.colors import CenteredNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from efeflow.figures.strategies import AXIS_LABELS, TITLES, draw_diagonal, in_units, spoken
from efeflow.figures.style import GREY, label_panels, new_figure, series


def draw_mismatch(replicates: pd.DataFrame, cells: pd.DataFrame, assumed: float) -> Figure:
    """Figure 6: exact scores against the world's reliability, and the calibration of inspections."""
    figure, grid = new_figure(2, 2, height=5.2)
    for axes, (metric, title) in zip(grid.flat, TITLES.items(), strict=False):
        for index, (name, rows) in enumerate(in_units(replicates, metric).groupby("strategy", sort=False)):
            axes.plot(rows["reliability"], rows["value"], label=spoken(name), markersize=2.5, **series(index))
        axes.axvline(assumed, color=GREY, linestyle=":", linewidth=1, label="the agent's assumption")
        axes.set(xlabel="the world's reliability", ylabel=AXIS_LABELS[metric])
        axes.set_title(title)
    grid[0, 0].legend(loc="upper left")

    axes, inspections = grid[1, 1], cells[cells["action"] == "inspect"]
    worlds = np.unique(inspections["reliability"])
    for index, world in enumerate(np.unique(worlds[[0, np.abs(worlds - assumed).argmin(), -1]])):
        rows = inspections[inspections["reliability"] == world]
        axes.plot(rows["forecast"], rows["frequency"], label=f"reliability {world:g}", **series(index + 3))
    draw_diagonal(axes, "the agent's forecast of context 1", "the world's frequency of context 1")
    axes.set_title("Calibration after inspecting")
    axes.legend(loc="upper left")
    label_panels(grid)
    return figure


def draw_surface(cells: pd.DataFrame, reliability: float, preference: float) -> Figure:
    """Figure 11: the gap in expected free energy and the probability of inspecting, over the grid."""
    grid = cells.assign(gap=cells["efe_inspect"] - cells["efe_blind"]).pivot(
        index="preference", columns="reliability", values=["gap", "inspect_probability"]
    )
    gap = grid["gap"]
    layers = (
        ("gap", "Below 0 favours inspecting", "G(inspect) − G(blind) (nats)", "RdBu_r", CenteredNorm()),
        (
            "inspect_probability",
            "The policy posterior",
            "probability of inspecting",
            "viridis",
            Normalize(0, 1),
        ),
    )
    figure, panels = new_figure(1, 2, height=3, sharey=True)
    outline = [withStroke(linewidth=3, foreground="black")]
    for axes, (column, title, label, colours, norm) in zip(panels, layers, strict=True):
        mesh = axes.pcolormesh(gap.columns, gap.index, grid[column], cmap=colours, norm=norm, rasterized=True)
        figure.colorbar(mesh, ax=axes, label=label)
        if min(gap.shape) > 1 and gap.min(axis=None) < 0 < gap.max(axis=None):
            axes.contour(gap.columns, gap.index, gap, [0], colors="white").set_path_effects(outline)
        axes.plot(reliability, preference, "X", color="white", markeredgecolor="black", markersize=8)
        axes.set_xlabel("reliability of an inspection")
        axes.set_title(title)
    panels[0].set_ylabel("log-preference for the blind outcome")
    label_panels(panels)
    return figure
