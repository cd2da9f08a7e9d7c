"""How soon wrong models are caught, and what revising them gains."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from efeflow.figures.strategies import AXIS_LABELS, in_units, spoken
from efeflow.figures.style import GREY, label_panels, new_figure, plain, series

_SERIES = ("fixed", "metadata", "all_sensors", "learned", "misleading")  # coloured as in figure 3


def draw_worlds(
    alarms: Mapping[str, pd.DataFrame], revisions: Mapping[str, pd.DataFrame], trials: int
) -> Figure:
    """For each sensor world: the share of seeds with an alarm, and accuracy before and after revision."""
    figure, grid = new_figure(
        len(alarms), 2, height=1.35 * len(alarms) + 0.9, sharex="col", squeeze=False, width_ratios=[1.2, 1]
    )
    for (left, right), (world, table) in zip(grid, alarms.items(), strict=True):
        means = in_units(revisions[world], "accuracy").groupby("strategy")["value"].mean()
        groups = table[table["sample"] == "study"].groupby("strategy", sort=False)["alarm_at"]
        for index, (name, times) in enumerate(groups):
            style, steps = series(_SERIES.index(name)), np.unique([0, *times.dropna(), trials])
            share = 100 * np.searchsorted(np.sort(times), steps, side="right") / len(times)
            left.step(steps, share, where="post", label=spoken(name), **style | {"marker": ""})
            before, after = means[name], means[f"{name}_revised"]
            right.plot([before, after], [index, index], color=style["color"])
            right.plot(before, index, "o", color=style["color"], markerfacecolor="white", markersize=6.5)
            right.plot(after, index, "o", color=style["color"], markersize=3.5)
        left.set(ylabel="alarm (% of seeds)", ylim=(-5, 105), xlim=(0, trials))
        left.set_title(plain(world))
        right.set_yticks(range(len(groups)), [spoken(name) for name, _ in groups])
        right.set_ylim(len(groups) - 0.5, -0.5)
        right.grid(axis="x")
    grid[0, 1].set_title("before (open) and after revision (filled)")
    grid[-1, 0].set_xlabel("trials seen, without labels")
    grid[-1, 1].set_xlabel(AXIS_LABELS["accuracy"])
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return figure


def draw_detection(detection: pd.DataFrame, ledger: pd.DataFrame, assumed: float) -> Figure:
    """Against the mismatch world's reliability: alarms, their delay, and the log loss after revision."""
    figure, (rate, delay, loss) = new_figure(1, 3, sharex=True)
    study = detection[detection["sample"] == "study"]
    for index, (watching, rows) in enumerate(study.groupby("watching", sort=False)):
        style = series(index) | {"markersize": 2.5, "label": f"watching {watching}"}
        rate.plot(rows["reliability"], 100 * rows["alarm_rate"], **style)
        delay.plot(rows["reliability"], rows["median_delay"], **style)
    means = ledger.groupby("reliability")[["log_loss_before", "log_loss_after"]].mean()
    for index, when in enumerate(("before", "after"), 2):
        loss.plot(means[f"log_loss_{when}"], label=f"{when} revision", markersize=2.5, **series(index))
    rate.set(ylabel="alarm (% of seeds)", ylim=(-5, 105))
    delay.set(ylabel="median delay (trials)", ylim=(0, None))
    loss.set_ylabel(AXIS_LABELS["log_loss"])
    for axes, title in ((rate, "Detection"), (delay, "Delay"), (loss, "Revision")):
        axes.axvline(assumed, color=GREY, linestyle=":", linewidth=1)
        axes.set_xlabel("the world's reliability")
        axes.set_title(title)
    figure.legend(loc="outside lower center", ncols=4, handles=[*rate.lines[:2], *loss.lines[:2]])
    label_panels([rate, delay, loss])
    return figure
