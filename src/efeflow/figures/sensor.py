"""Figures 4, 8, 9 and 10 of the meta-pragmatic paper."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from efeflow.figures.strategies import AXIS_LABELS, draw_diagonal, error_bars, in_units, spoken
from efeflow.figures.style import COLOURS, GREY, label_panels, new_figure, series

_SAME_SENSORS = ("fixed", "metadata", "learned", "misleading")
_PAD = {"facecolor": "white", "edgecolor": "none", "pad": 0}  # keeps the zero line out of the numbers


def draw_resources(summary: pd.DataFrame, calibration: pd.DataFrame) -> Figure:
    """Figure 4: accuracy beside the observations that it cost, and the reliability diagrams."""
    names = list(summary["strategy"].unique())
    figure, grid = new_figure(2, 2, height=6.2, height_ratios=[1, 1.35])
    for axes, metric, digits in zip(grid[0], ("accuracy", "observations"), (1, 2), strict=True):
        means = in_units(summary, metric).set_index("strategy")
        for y, name in enumerate(names):
            row = means.loc[[name]]
            axes.errorbar(row["mean"], y, xerr=error_bars(row), ecolor="black", capsize=4, **series(y))
            mean, edge = row["mean"].item(), row[["mean", "ci_high"]].max(axis=None)
            axes.annotate(f"{mean:.{digits}f}", (edge, y), (6, 0), textcoords="offset points", va="center")
        axes.axhspan(names.index("learned") - 0.5, names.index("learned") + 0.5, color="#eeeeee", zorder=0)
        axes.set_yticks(range(len(names)), map(spoken, names))
        axes.set(xlabel=AXIS_LABELS[metric], ylim=(len(names) - 0.5, -0.5), xmargin=0.2)
    grid[0, 0].set_title("Prediction")
    grid[0, 1].set_title("Sensing (shaded: also trained on labels)")

    resolutions = np.unique(calibration["bins"])
    bins = resolutions[len(resolutions) // 2]
    cells = calibration[calibration["bins"] == bins]
    for index, name in enumerate(names):
        axes, style = grid[1, int(name not in _SAME_SENSORS)], series(index)
        own = cells[cells["strategy"] == name]
        axes.plot(own["forecast"], own["frequency"], linewidth=1, markersize=2.5, label=spoken(name), **style)
        area = 200 * own["size"] / own["size"].sum()
        axes.scatter(
            own["forecast"], own["frequency"], area, style["color"], marker=style["marker"], alpha=0.7
        )
    for axes, title in zip(grid[1], ("The initial sensors", "Other budgets"), strict=True):
        draw_diagonal(axes, f"mean forecast of state 1 ({bins} bins)", "frequency of state 1")
        axes.set_title(title)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2)
    label_panels(grid)
    return figure


def draw_decomposition(curve: pd.DataFrame) -> Figure:
    """Figure 8: the terms of one step's expected free energy, against the sensor's reliability."""
    figure, panels = new_figure(1, 2, sharex=True)
    curve = curve.assign(both=curve["information_gain"] + curve["ambiguity"])
    terms = (
        {
            "information_gain": ("information gain", 0),
            "ambiguity": ("ambiguity", 1),
            "both": ("their sum", 6),
        },
        {"risk": ("risk", 2), "ambiguity": ("ambiguity", 1), "efe": ("expected free energy", 3)},
    )
    titles = ("Information and ambiguity", "Risk and ambiguity")
    for axes, title, lines in zip(panels, titles, terms, strict=True):
        for column, (label, index) in lines.items():
            axes.plot(curve["reliability"], curve[column], label=label, **series(index) | {"marker": ""})
        axes.set(xlabel="sensor reliability", ylabel="nats per policy step")
        axes.set_title(title)
    panels[0].legend(loc="center left")
    panels[1].legend(loc="lower left")
    label_panels(panels)
    return figure


def draw_contrasts(contrasts: pd.DataFrame) -> Figure:
    """Figure 9: the exploratory paired differences."""
    figure, panels = new_figure(1, 3, height=2.9, sharey=True)
    units = {"accuracy": "accuracy (points)", "brier": "Brier loss", "log_loss": "log loss (nats)"}
    for axes, (metric, unit) in zip(panels, units.items(), strict=True):
        rows = in_units(contrasts[contrasts["family"] == "exploratory"], metric)
        y = np.arange(len(rows))
        axes.axvline(0, color=GREY, linestyle="--", linewidth=0.8)
        axes.errorbar(rows["mean"], y, xerr=error_bars(rows), fmt="o", ecolor="black", barsabove=True)
        digits = 1 if metric == "accuracy" else 3
        for row, mean in enumerate(rows["mean"]):
            text = f"{mean:+.{digits}f}".replace("-", "−")
            axes.annotate(
                text, (mean, row), (0, 5), textcoords="offset points", ha="center", size=7, bbox=_PAD
            )
        axes.set_yticks(y, map(spoken, rows["strategy"] + " − " + rows["baseline"]))
        axes.set(xlabel=f"difference in {unit}", ylim=(len(rows) - 0.5, -0.8), xmargin=0.17)
        axes.set_title("Above 0 is better" if metric == "accuracy" else "Below 0 is better")
        axes.grid(axis="y")
    label_panels(panels)
    return figure


def draw_thresholds(sweep: pd.DataFrame, threshold: float) -> Figure:
    """Figure 10: accuracy and observations against the stopping threshold."""
    figure, panels = new_figure(1, 2)
    for axes, (metric, title) in zip(
        panels, {"accuracy": "Prediction", "observations": "Sensing"}.items(), strict=True
    ):
        rows = in_units(sweep, metric).sort_values("threshold")
        axes.axvline(
            threshold, color=GREY, linestyle="--", linewidth=0.8, label=f"main design: {threshold:g}"
        )
        axes.errorbar(
            rows["threshold"], rows["mean"], error_bars(rows), fmt="o-", color=COLOURS[2], ecolor="black"
        )
        axes.set(xlabel="posterior at which sensing stops", ylabel=AXIS_LABELS[metric])
        axes.set_title(title)
    panels[0].legend(loc="upper left")
    label_panels(panels)
    return figure
