"""The case figure: a turning point, the outlooks around it, and the reports written there."""

import textwrap

import pandas as pd
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure

from efeflow.aide.labels import STRATEGY_LABELS
from efeflow.aide.trend import DIRECTIONS, PROBABILITIES, future_change
from efeflow.figures.aide import say_why_empty
from efeflow.figures.style import COLOURS, GREY, label_panels, new_figure, plain, series

_SHOWN = ("aide", "mbe", "trans_seq", "ssm_gen", "reference")
_SPAN = 3


def sharpest_turn(records: pd.DataFrame) -> int | None:
    """The record at which the score most clearly reverses, chosen without a look at any report."""
    before, after = -future_change(records, -_SPAN), future_change(records, _SPAN)
    size = pd.concat([pd.Series(before).abs(), pd.Series(after).abs()], axis=1).min(axis=1)[
        before * after < 0
    ]
    return int(size.idxmax()) if len(size) else None


def turning_point(corpus: pd.DataFrame, trials: pd.DataFrame, score_name: str) -> Figure:
    """The reports are those of the record after the turn, the first at which it can be seen."""
    test = corpus[corpus["split"] == "test"].reset_index(drop=True)
    if (turn := sharpest_turn(test)) is None:
        figure, axes = new_figure(height=1)
        say_why_empty(axes, "No test entity has a score with a turning point.")
        return figure
    entity, time = test.loc[turn + 1, ["entity", "time"]]
    own, written = test[test["entity"] == entity], trials[trials["entity"] == entity]
    reports = written[written["time"] == time].set_index("strategy")["report"]
    quotes = {name: textwrap.wrap(reports[name], 108, max_lines=4) for name in _SHOWN if name in reports}
    lines = sum(len(quote) + 0.6 for quote in quotes.values())
    heights = [1.6, 1.3, 0.15 * lines]
    figure, (level, outlook, text) = new_figure(3, height=sum(heights) + 1.1, height_ratios=heights)
    level.plot(own["time"], own["score"], color=COLOURS[6], marker="o", markersize=3)
    level.set_title(plain(f"{entity}: {score_name}"))
    forecasts = written[written["strategy"] == "aide"]
    for i, (name, column) in enumerate(zip(DIRECTIONS, PROBABILITIES, strict=True)):
        outlook.plot(forecasts["time"], forecasts[column], **series(i) | {"marker": ""}, label=name)
    outlook.sharex(level)
    outlook.set_ylim(0, 1)
    outlook.set_title("AIDE's outlook")
    outlook.legend(ncols=3, loc="lower right", bbox_to_anchor=(1, 0.98), borderaxespad=0)
    if isinstance(time, pd.Timestamp):
        outlook.xaxis.set_major_formatter(
            ConciseDateFormatter(outlook.xaxis.get_major_locator(), show_offset=False)
        )
    for panel in (level, outlook):
        panel.axvline(time, color=GREY, linewidth=0.8)
    top = 0.0
    for name, quote in quotes.items():
        text.text(0, top, STRATEGY_LABELS[name], va="top", fontsize=7.5, weight="bold")
        text.text(0.12, top, plain("\n".join(quote)), va="top", fontsize=7.2)
        top += len(quote) + 0.6
    text.set(ylim=(lines, -0.2))
    text.set_title("Reports at the marked record")
    text.set_axis_off()
    label_panels([level, outlook, text])
    return figure
