"""Every strategy's report for the test records, apart from TRANS-SEQ's."""

from pathlib import Path

import numpy as np
import pandas as pd

from efeflow.aide.baselines import retrieved
from efeflow.aide.briefs import briefs, periods
from efeflow.aide.decoder import TextDecoder, source_texts
from efeflow.aide.diffusion import Planner
from efeflow.aide.evidence import gather_evidence
from efeflow.aide.hardware import use_threads
from efeflow.aide.planning import plan_reports
from efeflow.aide.reporter import Request, write_reports
from efeflow.aide.strategies import FORECASTS, STAGES, TEMPLATED, WITHOUT_DIFFUSION, WRITERS, Variant
from efeflow.aide.style import Style
from efeflow.aide.templates import templated_report
from efeflow.aide.trend import PROBABILITIES
from efeflow.pipeline.steps.aide.common import as_matrix
from efeflow.pipeline.tables import read_table, write_table
from efeflow.settings.aide import Job, Writing


def run(
    corpus: Path,
    forecasts: Path,
    style: Path,
    decoder: Path,
    planners: list[Path],
    reports: Path,
    settings: Writing,
    horizon: int,
    score_name: str,
    refit: bool,
    job: Job,
) -> None:
    """Write each report beside the outlook that it was written from. `planners` follows STAGES."""
    use_threads(job.threads)
    records, learnt, writer = read_table(corpus), Style.load(style), TextDecoder.load_if_trained(decoder)
    test = records[records["split"] == "test"].reset_index(drop=True)
    rows, texts = np.arange(len(test)), test["text"].tolist()
    evidence, period = gather_evidence(test, learnt.grounding.lexicon), periods(test, horizon)
    outlooks = {str(name): table for name, table in read_table(forecasts).groupby("strategy", sort=False)}
    outlooks |= dict.fromkeys(WRITERS if writer else ("no_diff", "template"), outlooks["aide"])
    planner = dict(zip(STAGES, map(Planner.load, planners), strict=True)) if writer else {}
    written, requests = {}, {}
    for strategy, table in outlooks.items():
        probabilities = table[PROBABILITIES].to_numpy()
        wanted = briefs(evidence, period, rows, probabilities, settings.hedge_below, score_name)
        if writer is None or strategy in TEMPLATED:
            written[strategy] = list(map(templated_report, wanted))
            continue
        stages, condition = FORECASTS.get(strategy, Variant()).stages, as_matrix(table["condition"])
        diffuse = strategy not in WITHOUT_DIFFUSION
        plans = plan_reports(
            planner[stages], learnt, condition, probabilities, texts, settings.drafts, diffuse
        )
        if strategy.endswith("shuffled"):
            plans = [plans[i] for i in np.random.default_rng(job.seed).permutation(len(plans))]
        requests[strategy] = Request(wanted, plans, checked=not strategy.startswith("unchecked"))
    if writer:
        composed = write_reports(source_texts(test, rows), list(requests.values()), writer, learnt)
        written |= dict(zip(requests, composed, strict=True))
    tables = [table.assign(strategy=name, report=written[name]) for name, table in outlooks.items()]
    known = records[records["split"].isin(["train", "val"] if refit else ["train"])]
    if known["reference"].str.len().any():
        tables.append(test[["entity", "time"]].assign(strategy="retrieval", report=retrieved(known, texts)))
    write_table(pd.concat(tables).drop(columns="condition"), reports)
