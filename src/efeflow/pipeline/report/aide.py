"""The report's section for each AIDE corpus."""

from pathlib import Path

import pandas as pd

from efeflow.aide.labels import METRIC_LABELS, STRATEGY_LABELS
from efeflow.pipeline.report.blocks import (
    Block,
    Note,
    Picture,
    Quote,
    Section,
    Table,
    contrast_table,
    interval,
    interval_table,
)
from efeflow.pipeline.tables import read_table
from efeflow.settings.aide import Corpus
from efeflow.settings.config import Config

_TABLES = {
    "quality": (
        "Overlap with the references, and agreement with what followed.",
        ("bleu", "rouge_l", "bertscore", "consistency", "human"),
    ),
    "outlook": (
        "The outlook. A strategy without one is held to the direction read from its text.",
        ("trend_accuracy", "log_loss", "agreement"),
    ),
    "faithfulness": (
        "Shares of reports with a number or name that the history lacks, and with a reason that the latest "
        "record lacks. AIDE's own check applies the same rules, or stricter ones.",
        ("unsupported", "unsupported_reasons"),
    ),
}
_PAPER = pd.DataFrame(
    [
        ("MBE", 0.34, 0.48, 0.72, 0.62),
        ("DAI", 0.42, 0.54, 0.75, 0.67),
        ("TRANS-SEQ", 0.52, 0.58, 0.79, 0.71),
        ("SSM-GEN", 0.55, 0.60, 0.81, 0.74),
        ("AIDE", 0.60, 0.63, 0.83, 0.76),
    ],
    columns=["strategy", "BLEU (0 to 1)", "ROUGE-L", "BERTScore", "Consistency"],
)
_PICTURES = {
    "comparison": "Lower is better for log loss and unsupported claims.",
    "calibration": "Calibration of AIDE's outlook.",
    "planning_horizon": "The planning horizon H. An outlook can see no more than H steps.",
    "policy_count": "The number of candidate policies J.",
    "case": "The sharpest turning point among the test entities.",
}
_SAMPLES = 3


def sections(results: Path, config: Config) -> list[Section]:
    """One section for each corpus."""
    assert config.aide is not None
    validated = config.aide.cross_validation is not None
    return [
        _section(results / "aide" / name, name, corpus, validated)
        for name, corpus in config.aide.corpora.items()
    ]


def _section(folder: Path, name: str, corpus: Corpus, validated: bool) -> Section:
    summary, contrasts = (read_table(folder / f"{table}.parquet") for table in ("summary", "contrasts"))
    blocks: list[Block] = []
    if corpus.synthetic:
        blocks.append(Note("This corpus is synthetic: its scores say nothing about real records."))
    blocks += _samples(read_table(folder / "reports.parquet"), corpus.synthetic)
    for table, (caption, metrics) in _TABLES.items():
        if present := {m: METRIC_LABELS[m] for m in metrics if (summary["metric"] == m).any()}:
            blocks.append(Table(f"aide_{name}_{table}", caption, _labelled(interval_table(summary, present))))
    if not (summary["metric"] == "human").any():
        blocks.append(Note("No ratings were given, so there is no human score."))
    if len(primary := contrasts[contrasts["family"] == "primary"]):
        caption = "AIDE minus each baseline, paired by entity."
        blocks.append(Table(f"aide_{name}_contrasts", caption, _labelled(contrast_table(primary))))
    if validated and len(folds := read_table(folder / "cross_validation/summary.parquet")):
        present = {
            m: METRIC_LABELS[m]
            for m in ("bleu", "rouge_l", "trend_accuracy", "log_loss")
            if (folds["metric"] == m).any()
        }
        caption = "Grouped cross-validation over the entities outside the test set."
        blocks.append(
            Table(f"aide_{name}_cross_validation", caption, _labelled(interval_table(folds, present)))
        )
    blocks += [Picture(folder / f"figures/{figure}.png", caption) for figure, caption in _PICTURES.items()]
    caption = "The paper's Table 2. Its corpus is private, so these figures cannot be compared with ours."
    blocks.append(Table(f"aide_{name}_paper", caption, _PAPER))
    return Section(
        f"AIDE: {name}{' (synthetic)' if corpus.synthetic else ''}",
        "Can a history of text records be turned into a faithful report with a calibrated outlook?",
        _design(read_table(folder / "corpus.parquet"), read_table(folder / "excluded.parquet"), corpus),
        _finding(summary),
        blocks,
    )


def _labelled(table: pd.DataFrame) -> pd.DataFrame:
    return table.replace({"strategy": STRATEGY_LABELS, "baseline": STRATEGY_LABELS, "metric": METRIC_LABELS})


def _samples(reports: pd.DataFrame, synthetic: bool) -> list[Block]:
    """The middle record of the first few test entities."""
    quotes: list[Block] = []
    for _, own in list(reports[reports["strategy"] == "aide"].groupby("entity"))[:_SAMPLES]:
        row = own.iloc[len(own) // 2]
        time = f"{row.time:g}" if isinstance(row.time, float) else str(row.time).removesuffix(" 00:00:00")
        outlook = f": falling {row.p_falling:.2f}, flat {row.p_flat:.2f}, rising {row.p_rising:.2f}"
        heading = f"{row.entity}{' (synthetic)' if synthetic else ''}, {time}"
        quotes.append(Quote(heading + (outlook if pd.notna(row.direction) else ""), row.report))
    return quotes


def _design(records: pd.DataFrame, excluded: pd.DataFrame, corpus: Corpus) -> str:
    entities = records.groupby("split")["entity"].nunique()
    reasons = "; ".join(
        f"{count} for {reason!r}" for reason, count in excluded["reason"].value_counts().items()
    )
    outlook = f"The outlook is the trend of the {corpus.score_name} {corpus.horizon} records ahead."
    return (
        f"{len(records):,} records of {entities.sum()} entities: {entities['train']} for training, "
        f"{entities['val']} for validation and {entities['test']} for testing. "
        f"Lines excluded: {reasons or 'none'}. "
        f"{outlook if records['score'].notna().any() else 'There are no scores, and so no outlook.'} "
        "Intervals and contrasts resample the test entities."
    )


def _finding(summary: pd.DataFrame) -> str:
    rows = summary.set_index(["strategy", "metric"])
    parts = []
    for metric, phrase, rival, digits in (
        ("bleu", "reaches BLEU {}", "trans_seq", 1),
        ("trend_accuracy", "has a trend accuracy of {}", "mbe", 2),
        ("unsupported", "makes an unsupported claim in a share {} of its reports", "trans_seq", 2),
    ):
        if ("aide", metric) in rows.index:
            mean, low, high = rows.loc[("aide", metric), ["mean", "ci_low", "ci_high"]]
            ours = phrase.format(interval(mean, low, high, digits=digits))
            theirs = rows["mean"].get((rival, metric))
            parts.append(
                ours + ("" if theirs is None else f" ({STRATEGY_LABELS[rival]}: {theirs:.{digits}f})")
            )
    return f"On the test entities AIDE {', '.join(parts[:-1])}{' and ' if parts[1:] else ''}{parts[-1]}."
