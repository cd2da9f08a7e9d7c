"""The hybrid study's figures: scenarios, the noise sweep, ablations and explanations."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from efeflow.figures.strategies import error_bars
from efeflow.figures.style import COLOURS, GREY, label_panels, new_figure, plain, series

# Each keeps its colour in every figure. The other bundled strategies are variants, left to the ablations.
HEADLINE = ("mix", "paper_mix", "aif", "pomdp", "contrastive", "rl", "oracle", "aif_learning")
TERMS = ("pragmatic", "epistemic", "risk", "ambiguity", "bias")


def draw_scenarios(summary: pd.DataFrame) -> Figure:
    """Utility with its interval, for each scenario and strategy."""
    utility = summary[summary["metric"] == "utility"]
    scenarios, styles = list(utility["scenario"].unique()), _styles(utility)
    figure, axes = new_figure(height=3.6)
    for offset, (name, style) in zip(
        np.linspace(-0.4, 0.4, len(styles) + 2)[1:], styles.items(), strict=False
    ):
        rows = utility[utility["strategy"] == name].set_index("scenario").loc[scenarios]
        x = np.arange(len(scenarios)) + offset
        axes.errorbar(
            x, rows["mean"], error_bars(rows), label=plain(name), capsize=0, **style | {"linestyle": ""}
        )
    for x in range(1, len(scenarios), 2):
        axes.axvspan(x - 0.5, x + 0.5, color="#f3f3f3", zorder=0)
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set_xticks(range(len(scenarios)), map(plain, scenarios))
    axes.set(ylabel="utility per step", xlim=(-0.5, len(scenarios) - 0.5))
    axes.grid(axis="y")
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def draw_noise(summary: pd.DataFrame, levels: Mapping[str, float]) -> Figure:
    """Accuracy and utility against the noise level."""
    sweep = summary.assign(noise=summary["scenario"].map(levels)).dropna(subset="noise").sort_values("noise")
    figure, panels = new_figure(1, 2, height=3.3)
    for axes, metric, label in zip(
        panels, ("accuracy", "utility"), ("best-item accuracy", "utility per step"), strict=True
    ):
        for name, style in _styles(summary).items():
            rows = sweep[(sweep["strategy"] == name) & (sweep["metric"] == metric)]
            axes.errorbar(rows["noise"], rows["mean"], error_bars(rows), label=plain(name), **style)
        axes.set_xticks(list(levels.values()), [f"{name}\n{noise:g}" for name, noise in levels.items()])
        axes.set(xlabel="noise level", ylabel=label)
        axes.grid(axis="y")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    label_panels(panels)
    return figure


def draw_degradation(overall: pd.DataFrame) -> Figure:
    """The drop from the lowest to the highest noise, and the level: a weak agent has little to lose."""
    names = list(_styles(overall))
    figure, panels = new_figure(1, 3, height=0.9 + 0.27 * len(names), sharey=True)
    labels = {
        "accuracy_drop": "drop in accuracy",
        "utility_drop": "drop in utility",
        "utility_over_levels": "mean utility",
    }
    for axes, (metric, label) in zip(panels, labels.items(), strict=True):
        _dots(axes, overall[overall["metric"] == metric], names, label)
    label_panels(panels)
    return figure


def draw_ablations(summary: pd.DataFrame, overall: pd.DataFrame, levels: Mapping[str, float]) -> Figure:
    """Every strategy but the oracle, with `mix` as the reference line."""
    names = sorted(overall["strategy"].unique(), key=lambda name: (not name.startswith("mix"), name != "mix"))
    names = [name for name in names if name != "oracle"] or names
    noisiest = max(levels, key=levels.__getitem__)
    figure, panels = new_figure(1, 3, height=1 + 0.2 * len(names), sharey=True)
    _dots(panels[0], overall[overall["metric"] == "utility"], names, "utility, all scenarios")
    _dots(
        panels[1], overall[overall["metric"] == "accuracy_over_levels"], names, "accuracy, all noise levels"
    )
    extreme = summary[(summary["metric"] == "accuracy") & (summary["scenario"] == noisiest)]
    _dots(panels[2], extreme, names, f"accuracy at {noisiest} noise")
    label_panels(panels)
    return figure


def draw_explanations(explanations: pd.DataFrame, traces: pd.DataFrame) -> Figure:
    """For each decision, how far each term of each agent favours the action over the runner-up."""
    columns = min(len(explanations), 3)
    rows = -(-len(explanations) // columns)
    figure, grid = new_figure(rows, columns, height=0.6 + 1.8 * rows, sharey=True, squeeze=False)
    agents = list(traces["agent"].unique())
    for axes, decision in zip(grid.flat, explanations.itertuples(), strict=False):
        values = traces[traces["decision"] == decision.decision].set_index(["action", "agent", "term"])[
            "value"
        ]
        values = values.sort_index()
        lead = (
            (values[decision.runner_up] - values[decision.action])
            .unstack()
            .reindex(index=agents, columns=TERMS)
        )
        right, left = np.zeros((2, len(TERMS)))
        for i, (agent, parts) in enumerate(zip(agents, lead.fillna(0).to_numpy(), strict=True)):
            start = np.where(parts >= 0, right, left)
            axes.barh(TERMS, parts, left=start, color=COLOURS[i % len(COLOURS)], label=plain(agent))
            right, left = right + np.maximum(parts, 0), left + np.minimum(parts, 0)
        reach = 1.1 * max(right.max(), -left.min(), 1e-3)
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set(xlim=(-reach, reach), ylim=(len(TERMS) - 0.4, -0.6))
        axes.set_title(
            f"{decision.action} over {decision.runner_up}\nuser {decision.user}, step {decision.step}"
        )
    for axes in grid.flat[len(explanations) :]:
        axes.set_visible(False)
    figure.supxlabel("lead in G: to the right favours the chosen action", fontsize="medium")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return figure


def _styles(table: pd.DataFrame) -> dict[str, dict]:
    """The headline strategies and the user's own; the variants only if there is nothing else."""
    present = list(table["strategy"].unique())
    variants = [n for n in present if n.startswith("mix_") or n.endswith("_learning") or n == "greedy_efe"]
    order = [
        *HEADLINE,
        *(n for n in present if n not in HEADLINE and (n not in variants or variants == present)),
    ]
    return {name: series(i) for i, name in enumerate(order) if name in present}


def _dots(axes: Axes, summary: pd.DataFrame, names: list[str], label: str) -> None:
    rows = summary.set_index("strategy").loc[names]
    axes.errorbar(rows["mean"], range(len(names)), xerr=error_bars(rows), fmt="o", color=COLOURS[0])
    if "mix" in names:
        axes.axvline(rows.loc["mix", "mean"], color=GREY, linestyle="--", linewidth=0.8)
    axes.set_yticks(range(len(names)), map(plain, names))
    axes.set(xlabel=label, ylim=(len(names) - 0.5, -0.5))
    axes.grid(axis="y")
