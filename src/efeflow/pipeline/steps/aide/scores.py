"""Score every strategy's reports in the same way."""

from pathlib import Path

import numpy as np
import pandas as pd

from efeflow.aide.briefs import periods
from efeflow.aide.claims import unsupported_claims
from efeflow.aide.consistency import read_directions
from efeflow.aide.evidence import build_lexicon, gather_evidence
from efeflow.aide.grounding import reasons_are_supported
from efeflow.aide.hardware import use_threads
from efeflow.aide.overlap import overlap_scores
from efeflow.aide.strategies import ABLATIONS, BASELINES, in_order
from efeflow.aide.trend import PROBABILITIES, UNKNOWN, Trend, define_trend, named_directions
from efeflow.aide.wording import sentences, words
from efeflow.pipeline.tables import read_table, write_table
from efeflow.settings.aide import Job, Outlook
from efeflow.stats.scores import log_loss


def run(
    corpus: Path,
    written: Path,
    trans_seq: Path,
    pretrained: Path,
    trials: Path,
    reports: Path,
    outlook: Outlook,
    score_name: str,
    layer: int,
    synthetic: bool,
    job: Job,
) -> None:
    """Write the scores of each report. The references are scored too, except for overlap."""
    use_threads(job.threads)
    records = read_table(corpus)
    test = records[records["split"] == "test"].reset_index(drop=True)
    cases = test[["entity", "time"]]
    parts = [
        read_table(written),
        cases.join(read_table(trans_seq), how="inner").assign(strategy="trans_seq"),
        cases.assign(strategy="reference", report=test["reference"])[test["reference"] != ""],
    ]
    table = in_order(pd.concat(parts)).merge(test[["entity", "time", "reference"]].reset_index(names="row"))
    table = table.assign(**_faithfulness(table, records, test, outlook.horizon, score_name))
    if (trend := define_trend(records, outlook)) is not None:
        table = table.assign(**_consistency(table, records, trend.realised(test)[table["row"]], trend))
    compared = table[(table["reference"] != "") & (table["strategy"] != "reference")]
    if len(compared):
        overlap = overlap_scores(
            compared["report"].tolist(), compared["reference"].tolist(), pretrained, layer
        )
        table = table.join(overlap.set_axis(compared.index))
    table = table.assign(reference=table["reference"].where(table["reference"] != ""), synthetic=synthetic)
    write_table(table.drop(columns="row"), trials)
    main = table[table["strategy"].isin(("aide", *BASELINES, *ABLATIONS))]
    write_table(
        main[["strategy", "entity", "time", "report", "reference", "direction", *PROBABILITIES, "synthetic"]],
        reports,
    )


def _faithfulness(
    table: pd.DataFrame, records: pd.DataFrame, test: pd.DataFrame, horizon: int, score_name: str
) -> dict[str, list]:
    lexicon = build_lexicon(records, min_entities=1)
    evidence, period = gather_evidence(test, lexicon), periods(test, horizon)
    cases = list(zip(table["row"], table["report"], strict=True))
    claims, reasons = {}, {}
    for row, report in set(cases):
        claims[row, report] = unsupported_claims(
            report, evidence[row], lexicon, words(f"{score_name} {period[row]}")
        )
        reasons[row, report] = all(reasons_are_supported(part, evidence[row]) for part in sentences(report))
    return {
        "claims": [" ".join(claims[case]) for case in cases],
        "unsupported": [float(bool(claims[case])) for case in cases],
        "unsupported_reasons": [float(not reasons[case]) for case in cases],
    }


def _consistency(
    table: pd.DataFrame, records: pd.DataFrame, realised: np.ndarray, trend: Trend
) -> dict[str, pd.Series]:
    """A strategy without a forecast of its own is held to the one that is read from its text."""
    known = records.assign(realised=trend.realised(records))
    known = known[(known["split"] != "test") & (known["reference"] != "") & (known["realised"] != UNKNOWN)]
    read = read_directions(known["reference"].tolist(), known["realised"].tolist(), table["report"].tolist())
    stated, judged = named_directions(read.argmax(axis=1)), realised != UNKNOWN
    consistency = pd.Series(read.argmax(axis=1) == realised, dtype=float).where(judged)
    return {
        "realised": named_directions(realised),
        "stated": stated,
        "consistency": consistency,
        "agreement": (stated == table["direction"]).astype(float).where(table["direction"].notna()),
        "trend_accuracy": table["trend_accuracy"].fillna(consistency),
        "log_loss": table["log_loss"].fillna(pd.Series(log_loss(read, realised)).where(judged)),
    }
