"""From scores of records to summaries and paired contrasts, resampling whole entities.

A metric is pooled over records (for BLEU, over n-gram counts), so it is a function of totals, and an
entity's share of those totals is all that resampling needs.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from sacrebleu import BLEU

from efeflow.stats import summary as tables
from efeflow.stats.bootstrap import Bootstrap, percentile_interval, resample_counts
from efeflow.stats.paired import SignFlip

BLEU_COUNTS = [
    f"bleu_{name}"
    for name in (*(f"{kind}{n}" for kind in ("match", "total") for n in "1234"), "length", "reference")
]
METRICS = (
    *("bleu", "rouge_l", "bertscore", "consistency", "trend_accuracy", "log_loss"),
    *("agreement", "unsupported", "unsupported_reasons", "human"),
)


class Pooled(NamedTuple):
    """One strategy's metric, as each entity's totals."""

    strategy: str
    metric: str
    totals: pd.DataFrame

    def of(self, totals: np.ndarray) -> np.ndarray:
        """The metric for each row of summed totals."""
        if self.metric != "bleu":
            return totals[:, 0] / totals[:, 1]
        rows = np.rint(totals).astype(int).tolist()
        return np.array(
            [BLEU.compute_bleu(x[:4], x[4:8], x[8], x[9], smooth_method="exp").score for x in rows]
        )

    def value(self) -> float:
        """The metric over all entities."""
        return float(self.of(self.totals.to_numpy().sum(axis=0, keepdims=True))[0])

    def resampled(self, bootstrap: Bootstrap) -> np.ndarray:
        """The metric in each bootstrap sample of entities."""
        totals = self.totals.to_numpy()
        return np.concatenate(
            [self.of(counts @ totals) for counts in resample_counts(len(totals), bootstrap)]
        )

    def pseudo_values(self) -> np.ndarray:
        """Each entity's part in the metric θ: the jackknife's n θ - (n - 1) θ_without, centred on θ."""
        totals = self.totals.to_numpy()
        without = self.of(totals.sum(axis=0) - totals) if len(totals) > 1 else np.zeros(1)
        return self.value() + (len(totals) - 1) * (without.mean() - without)


def pool(trials: pd.DataFrame) -> list[Pooled]:
    """Every metric that a strategy has values of."""
    pooled = []
    for strategy, group in trials.groupby("strategy", sort=False):
        for metric in METRICS:
            columns = BLEU_COUNTS if metric == "bleu" else [metric]
            if columns[0] in group and len(known := group.dropna(subset=columns)):
                entities = known.groupby("entity")
                totals = (
                    entities[columns].sum() if metric == "bleu" else entities[metric].agg(["sum", "count"])
                )
                pooled.append(Pooled(str(strategy), metric, totals))
    return pooled


def replicates(pooled: Iterable[Pooled], pseudo: bool = False) -> pd.DataFrame:
    """Each entity's own value (or its pseudo-value), with the entity in the column `seed`."""
    parts = [
        (p.strategy, entity, p.metric, value)
        for p in pooled
        for entity, value in zip(
            p.totals.index, p.pseudo_values() if pseudo else p.of(p.totals.to_numpy()), strict=True
        )
    ]
    return pd.DataFrame(parts, columns=list(tables.REPLICATE_COLUMNS))


def _interval(resampled: np.ndarray, units: int, confidence: float) -> np.ndarray:
    return percentile_interval(resampled, confidence) if units > 1 else np.full(2, np.nan)


def summarise(pooled: Iterable[Pooled], bootstrap: Bootstrap) -> pd.DataFrame:
    """The pooled metric with its interval; `sd` is the spread of the entities' own values."""
    rows = []
    for p in pooled:
        interval = _interval(p.resampled(bootstrap), len(p.totals), bootstrap.confidence)
        spread = pd.Series(p.of(p.totals.to_numpy())).std()
        rows.append((p.strategy, p.metric, p.value(), spread, *interval, len(p.totals)))
    return pd.DataFrame(rows, columns=["strategy", "metric", *tables.SUMMARY_COLUMNS])


def contrast(
    pooled: Iterable[Pooled],
    comparisons: Iterable[tables.Comparison],
    primary: Bootstrap,
    exploratory: Bootstrap,
    sign_flip: SignFlip,
) -> pd.DataFrame:
    """Differences of pooled metrics with bootstrap intervals. The tests run on pseudo-values."""
    named = {(p.strategy, p.metric): p for p in pooled}
    table = tables.contrast(
        replicates(named.values(), pseudo=True), comparisons, primary, exploratory, sign_flip
    )
    for row in table.itertuples():
        a, b = named[row.strategy, row.metric], named[row.baseline, row.metric]
        shared = a.totals.index.intersection(b.totals.index)
        a, b = (p._replace(totals=p.totals.loc[shared]) for p in (a, b))
        bootstrap = primary if row.family == "primary" else exploratory
        difference = a.resampled(bootstrap) - b.resampled(bootstrap)
        interval = _interval(difference, len(shared), bootstrap.confidence)
        table.loc[row.Index, ["mean", "ci_low", "ci_high"]] = [a.value() - b.value(), *interval]
    return table
