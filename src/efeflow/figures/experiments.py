"""An experiment's figures over agents and conditions."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from efeflow.figures.strategies import error_bars, in_units
from efeflow.figures.style import GREY, label_panels, new_figure, plain, series

LABELS = {
    "utility": "utility (nats per step)",
    "accuracy": "state accuracy (%)",
    "surprise": "surprise (nats per step)",
    "information_gain": "information gain (nats)",
    "brier": "Brier loss of state beliefs",
    "log_loss": "log loss of state beliefs (nats)",
}
MAX_SWEEP_ROWS = 6


def name_condition(figure: Figure, condition: Mapping[str, Any]) -> None:
    """Say above a figure which condition it shows."""
    figure.suptitle(_spelt(condition), size=8, color=GREY)


def agent_legend(figure: Figure, axes: Axes) -> None:
    """One legend for the whole figure, from the lines of one panel."""
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(
        handles, labels, loc="outside lower center", ncols=max(1, 115 // (max(map(len, labels)) + 7))
    )


def informative(table: pd.DataFrame, metrics: Sequence[str], most: int) -> list[str]:
    """The first of a summary's ``metrics`` that are finite and differ between its rows; at least one."""
    infinite = set(table.loc[np.isinf(table["mean"]), "metric"])
    means = {m: in_units(table, m)["mean"].dropna().round(9) for m in metrics if m not in infinite}
    varied = [metric for metric, values in means.items() if values.nunique() > 1]
    return (varied or [metric for metric, values in means.items() if len(values)])[:most]


def draw_comparison(summary: pd.DataFrame) -> Figure:
    """Each agent's mean and interval, for up to four metrics."""
    agents, metrics = list(summary["strategy"].unique()), informative(summary, list(LABELS), 4)
    rows = ceil(len(metrics) / 2)
    height = rows * (0.85 + 0.22 * min(len(agents), 30))
    figure, grid = new_figure(rows, min(len(metrics), 2), height=height + 0.2, sharey=True, squeeze=False)
    for axes, metric in zip(grid.flat, metrics, strict=False):
        means = in_units(summary, metric).set_index("strategy").reindex(agents)
        for y, agent in enumerate(agents):
            row = means.loc[[agent]]
            axes.errorbar(row["mean"], y, xerr=error_bars(row), **series(y) | {"linestyle": "none"})
        axes.set_yticks(range(len(agents)), map(plain, agents))
        axes.set(xlabel=LABELS[metric], ylim=(len(agents) - 0.5, -0.5))
        axes.locator_params(axis="x", nbins=5)  # close agents have long tick labels
        axes.grid(axis="x")
    for axes in grid.flat[len(metrics) :]:
        axes.remove()
    label_panels(figure.axes)
    return figure


def draw_sweep(summary: pd.DataFrame, swept: Sequence[str], metric: str | None) -> Figure:
    """Up to three metrics against the setting with most values, with a row for each value of the others."""
    across = max(swept, key=lambda key: summary[key].nunique())
    others = [key for key in swept if key != across]
    groups = list(summary.groupby(others, sort=False)) if others else [((), summary)]
    shown = groups[:MAX_SWEEP_ROWS]
    metrics = informative(summary, list(dict.fromkeys([metric or "utility", *LABELS])), 3)
    values = sorted(summary[across].unique())
    figure, grid = new_figure(
        len(shown), len(metrics), height=2.1 * len(shown) + 0.6, sharey="col", squeeze=False
    )
    for panels, (key, rows) in zip(grid, shown, strict=True):
        for axes, name in zip(panels, metrics, strict=True):
            x = _sweep_axis(axes, values)
            for index, (agent, own) in enumerate(rows.groupby("strategy", sort=False)):
                means = in_units(own, name).set_index(across).reindex(values)
                axes.errorbar(x, means["mean"], error_bars(means), label=plain(agent), **series(index))
            axes.set(xlabel=across.replace("_", " "), ylabel=LABELS[name])
            axes.grid(axis="y")
        panels[0].set_title(_spelt(dict(zip(others, key, strict=True))), size=8)
        panels[0].title.set_in_layout(False)
    if len(shown) < len(groups):
        figure.suptitle(
            f"The first {len(shown)} of {len(groups)} rows; the summary has all.", size=8, color=GREY
        )
    agent_legend(figure, grid[0, 0])
    return figure


def draw_alarms(alarms: pd.DataFrame, length: int, alpha: float) -> Figure:
    """The share of runs that have raised an alarm by each step, in the actual and the matched world."""
    titles = {"actual": "In the experiment's world", "matched": "Where the agent's model is right"}
    figure, panels = new_figure(1, 2, height=2.9, sharey=True)
    times = np.unique(np.linspace(0, length, 400).round())
    for axes, (world, title) in zip(panels, titles.items(), strict=True):
        for index, (agent, rows) in enumerate(
            alarms[alarms["world"] == world].groupby("strategy", sort=False)
        ):
            share = np.searchsorted(np.sort(rows["alarm_at"]), times, side="right") / len(rows)
            axes.step(times, 100 * share, where="post", label=plain(agent), **series(index) | {"marker": ""})
        axes.axhline(100 * alpha, color=GREY, linewidth=0.8, label=f"level {100 * alpha:g}%")
        axes.set(xlabel="observations seen", ylim=(-3, 103))
        axes.set_title(title)
    panels[0].set_ylabel("runs with an alarm (%)")
    label_panels(panels)
    agent_legend(figure, panels[0])
    return figure


def _sweep_axis(axes: Axes, values: list[Any]) -> Sequence[Any]:
    """Set up the x axis, logarithmic if the swept values span a wide range, and say where each one is."""
    if isinstance(values[0], str | bool | np.bool_):
        axes.set_xticks(range(len(values)), map(str, values))
        axes.margins(x=0.2)
        return range(len(values))
    if values[0] > 0 and values[-1] >= 16 * values[0]:
        axes.set_xscale("log")
    if len(values) <= 6:
        axes.set_xticks(values, [f"{value:g}" for value in values])
        axes.minorticks_off()
    return values


def _spelt(condition: Mapping[str, Any]) -> str:
    return ", ".join(f"{key.replace('_', ' ')} {x}".removesuffix(".0") for key, x in condition.items())
