"""Figures of the sources study. Without gold labels, agreement with `learned` stands in for accuracy."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from efeflow.figures.strategies import draw_diagonal, error_bars
from efeflow.figures.style import COLOURS, GREY, label_panels, new_figure, plain, series

_STRATEGIES = ("adaptive", "majority", "learned", "unsupervised", "uncalibrated")  # in order of colour
_METRICS = {
    "accuracy": ("accuracy (%)", 100),
    "agreement": ("agreement with learned (%)", 100),
    "confidence": ("mean confidence (%)", 100),
    "log_loss": ("log loss (nats)", 1),
    "observations": ("reports per item", 1),
}
_CURVES = {
    "adaptive": ("adaptive", 0),
    "best_fixed": ("a fixed number, best sources first", 5),
    "majority_fixed": ("a fixed number, by majority", 1),
}
_LEAST_IN_BIN = 0.005  # of all predictions: a thinner bin is noise


def draw_strategies(summary: pd.DataFrame) -> Figure:
    """Each strategy's mean scores over the splits, with their intervals."""
    metrics = [
        m
        for m in (_quality(summary), "confidence", "log_loss", "observations")
        if m in set(summary["metric"])
    ]
    figure, panels = new_figure(1, len(metrics), height=1.9, sharey=True)
    names = list(summary["strategy"].unique())
    for axes, metric in zip(panels, metrics, strict=True):
        label, scale = _METRICS[metric]
        for y, name in enumerate(names):
            row = summary[(summary["metric"] == metric) & (summary["strategy"] == name)]
            row = row[["mean", "ci_low", "ci_high"]].replace(np.inf, np.nan) * scale
            axes.errorbar(row["mean"], y, xerr=error_bars(row), **series(_STRATEGIES.index(name)))
        axes.set_xlabel(label)
        axes.margins(x=0.12)
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.grid(axis="x")
    panels[0].set_yticks(range(len(names)), names)
    panels[0].set_ylim(len(names) - 0.5, -0.5)
    label_panels(panels)
    return figure


def draw_frontier(
    frontier: pd.DataFrame, summary: pd.DataFrame, calibration: pd.DataFrame, error_price: float
) -> Figure:
    """Quality against reports per item and, given gold labels, the reliability diagram."""
    if calibration.empty:
        figure, axes = new_figure(width=4.4, height=3.1)
    else:
        figure, (axes, diagram) = new_figure(1, 2, height=3.1, width_ratios=[1.25, 1])
        _draw_calibration(diagram, calibration)
    metric = _quality(summary)
    for strategy, (label, colour) in _CURVES.items():
        rows = frontier[frontier["strategy"] == strategy].sort_values("observations")
        axes.plot(rows["observations"], 100 * rows[metric], label=label, **series(colour))
    chosen = frontier[frontier["error_price"] == error_price]
    ring = {"markersize": 10, "markerfacecolor": "none", "color": "black", "label": "at your prices"}
    axes.plot(chosen["observations"], 100 * chosen[metric], "o", **ring)
    everything = summary.set_index(["strategy", "metric"])["mean"]["learned", metric]
    axes.axhline(
        100 * everything, color=GREY, linestyle=":", linewidth=1, label="learned, all reports", zorder=0
    )
    axes.set(xlabel="reports per item", ylabel=_METRICS[metric][0], xlim=(0, None))
    axes.set_title("Cost and quality")
    axes.legend(loc="lower right", fontsize=7)
    if not calibration.empty:
        label_panels([axes, diagram])
    return figure


def draw_sources(sources: pd.DataFrame, evidence: pd.DataFrame, alpha: float) -> Figure:
    """Each source's accuracy against its number of reports, and the evidence that the model does not fit."""
    figure, (left, right) = new_figure(1, 2)
    sources = sources[sources["reports"] > 0]
    dots = {"s": 14, "alpha": 0.6, "linewidths": 0, "rasterized": len(sources) > 1000}
    left.scatter(sources["reports"], 100 * sources["accuracy"], color=COLOURS[0], **dots)
    for row in (
        sources.loc[list({sources["accuracy"].idxmin(), sources["accuracy"].idxmax()})]
        .sort_index()
        .itertuples()
    ):
        place = {"xytext": (4, 0), "textcoords": "offset points", "va": "center", "fontsize": 7}
        left.annotate(plain(f"{row.source:.20}"), (row.reports, 100 * row.accuracy), **place)
    left.set(xlabel="reports given", ylabel="estimated accuracy (%)", xscale="log")
    left.set_xlim(sources["reports"].min() / 2, sources["reports"].max() * 3)
    left.xaxis.set_major_formatter("{x:,.0f}")
    left.xaxis.set_minor_formatter("")
    left.set_title("Sources")
    for index, (test, path) in enumerate(evidence.groupby("test")):
        right.plot(path["items"], path["log_evidence"], label=test, **series(index) | {"marker": ""})
    right.axhline(-np.log(alpha), color=GREY, linestyle=":", linewidth=1, label="alarm")
    right.set(xlabel="items seen", ylabel="log evidence (nats)")
    right.set_ylim(
        np.min(evidence["log_evidence"].to_numpy(), initial=0) - 0.5, -4 * np.log(alpha)
    )  # far past the alarm, more evidence says nothing new
    right.set_title("Evidence against the model")
    right.legend()
    label_panels([left, right])
    return figure


def _quality(summary: pd.DataFrame) -> str:
    return "accuracy" if (summary["metric"] == "accuracy").any() else "agreement"


def _draw_calibration(axes: Axes, calibration: pd.DataFrame) -> None:
    draw_diagonal(axes, "probability of the chosen label", "share right")
    for name in ("learned", "adaptive", "unsupervised", "uncalibrated"):
        bins = calibration[calibration["strategy"] == name]
        bins = bins[bins["size"] >= _LEAST_IN_BIN * bins["size"].sum()]
        axes.plot(bins["forecast"], bins["frequency"], label=name, **series(_STRATEGIES.index(name)))
    axes.set_title("Calibration on held-out items")
    axes.legend(loc="upper left", fontsize=7)
