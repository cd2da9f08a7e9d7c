"""An experiment's figures over time, drawn from its trials."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from efeflow.figures.experiments import LABELS, agent_legend
from efeflow.figures.strategies import in_units
from efeflow.figures.style import COLOURS, label_panels, new_figure, plain, series
from efeflow.figures.tensors import draw_matrix

TERMS = {
    "risk": "risk (nats)",
    "ambiguity": "ambiguity (nats)",
    "information_gain": "information gain (nats)",
    "expected_utility": "expected utility (nats)",
    "expected_novelty": "novelty (nats)",
}
CURVES = ("utility", "accuracy", "surprise")
MAX_AGENTS, MAX_FACTORS = 6, 3
_MOST_POINTS = 50


def draw_beliefs(beliefs: pd.DataFrame, trials: pd.DataFrame, factors: Sequence[str]) -> Figure:
    """One seed's posterior over each factor at each step, and the true states: a row for each agent."""
    agents, columns = beliefs["strategy"].unique()[:MAX_AGENTS], min(beliefs["factor"].max() + 1, MAX_FACTORS)
    figure, grid = new_figure(len(agents), columns, height=1.15 * len(agents) + 1, sharex=True, squeeze=False)
    for panels, agent in zip(grid, agents, strict=True):
        own, run = beliefs[beliefs["strategy"] == agent], trials[trials["strategy"] == agent]
        names = factors if len(factors) == own["factor"].nunique() else range(columns)
        for axes, (factor, rows) in zip(panels, own.groupby("factor"), strict=False):
            q = rows.pivot(index="state", columns="time", values="probability").to_numpy()
            title = plain(agent) + (f": {plain(names[factor])}" if columns > 1 else "")
            image = draw_matrix(axes, q, title, "state", "", numbers=False)
            if run["accuracy"].notna().all():
                states = run[f"state_{factor}"].to_numpy()[: q.shape[1]]
                axes.plot(
                    states, "o", color=COLOURS[4], markersize=2.5, markeredgewidth=0, label="true state"
                )
            for start in np.flatnonzero(run["step"].to_numpy()[: q.shape[1]] == 0)[1:]:
                axes.axvline(start - 0.5, color="black", linewidth=0.5)
    for axes in grid[-1]:
        axes.set_xlabel("step" if trials["episode"].max() == 0 else "step, through the episodes")
    figure.colorbar(
        image, ax=grid, label="posterior probability", shrink=min(1, 2.5 / len(agents)), aspect=25
    )
    if grid[0, 0].get_legend_handles_labels()[0]:
        agent_legend(figure, grid[0, 0])
    return figure


def draw_terms(trials: pd.DataFrame, agents: Sequence[str]) -> Figure:
    """The one-step terms of the chosen actions over an episode: risk + ambiguity = -information - utility."""
    terms = [term for term in TERMS if term != "expected_novelty" or trials[term].any()]
    figure, grid = new_figure(2, len(terms) - 2, height=4.4)
    for axes, term in zip(grid.flat, terms, strict=False):
        _draw_curves(axes, _over_time(trials, term, "step"), agents)
        axes.set(xlabel="step", ylabel=TERMS[term])
    for axes in grid.flat[len(terms) :]:
        axes.remove()
    label_panels(figure.axes)
    agent_legend(figure, grid[0, 0])
    return figure


def draw_learning(trials: pd.DataFrame, agents: Sequence[str]) -> Figure:
    """Performance over the episodes, or over the steps if there is only one episode."""
    time = "episode" if trials["episode"].max() > 0 else "step"
    curves = {metric: in_units(_over_time(trials, metric, time), metric) for metric in CURVES}
    metrics = [metric for metric, curve in curves.items() if curve["mean"].round(9).nunique() > 1] or [
        "utility"
    ]
    figure, grid = new_figure(1, len(metrics), height=2.8, squeeze=False)
    for axes, metric in zip(grid.flat, metrics, strict=True):
        _draw_curves(axes, curves[metric], agents)
        axes.set(xlabel=time, ylabel=LABELS[metric])
    label_panels(grid)
    agent_legend(figure, grid[0, 0])
    return figure


def _over_time(trials: pd.DataFrame, metric: str, time: str) -> pd.DataFrame:
    """The mean over seeds and one standard error either side, in at most 50 equal spans of time."""
    width = trials[time].max() // _MOST_POINTS + 1
    spans = (trials[time] // width * width).rename("time")
    seeds = trials.groupby(["strategy", spans, "seed"], observed=True)[metric].mean()
    curve = seeds.groupby(["strategy", "time"], observed=True).agg(["mean", "sem"]).reset_index()
    return curve.assign(
        metric=metric, ci_low=curve["mean"] - curve["sem"], ci_high=curve["mean"] + curve["sem"]
    )


def _draw_curves(axes: Axes, curves: pd.DataFrame, agents: Sequence[str]) -> None:
    for index, agent in enumerate(agents):
        curve, style = curves[curves["strategy"] == agent], series(index)
        axes.plot(
            curve["time"],
            curve["mean"],
            label=plain(agent),
            markevery=len(curve) // 10 + 1,
            markersize=3.5,
            **style,
        )
        axes.fill_between(
            curve["time"], curve["ci_low"], curve["ci_high"], color=style["color"], alpha=0.18, linewidth=0
        )
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.grid(axis="y")
