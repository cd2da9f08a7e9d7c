"""The report's section for each experiment."""

from pathlib import Path

import pandas as pd

from efeflow.pipeline.report.blocks import (
    Block,
    Note,
    Picture,
    Section,
    Table,
    contrast_table,
    interval,
    interval_table,
    p_value,
)
from efeflow.pipeline.tables import read_table
from efeflow.settings.config import Config
from efeflow.settings.experiments import EXPERIMENT_FIGURES, Experiment

_METRICS = ("utility", "accuracy", "brier", "surprise", "information_gain", "parameter_error")


def sections(results: Path, config: Config) -> list[Section]:
    """One section for each named experiment."""
    return [
        _section(name, entry, results / "experiments" / name) for name, entry in config.experiments.items()
    ]


def _section(name: str, entry: Experiment, folder: Path) -> Section:
    summary, contrasts, detection = (
        read_table(folder / f"{table}.parquet") for table in ("summary", "contrasts", "detection")
    )
    primary = contrasts[contrasts["family"] == "primary"]
    pictures = {
        key: Picture(folder / "figures" / f"{key}.png", text) for key, text in EXPERIMENT_FIGURES.items()
    }
    means = interval_table(summary, [metric for metric in _METRICS if metric in set(summary["metric"])])
    blocks: list[Block] = [
        pictures["tensors"],
        Table(f"experiments_{name}_summary", "Means over seeds.", means),
    ]
    if len(primary):
        caption = "Primary contrasts: agent minus baseline, paired by seed."
        blocks.append(Table(f"experiments_{name}_contrasts", caption, contrast_table(primary)))
    if summary.loc[summary["metric"] == "impossible", "mean"].any():
        blocks.append(Note("Surprise is infinite where an agent saw an outcome that its model rules out."))
    shown = [
        "comparison",
        *(["sweep"] if entry.sweep else []),
        "beliefs",
        "efe_terms",
        "learning",
        "criticism",
    ]
    blocks += [pictures[key] for key in shown]
    caption = (
        f"Alarms at level {entry.alpha:g}. False alarms are counted on the same seeds, in a world where the "
        "agent's model is right. The delay is in observations, and is given if most runs raise an alarm."
    )
    blocks.append(Table(f"experiments_{name}_alarms", caption, _alarm_table(detection, list(entry.sweep))))
    swept = f", and how does that change with {' and '.join(entry.sweep)}" if entry.sweep else ""
    return Section(
        f"Experiment: {name}",
        f"Which agent does better{swept.replace('_', ' ')}?",
        _design(entry, list(summary["strategy"].unique())),
        _finding(primary, summary, list(entry.sweep)),
        blocks,
    )


def _design(entry: Experiment, agents: list[str]) -> str:
    world = entry.world.model_dump() if entry.world else "that model"
    noise = {"outcomes": entry.world_observation_noise, "next states": entry.world_transition_noise}
    random = "".join(
        f", with {share:.0%} of {what} drawn at random" for what, share in noise.items() if share
    )
    episodes = f"{entry.episodes} episodes of " if entry.episodes > 1 else ""
    return (
        f"Agents: {', '.join(agents)}. The model is {entry.model.name} and the world is "
        f"{world['path'] if isinstance(world, dict) else world}{random}. Each of {entry.seeds} seeds has "
        f"{episodes}{entry.steps} steps, with the same random numbers for every agent."
    )


def _finding(primary: pd.DataFrame, summary: pd.DataFrame, swept: list[str]) -> str:
    """The largest primary difference, or the one agent's utility."""
    finite = primary[primary["mean"].abs() < float("inf")]
    if finite.empty:
        row = summary[summary["metric"] == "utility"].iloc[0]
        return f"The utility of {row['strategy']} is {_estimate(row)} nats per step."
    row = finite.loc[finite["mean"].abs().idxmax()]
    where = "".join(
        f" {'and' if k else 'at'} {key.replace('_', ' ')} {row[key]}".removesuffix(".0")
        for k, key in enumerate(swept)
    )
    return (
        f"Holm's p is below 0.05 for {(primary['p_holm'] < 0.05).sum()} of {len(primary)} differences in "
        f"{row['metric'].replace('_', ' ')}; the largest is {row['strategy']} minus {row['baseline']}"
        f"{where}: {_estimate(row)}, p = {p_value(row['p_holm'])}."
    )


def _estimate(row: pd.Series) -> str:
    return interval(row["mean"], row["ci_low"], row["ci_high"])


def _alarm_table(detection: pd.DataFrame, swept: list[str]) -> pd.DataFrame:
    keys = ["strategy", *swept]
    actual, matched = (detection[detection["world"] == world] for world in ("actual", "matched"))
    table = actual[[*keys, "runs", "alarm_rate", "median_delay"]]
    false_alarms = matched[[*keys, "alarm_rate"]].rename(columns={"alarm_rate": "false_alarm_rate"})
    return table.merge(false_alarms, on=keys).rename(columns=lambda column: column.replace("_", " "))
