"""Label every item with all that is known."""

import logging
from pathlib import Path

import pandas as pd

from efeflow.pipeline.exports import write_csv
from efeflow.pipeline.model_store import store_models
from efeflow.pipeline.steps.sources.inputs import read_dataset
from efeflow.pipeline.tables import write_table
from efeflow.settings.sources import Prices, SourceTables
from efeflow.studies.revision import Decision, ledger_row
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
    ledger: Path,
    models: Path,
) -> None:
    """Write the labels, what to ask next, the sources' reliabilities, and every model behind them."""
    result = label(read_dataset(tables), prices, alpha)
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

    # A fit that is both a parent and in force is stored once.
    names = {id(fit): f"period_{n}" for n, fit in enumerate(result.periods[:-1], 1)} | {
        id(result.periods[-1]): "final"
    }
    fits = {
        id(fit): fit for fit in (*result.periods, *(f for r in result.revisions for f in (r.parent, r.child)))
    }
    names |= {key: f"candidate_{n}" for n, key in enumerate([key for key in fits if key not in names], 1)}
    digests = store_models({names[key]: as_model(fit) for key, fit in fits.items()}, models)
    rows = [
        ledger_row(
            digests[names[id(r.parent)]], digests[names[id(r.child)]], r.decision, candidate=r.candidate
        )
        for r in result.revisions
    ]
    write_table(pd.DataFrame(rows, columns=["candidate", "parent", "child", *Decision._fields]), ledger)
