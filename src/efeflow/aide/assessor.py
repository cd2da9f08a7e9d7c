"""A trained model at work: reports and outlooks for new entities."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from efeflow.aide.briefs import briefs, periods
from efeflow.aide.corpus import known_scores
from efeflow.aide.decoder import TextDecoder, source_texts
from efeflow.aide.diffusion import Planner
from efeflow.aide.encoder import SentenceEncoder
from efeflow.aide.evidence import gather_evidence
from efeflow.aide.forecast import Forecaster
from efeflow.aide.planning import plan_reports
from efeflow.aide.reporter import Request, write_reports
from efeflow.aide.style import Style
from efeflow.aide.templates import templated_report
from efeflow.aide.trend import outlook_table
from efeflow.settings.aide import ModelCard

log = logging.getLogger(__name__)


def assess_records(folder: Path, card: ModelCard, records: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    """The report and outlook at some rows of ordered records."""
    forecaster, style = Forecaster.load(folder / "dynamics"), Style.load(folder / "style")
    if forecaster.trend is None:  # it has never seen a score
        records = records.assign(score=np.nan)
    elif unscored := known_scores(records).iloc[rows].isna().sum():
        log.warning("%d of %d reports have no outlook, as no score is on record", unscored, len(rows))
    embeddings = SentenceEncoder.load(folder / "encoder").embed(records["text"].tolist())
    observed = forecaster.observer.observe(records, embeddings)
    forecast = forecaster.forecast(records, observed, rows, card.policies, card.preference)
    evidence = gather_evidence(records, style.grounding.lexicon)
    period = periods(records, forecaster.observer.config["horizon"])
    wanted = briefs(evidence, period, rows, forecast.probabilities, card.writing.hedge_below, card.score_name)
    if (decoder := TextDecoder.load_if_trained(folder / "decoder")) is None:
        reports = list(map(templated_report, wanted))
    else:
        planner, texts = Planner.load(folder / "diffusion"), records["text"].iloc[rows].tolist()
        plans = plan_reports(
            planner, style, forecast.condition, forecast.probabilities, texts, card.writing.drafts
        )
        [reports] = write_reports(source_texts(records, rows), [Request(wanted, plans)], decoder, style)
    return outlook_table(records, rows, forecast.probabilities).assign(
        expected_change=forecast.change,
        hedged=[brief.uncertain for brief in wanted],
        policy=forecast.policies.loc[forecast.policies["selected"], "policy"].to_numpy(),
        report=reports,
    )
