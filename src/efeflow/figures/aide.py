"""AIDE's comparison, its sweeps, and the calibration of its outlook."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from efeflow.aide.labels import METRIC_LABELS, STRATEGY_LABELS
from efeflow.aide.trend import DIRECTIONS
from efeflow.figures.style import COLOURS, GREY, label_panels, new_figure, series
from efeflow.stats.calibration import calibration_bins


def _errors(rows: pd.DataFrame) -> np.ndarray:
    return np.array([rows["mean"] - rows["ci_low"], rows["ci_high"] - rows["mean"]]).clip(min=0)


def say_why_empty(axes: Axes, reason: str) -> None:
    """A panel that this corpus cannot fill."""
    axes.text(0.5, 0.5, reason, ha="center", va="center", color=GREY, transform=axes.transAxes)
    axes.set_axis_off()


def comparison(summary: pd.DataFrame) -> Figure:
    """A panel for each metric, with AIDE's value as a line through the others."""
    wanted = ("bleu", "rouge_l", "bertscore", "consistency", "log_loss", "unsupported")
    metrics = [metric for metric in wanted if (summary["metric"] == metric).any()]
    strategies = list(summary["strategy"].unique())
    rows = -(-len(metrics) // 3)
    figure, axes = new_figure(rows, -(-len(metrics) // rows), height=3.1 * rows, sharey=True, squeeze=False)
    for panel, metric in zip(axes.flat, metrics, strict=False):
        values = summary[summary["metric"] == metric]
        place = values["strategy"].map(strategies.index)
        own = values["strategy"] == "aide"
        for chosen, colour in ((own, COLOURS[1]), (~own, COLOURS[0])):
            panel.errorbar(
                values["mean"][chosen], place[chosen], xerr=_errors(values[chosen]), fmt="o", color=colour
            )
        panel.axvline(values["mean"][own].iloc[0], color=COLOURS[1], linewidth=0.6, zorder=0)
        panel.set_title(METRIC_LABELS[metric])
        panel.grid(axis="y")
    axes[0, 0].set_yticks(range(len(strategies)), [STRATEGY_LABELS[name] for name in strategies])
    axes[0, 0].invert_yaxis()
    label_panels(axes.flat[: len(metrics)])
    for panel in axes.flat[len(metrics) :]:
        panel.set_axis_off()
    return figure


def sweep(curves: pd.DataFrame, setting: str) -> Figure:
    """Each metric against one setting."""
    wanted = ("bleu", "rouge_l", "consistency", "log_loss")
    metrics = [metric for metric in wanted if (curves["metric"] == metric).any()]
    figure, axes = new_figure(1, max(len(metrics), 1), height=2.2, squeeze=False)
    if not metrics:
        say_why_empty(axes[0, 0], "No values were swept.")
        return figure
    for panel, metric in zip(axes.flat, metrics, strict=True):
        values = curves[curves["metric"] == metric].sort_values("value")
        panel.errorbar(values["value"], values["mean"], yerr=_errors(values), **series(0))
        panel.set(xscale="log", xlabel=setting)
        panel.set_title(METRIC_LABELS[metric])
        panel.set_xticks(values["value"], values["value"])
        panel.minorticks_off()
    label_panels(axes)
    return figure


def calibration(trials: pd.DataFrame) -> Figure:
    """A reliability diagram for each direction. A marker's area follows the number of forecasts."""
    figure, axes = new_figure(width=3.8, height=3.4)
    own = trials[trials["strategy"] == "aide"].dropna(subset=["realised", "direction"])
    if own.empty:
        say_why_empty(axes, "No outcome is known to check an outlook against.")
        return figure
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    for i, name in enumerate(DIRECTIONS):
        bins, style = calibration_bins(own[f"p_{name}"], own["realised"] == name, bins=5), series(i)
        axes.plot(
            bins.forecast, bins.frequency, color=style["color"], linestyle=style["linestyle"], linewidth=1
        )
        size = 8 + 200 * bins.size / len(own)
        axes.scatter(bins.forecast, bins.frequency, size, style["color"], marker=style["marker"], label=name)
    axes.set(xlabel="Probability given", ylabel="Share that came about", aspect="equal")
    axes.legend()
    return figure
