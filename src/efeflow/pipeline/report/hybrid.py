"""The report's sections on the hybrid study: its scenarios, further worlds and ratings tables."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from efeflow.pipeline.report.blocks import (
    MISSING,
    Block,
    Note,
    Quote,
    Section,
    Table,
    contrast_table,
    interval,
    interval_table,
    number,
    picture,
)
from efeflow.pipeline.tables import read_table
from efeflow.settings.config import Config
from efeflow.settings.hybrid import Design, HybridSettings, Ratings

METRICS = {
    "utility": "utility",
    "ask_rate": "ask rate",
    "accuracy": "best-item accuracy",
    "class_accuracy": "class accuracy",
    "decision_accuracy": "decision accuracy",
    "calibration_error": "calibration error",
    "policy_entropy": "policy entropy",
    "cumulative_efe": "cumulative EFE",
}
# Mean accuracy in the paper's tables 6 and 8, and its drop in table 7, all in percent.
PAPER_ACCURACY = {"aif": 78.6, "pomdp": 81.1, "contrastive": 75.9, "rl": 74.5, "paper_mix": 86.2}
PAPER_DROP = {"aif": 28.6, "pomdp": 21.2, "contrastive": 28.5, "rl": 31.7, "paper_mix": 15.6}
PAPER_ABLATIONS = {"mix": 86.2, "mix_no_bias": 82.7, "mix_greedy": 81.3}
PLACEHOLDER = "paper (placeholder)"


class Results(NamedTuple):
    """A design's tables, by scenario and over all its scenarios."""

    summary: pd.DataFrame
    contrasts: pd.DataFrame
    overall: pd.DataFrame
    overall_contrasts: pd.DataFrame


def sections(results: Path, config: Config) -> list[Section]:
    """One section for each design, and one for each ratings table."""
    settings = config.hybrid
    assert settings is not None
    folder = results / "hybrid"
    return [
        *(_design_section(folder, name, design, settings) for name, design in settings.designs().items()),
        *(_ratings_section(folder / "ratings" / name, entry) for name, entry in settings.ratings.items()),
    ]


def _design_section(root: Path, name: str, design: Design, settings: HybridSettings) -> Section:
    folder, prefix = root / name.lstrip("/"), f"hybrid{name}".replace("/", "_")
    files = ("summary", "contrasts", "overall/summary", "overall/contrasts")
    tables = Results(*(read_table(folder / f"{file}.parquet") for file in files))
    blocks: list[Block] = [
        picture(folder, "hybrid", "scenarios"),
        Table(f"{prefix}_utility", "Mean utility per step in each scenario.", _means(tables, "utility")),
        Table(
            f"{prefix}_metrics",
            "Means over the scenarios. Each agent has its own EFE, so that column ranks nothing.",
            interval_table(tables.overall, METRICS).map(lambda cell: cell.partition(" [")[0]),
        ),
    ]
    primary = tables.overall_contrasts.query("family == 'primary'")
    if len(primary):
        caption = "Each mixture against its members alone, over all scenarios."
        blocks += [
            Table(f"{prefix}_contrasts", caption, contrast_table(primary)),
            *_by_scenario(tables, prefix),
        ]
    if not name and settings.levels():
        blocks += _sweep(tables, folder, settings.levels())
    if settings.explained_scenario() in design.scenarios and not name.startswith("/worlds/"):
        blocks += _explanations(root)
    world = design.world
    return Section(
        "Hybrid agent" + (f": {name.rpartition('/')[2]}" if name else ""),
        "How do the same strategies fare here, with no retuning?"
        if name
        else "Does a mixture of four agents choose better than each alone, under noise and change?",
        f"{settings.seeds} seeds of each of {len(design.scenarios)} scenarios; {world.users} users of "
        f"{world.steps} steps; {world.classes} classes, {world.items} items and {world.questions} questions. "
        "All strategies get the same calibration log and face the same pre-drawn world. Utility is the true "
        "2p − 1 of a recommendation, and 0 for a question.",
        _finding(tables.overall),
        blocks,
    )


def _finding(overall: pd.DataFrame) -> str:
    utility = overall[overall["metric"] == "utility"].set_index("strategy")["mean"]
    rivals = {
        "the best single agent that learns as it does": utility.filter(regex="^(?!mix_).*_learning$"),
        "the paper's rule": utility.filter(["paper_mix"]),
        "the best static single agent": utility.filter(["aif", "pomdp", "contrastive", "rl"]),
        "the oracle": utility.filter(["oracle"]),
    }
    subject = "mix" if "mix" in utility else utility.idxmax()
    against = [f"{number(means.max())} for {name}" for name, means in rivals.items() if len(means)]
    return f"Mean utility is {number(utility[subject])} for {subject}" + (
        f", against {', '.join(against)}." if against else "."
    )


def _means(tables: Results, metric: str) -> pd.DataFrame:
    rows = tables.summary[tables.summary["metric"] == metric]
    table = rows.pivot_table("mean", "strategy", "scenario", sort=False).map(number)
    overall = interval_table(tables.overall, {metric: "all scenarios"})
    return table.rename_axis(columns=None).reset_index().merge(overall, on="strategy")


def _by_scenario(tables: Results, prefix: str) -> list[Block]:
    """Each mixture against whichever member is best in each scenario."""
    primary = tables.contrasts.query("family == 'primary'")
    hardest = primary.loc[primary.groupby(["strategy", "scenario"], sort=False)["mean"].idxmin()]
    caption = f"Each mixture against its best member in each scenario. Holm covers all {len(primary)} pairs."
    return [Table(f"{prefix}_best_member", caption, contrast_table(hardest).drop(columns="metric"))]


def _sweep(tables: Results, folder: Path, levels: dict[str, float]) -> list[Block]:
    """The paper's tables 6 to 8 and figures 4 to 6."""
    means = tables.overall.pivot_table("mean", "strategy", "metric", sort=False)
    accuracy = tables.summary[tables.summary["metric"] == "accuracy"].set_index(["scenario", "strategy"])
    cells = (100 * accuracy[["mean", "sd"]]).map(number, digits=1).agg(" ± ".join, axis=1)
    percent = (100 * means).map(number, digits=1)
    sd = tables.overall[tables.overall["metric"] == "utility"].set_index("strategy")["sd"]
    noisiest = max(levels, key=levels.__getitem__)
    table6 = {**{name: cells[name] for name in levels}, "mean": percent["accuracy_over_levels"]}
    table7 = {
        "accuracy drop": percent["accuracy_drop"],
        PLACEHOLDER: pd.Series(PAPER_DROP).map(str),
        "accuracy slope": means["accuracy_slope"].map(number),
        "utility slope": means["utility_slope"].map(number),
        "regret per step": means["regret"].map(number),
        "stability index": means["stability"].map(number),
        "sd of utility": sd.map(number),
    }
    impact = tables.overall_contrasts.query("strategy == 'mix' and metric == 'utility'").set_index("baseline")
    table8 = {
        "mean accuracy": percent["accuracy_over_levels"],
        PLACEHOLDER: pd.Series(PAPER_ABLATIONS).map(str),
        f"accuracy at {noisiest}": cells[noisiest],
        "regret per step": means["regret"].map(number),
        "utility lost against mix": pd.Series(
            {name: interval(*row) for name, row in impact[["mean", "ci_low", "ci_high"]].iterrows()},
            dtype=str,
        ),
    }
    variants = means.filter(regex="^mix|_learning$", axis=0).index
    singles = means.index.difference(variants, sort=False).union(
        means.filter(["mix"], axis=0).index, sort=False
    )

    def table(label: int, caption: str, columns: dict[str, pd.Series], rows: pd.Index) -> Table:
        frame = pd.DataFrame(columns).reindex(rows).fillna(MISSING).rename_axis("strategy").reset_index()
        return Table(f"hybrid_table{label}", f"Table {label}. {caption}", frame)

    table6[PLACEHOLDER] = pd.Series(PAPER_ACCURACY).map(str)
    return [
        Note(
            "The paper calls its own figures placeholders, and names no environment: they are no yardstick."
        ),
        table(6, "Best-item accuracy (%, mean ± sd over seeds).", table6, singles),
        picture(folder, "hybrid", "noise"),
        table(
            7,
            "The drop (points) and slopes run over the noise levels, the rest over all scenarios. "
            "The stability index is 1 less the share of steps at which the preferred item changes although "
            "the class has not.",
            table7,
            singles,
        ),
        picture(folder, "hybrid", "degradation"),
        table(8, "Ablations. Regret and utility are over all scenarios.", table8, variants),
        picture(folder, "hybrid", "ablations"),
    ]


def _explanations(folder: Path) -> list[Block]:
    decisions, traces = read_table(folder / "explanations.parquet"), read_table(folder / "traces.parquet")
    first = decisions.iloc[0]
    trace = traces[traces["decision"] == first["decision"]]
    trace = trace.pivot_table("value", ["agent", "term"], "action", sort=False)[
        [first["action"], first["runner_up"]]
    ]
    trace = trace[trace.any(axis=1)]
    trace.loc[("all", "G"), :] = trace.sum()
    return [
        *(
            Quote(f"User {d.user}, step {d.step} of {d.scenario}", str(d.sentence))
            for d in decisions.itertuples()
        ),
        picture(folder, "hybrid", "explanations"),
        Table(
            "hybrid_trace",
            "The first decision's trace: the weighted terms add up to the score. Less is better.",
            trace.map(number, digits=4).rename_axis(columns=None).reset_index(),
        ),
    ]


def _ratings_section(folder: Path, settings: Ratings) -> Section:
    summary, contrasts = read_table(folder / "summary.parquet"), read_table(folder / "contrasts.parquet")
    rating = summary[summary["metric"] == "utility"].set_index("strategy")["mean"]
    headings = {"utility": "mean rating", "regret": "regret", "accuracy": "share among the user's best"}
    return Section(
        f"Hybrid agent on ratings: {folder.name}",
        "Are held-out users given items that they rate more highly than the most popular ones?",
        f"{settings.splits} random splits of {settings.file.name}, with {settings.train_fraction:.0%} of the "
        f"users for training. Each other user gets {settings.picks} picks, without repeats, from the items "
        f"that they rated among the {settings.items} most rated. The oracle picks in hindsight. The splits "
        "share users, so the intervals describe this table and not new users.",
        f"The mean rating of mix's picks is {rating['mix']:.2f}, against {rating['most_popular']:.2f} for "
        f"the most popular items and {rating['random']:.2f} for random ones.",
        [
            Table(f"hybrid_ratings_{folder.name}", "Means over splits.", interval_table(summary, headings)),
            Table(
                f"hybrid_ratings_{folder.name}_contrasts", "Paired differences.", contrast_table(contrasts)
            ),
        ],
    )
