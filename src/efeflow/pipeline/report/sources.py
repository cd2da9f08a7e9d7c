"""The report's sections on the sources study, one for each table of reports."""

from pathlib import Path

import pandas as pd

from efeflow.pipeline.report.blocks import (
    Block,
    Note,
    Section,
    Table,
    contrast_table,
    interval_table,
    number,
    picture,
)
from efeflow.pipeline.tables import read_table
from efeflow.settings.config import Config
from efeflow.settings.sources import SourceSet

_HEADINGS = {
    "accuracy": "accuracy",
    "log_loss": "log loss",
    "agreement": "agreement with learned",
    "observations": "reports per item",
}
_ROWS_SHOWN = 10


def sections(results: Path, config: Config) -> list[Section]:
    """How the strategies compare, which items are still open, and whether the model fits."""
    return [_section(results / "sources" / name, name, entry) for name, entry in config.sources.items()]


def _section(folder: Path, name: str, entry: SourceSet) -> Section:
    def read(table: str) -> pd.DataFrame:
        return read_table(folder / f"{table}.parquet")

    def table(key: str, caption: str, frame: pd.DataFrame) -> Table:
        return Table(f"sources_{name}_{key}", caption, frame.rename(columns=lambda c: c.replace("_", " ")))

    summary, labels, sources, ledger = map(read, ("summary", "labels", "sources", "ledger"))
    scores = interval_table(summary, {m: h for m, h in _HEADINGS.items() if m in set(summary["metric"])})
    if not (bins := read("calibration")).empty:
        pooled = bins.groupby("strategy")["error"].sum()
        scores["calibration error"] = scores["strategy"].map(pooled).map(number)
    blocks: list[Block] = [
        *map(Note, read("warnings")["warning"]),
        table(
            "scores",
            "Means over splits. The intervals show the luck of the split, not of the sample of items. "
            "Calibration error is pooled over the splits.",
            scores,
        ),
        picture(folder, "sources", "strategies"),
        Table(
            f"sources_{name}_contrasts", "Paired differences over splits.", contrast_table(read("contrasts"))
        ),
        picture(folder, "sources", "frontier"),
        picture(folder, "sources", "sources"),
        table(
            "sources",
            "The most informative sources, in nats per report. sources.parquet has them all.",
            sources.nlargest(_ROWS_SHOWN, "information"),
        ),
    ]
    if not (asked := read("next")).empty:
        caption = f"The first of {len(asked):,} open items, with the source to ask. next.csv has them all."
        blocks.append(table("next", caption, asked.head(_ROWS_SHOWN)))
    if not (detection := read("detection")).empty:
        caption = (
            f"The tests at level {entry.monitoring.alpha:g}, on simulated copies of this table. Alarms in "
            "the matched world are false. Delays are in items."
        )
        blocks.append(table("detection", caption, detection))
    if not ledger.empty:
        shown = ledger.assign(parent=ledger["parent"].str[:8], child=ledger["child"].str[:8])
        caption = "Revisions tried: held-out scores in nats per item, and the start of each SHA-256."
        blocks.append(table("ledger", caption, shown.drop(columns=["held_out", "reason"])))
    return Section(
        f"Sources: {name}",
        "Which labels do these unreliable reports support, and which reports are worth their price?",
        _design(labels, len(sources), int(summary["n"].max()), entry),
        _finding(summary, labels),
        blocks,
    )


def _design(labels: pd.DataFrame, n_sources: int, seeds: int, entry: SourceSet) -> str:
    splits = (
        f"Each of {seeds} splits learns from {entry.labelled_fraction:.0%} of the {labels['gold'].sum():,} "
        "gold labels and scores the rest."
        if labels["gold"].any()
        else "There are no gold labels, so accuracy cannot be measured."
    )
    return (
        f"{n_sources:,} sources gave {labels['reports'].sum():,} reports on {len(labels):,} items. {splits} "
        f"A report costs {entry.prices.report:g} and an error {entry.prices.error:g}."
    )


def _finding(summary: pd.DataFrame, labels: pd.DataFrame) -> str:
    mean = summary.set_index(["strategy", "metric"])["mean"]
    share = f"with {mean['adaptive', 'share_of_reports']:.0%} of the reports"
    still_open = f"{labels['open'].sum():,} of {len(labels):,} items are worth another report"
    if not labels["gold"].any():
        kept = mean["adaptive", "agreement"]
        return f"Stopping early keeps {kept:.1%} of the labels {share}, and {still_open}."
    return (
        f"Learned reliabilities are right on {mean['learned', 'accuracy']:.1%} of held-out items against "
        f"{mean['majority', 'accuracy']:.1%} for a majority vote, stopping early reaches "
        f"{mean['adaptive', 'accuracy']:.1%} {share}, and {still_open}."
    )
