"""Label every item with all that is known."""

import json
import logging
from functools import cache
from pathlib import Path

import pandas as pd

from efeflow.inference.confusion import ConfusionFit
from efeflow.pipeline.exports import write_csv
from efeflow.pipeline.model_store import store_model
from efeflow.pipeline.steps.sources.inputs import read_dataset
from efeflow.pipeline.tables import write_table
from efeflow.settings.sources import Prices, SourceTables
from efeflow.studies.revision import Decision, ledger_row
from efeflow.studies.sources.data import Dataset
from efeflow.studies.sources.labelling import label
from efeflow.studies.sources.learning import as_model

log = logging.getLogger(__name__)


def run(
    tables: SourceTables,
    prices: Prices,
    alpha: float,
    labels: Path,
    labels_csv: Path,
    beliefs: Path,
    ask_next: Path,
    ask_next_csv: Path,
    sources: Path,
    reliabilities: Path,
    evidence: Path,
    warnings: Path,
    periods: Path,
    ledger: Path,
    models: Path,
) -> None:
    """Write the labels, what to ask next, the sources' reliabilities, and every model behind them."""
    data = read_dataset(tables)
    result = label(data, prices, alpha)
    write_table(result.labels, labels)
    write_csv(result.labels, labels_csv)
    write_table(result.beliefs, beliefs)
    write_table(result.next, ask_next)
    write_csv(result.next, ask_next_csv)
    write_table(result.sources, sources)
    write_table(result.reliabilities, reliabilities)
    write_table(result.evidence, evidence)
    write_table(pd.DataFrame({"warning": result.warnings}, dtype="str"), warnings)
    for warning in result.warnings:
        log.warning("%s: %s", tables.reports.name, warning)

    annotation = _annotation(data)

    @cache
    def stored(fit: ConfusionFit) -> str:
        return store_model(as_model(fit), models, "Sources", annotation)

    spans = [(data.items[p.items[0]], len(p.items), stored(p.learned.fit)) for p in result.periods]
    write_table(pd.DataFrame(spans, columns=["first_item", "items", "model"]), periods)
    rows = [
        ledger_row(stored(r.parent), stored(r.child), r.decision, candidate=r.candidate)
        for r in result.revisions
    ]
    types = {"candidate": str, "parent": str, "child": str, **Decision.__annotations__}
    write_table(pd.DataFrame(rows, columns=list(types)).astype(types), ledger)


def _annotation(data: Dataset) -> str:
    return (
        f"The states are the classes {json.dumps(list(data.classes), ensure_ascii=False)}.\n"
        f"Outcome s * {len(data.classes)} + o is a report of class o by source s, drawn uniformly from the "
        f"{len(data.sources)} in sources.parquet and counted from 0."
    )
