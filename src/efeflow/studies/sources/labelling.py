"""The finished labelling job: every item's label, what to ask next, and what to be wary of."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from efeflow.inference.confusion import ConfusionFit, Floats
from efeflow.settings.sources import Prices
from efeflow.stats.sequential import alarm_times
from efeflow.studies.sources.asking import Panel, recommend
from efeflow.studies.sources.data import Dataset
from efeflow.studies.sources.learning import Learned, Revision, learn
from efeflow.studies.sources.monitoring import Period, criticise, divide_in_time, unidentified

_FEW_LABELS = 30


class Labelling(NamedTuple):
    """What the reports and all the gold labels say. docs/sources.md lists each table's columns."""

    labels: pd.DataFrame
    beliefs: pd.DataFrame
    next: pd.DataFrame
    sources: pd.DataFrame
    reliabilities: pd.DataFrame
    evidence: pd.DataFrame
    warnings: list[str]
    periods: list[Period]
    """Usually one. `next`, `sources` and `reliabilities` come from the last one's model."""
    revisions: list[Revision]


def label(data: Dataset, prices: Prices, alpha: float) -> Labelling:
    """Learn from everything, test the fit, revise it if that helps, and apply the policy to what is left."""
    rng = np.random.default_rng(0)
    whole = learn(data.reports.select(data.arrival), data.labels[data.arrival], alpha)
    evidence = criticise(whole, rng)
    everything = Period(data.arrival, whole)
    periods, in_time = divide_in_time(everything, evidence.get("change", np.zeros(1)), alpha, rng)
    log_joint, probabilities = np.empty((2, len(data.items), len(data.classes)))
    for items, learned in periods:
        log_joint[items], probabilities[items] = learned.beliefs.log_joint, learned.beliefs.probabilities
    current = periods[-1].learned.fit
    panel = Panel.of(current)
    asked = _next(data, current, panel, log_joint, prices)
    paths = [
        pd.DataFrame({"test": test, "items": np.arange(len(path)) + 1, "log_evidence": path})
        for test, path in evidence.items()
    ]
    later_revisions = [r for period in periods if period is not everything for r in period.learned.revisions]
    return Labelling(
        labels=label_table(data, probabilities).assign(open=data.items.isin(asked["item"])),
        beliefs=_long({"item": data.items, "label": data.classes}, _with_gold(data, probabilities)),
        next=asked,
        sources=_source_table(data, current, panel),
        reliabilities=_long(
            {"source": data.sources, "truth": data.classes, "report": data.classes},
            current.confusion.swapaxes(1, 2),
        ),
        evidence=pd.concat(
            paths or [pd.DataFrame(columns=["test", "items", "log_evidence"])], ignore_index=True
        ),
        warnings=[*data.notes, *_caveats(data), *_alarms(data, whole, evidence, periods, alpha)],
        periods=periods,
        revisions=[*whole.revisions, *in_time, *later_revisions],
    )


def label_table(data: Dataset, probabilities: Floats) -> pd.DataFrame:
    """Each item's label with its probability. A gold label is taken as certain."""
    probabilities, gold = _with_gold(data, probabilities), data.has_truth
    labels = data.classes.take(probabilities.argmax(axis=1))
    if (unreported := gold & (data.labels < 0)).any():
        labels = pd.Index(np.where(unreported, data.truth, labels.to_numpy(object)).tolist())
    columns = {"label": labels, "probability": np.where(gold, 1, probabilities.max(axis=1))}
    return pd.DataFrame({"item": data.items, **columns, "gold": gold, "reports": data.reports.sizes})


def _with_gold(data: Dataset, probabilities: Floats) -> Floats:
    labels = data.labels[:, None]
    return np.where(labels >= 0, labels == np.arange(len(data.classes)), probabilities)


def _long(axes: dict[str, pd.Index], probabilities: Floats) -> pd.DataFrame:
    index = pd.MultiIndex.from_product(
        [pd.CategoricalIndex(axis) for axis in axes.values()], names=list(axes)
    )
    return index.to_frame(index=False).assign(probability=probabilities.ravel())


def _next(data: Dataset, fit: ConfusionFit, panel: Panel, log_joint: Floats, prices: Prices) -> pd.DataFrame:
    unsettled = np.flatnonzero(~data.has_truth)
    advice = recommend(
        panel,
        data.reports.select(unsettled),
        log_joint[unsettled],
        np.unique(fit.reports.source),
        prices.report / prices.error,
    )
    return pd.DataFrame(
        {
            "item": data.items.take(unsettled[advice.item]),
            "source": data.sources.take(advice.source),
            "expected_gain": advice.gain,
        }
    )


def _source_table(data: Dataset, fit: ConfusionFit, panel: Panel) -> pd.DataFrame:
    reports = np.bincount(data.reports.pair_source, minlength=len(data.sources))
    columns = {"reports": reports, "accuracy": fit.accuracy, "information": panel.merits()}
    return pd.DataFrame({"source": data.sources, **columns})


def _caveats(data: Dataset) -> Iterator[str]:
    n_labels = int((data.labels >= 0).sum())
    if reason := unidentified(data.reports, data.labels):
        yield f"The reliabilities are {reason}. They and the probabilities rest on assumptions alone."
    if not n_labels:
        yield (
            "There are no gold labels, so two things cannot be identified: whether the sources beat chance, "
            "which is assumed, and whether they share their errors, for which the probabilities make only a "
            "typical allowance. A few dozen gold labels on random items would settle both."
        )
    elif n_labels < _FEW_LABELS:
        yield f"With only {n_labels} gold labels, scores are rough and calibration leans on its prior."


def _alarms(
    data: Dataset, whole: Learned, evidence: dict[str, Floats], periods: list[Period], alpha: float
) -> Iterator[str]:
    seen = {test: alarm_times(path, alpha) for test, path in evidence.items()}
    if np.isfinite(seen.get("change", np.nan)):
        starts = ", ".join(repr(str(data.items[period.items[0]])) for period in periods[1:])
        outcome = (
            f"A new model takes over from item {starts}, having predicted held-out reports better."
            if starts
            else "A model of the later items alone was not shown to be better, so one model is kept; "
            "the kind of item may have changed rather than the sources."
        )
        yield f"The sources' agreement has changed (alarm after {seen['change']:,.0f} items). {outcome}"
    if np.isfinite(seen.get("overconfidence", np.nan)):
        known = whole.beliefs.labels >= 0
        own = whole.beliefs.uncalibrated[known]
        claimed = own.max(axis=1).mean()
        right = (own.argmax(axis=1) == whole.beliefs.labels[known]).mean()
        yield (
            f"The gold labels refute the model of independent sources: it claims {claimed:.0%} "
            f"and is right on {right:.0%}. The calibrated probabilities claim "
            f"{whole.beliefs.probabilities[known].max(axis=1).mean():.0%}."
        )
    if any(revision.decision.accepted for revision in whole.revisions):
        yield "The sources' agreement misleads: the gold labels alone did better, so the fit was revised."
