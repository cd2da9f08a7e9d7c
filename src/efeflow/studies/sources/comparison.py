"""Score the splits against the held-out gold labels, as tidy tables."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from efeflow.inference.confusion import Indices
from efeflow.settings.sources import Prices
from efeflow.stats.calibration import calibration_bins, calibration_error
from efeflow.stats.scores import brier, log_loss
from efeflow.studies.sources.data import Dataset
from efeflow.studies.sources.splits import Split


class Comparison(NamedTuple):
    """The strategies side by side. docs/sources.md lists each table's columns."""

    replicates: pd.DataFrame
    frontier: pd.DataFrame
    calibration: pd.DataFrame


def compare(data: Dataset, splits: Sequence[Split], prices: Prices) -> Comparison:
    """The tables of scores."""
    replicates = [
        (strategy, split.seed, metric, value)
        for split in splits
        for strategy in split.predictions
        for metric, value in _metrics(data, split, strategy).items()
    ]
    return Comparison(
        pd.DataFrame(replicates, columns=["strategy", "seed", "metric", "value"]),
        _frontier(data, splits, prices),
        _calibration(data, splits),
    )


def posteriors(data: Dataset, splits: Sequence[Split]) -> Iterator[pd.DataFrame]:
    """Every item's probability of every class, one strategy and split at a time."""
    item, label = np.divmod(np.arange(len(data.items) * len(data.classes), dtype=np.int32), len(data.classes))
    names = {"item": _named(item, data.items), "label": _named(label, data.classes)}
    for split in splits:
        for strategy, prediction in split.predictions.items():
            columns = {**names, "probability": prediction.probabilities.ravel()}
            yield _part(strategy, split.seed, **columns, held_out=~split.labelled[item])


def trials(data: Dataset, splits: Sequence[Split]) -> Iterator[pd.DataFrame]:
    """The scored items, one strategy and split at a time."""
    for split in splits:
        item = np.flatnonzero(split.scored)
        labels = data.labels[item]
        for strategy, prediction in split.predictions.items():
            probabilities = prediction.probabilities[item]
            yield _part(
                strategy,
                split.seed,
                item=_named(item, data.items),
                truth=pd.array(data.truth[item], dtype="str"),
                label=_named(probabilities.argmax(axis=1), data.classes),
                probability=probabilities.max(axis=1),
                log_loss=np.where(labels >= 0, log_loss(probabilities, labels), np.nan),
                brier=np.where(labels >= 0, brier(probabilities, labels), np.nan),
                observations=prediction.observations[item],
                available=data.reports.sizes[item],
            )


def _named(codes: np.ndarray, names: pd.Index) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, names, validate=False)


def _part(strategy: str, seed: int, **columns: Any) -> pd.DataFrame:
    codes = np.zeros(len(columns["item"]), np.int8)
    return pd.DataFrame(
        {"strategy": _named(codes, pd.Index([strategy])), "seed": seed, **columns}, copy=False
    )


def _outcome(data: Dataset, split: Split, chosen: Indices, observations: Indices) -> dict[str, float]:
    """The metrics that need no probabilities."""
    scored = split.scored
    reference = split.predictions["learned"].probabilities.argmax(axis=1)
    metrics = {
        "observations": observations[scored].mean(),
        "share_of_reports": observations[scored].sum() / max(data.reports.sizes[scored].sum(), 1),
        "agreement": (chosen == reference)[scored].mean(),
    }
    return (
        {"accuracy": (chosen == data.labels)[scored].mean(), **metrics} if data.has_truth.any() else metrics
    )


def _metrics(data: Dataset, split: Split, strategy: str) -> dict[str, float]:
    probabilities, observations = split.predictions[strategy]
    metrics = _outcome(data, split, probabilities.argmax(axis=1), observations)
    metrics["confidence"] = probabilities[split.scored].max(axis=1).mean()
    if (known := split.scored & (data.labels >= 0)).any():
        metrics["log_loss"] = log_loss(probabilities[known], data.labels[known]).mean()
        metrics["brier"] = brier(probabilities[known], data.labels[known]).mean()
        metrics["calibration_error"] = calibration_error(*_claims(data, split, strategy))
    return metrics


def _claims(data: Dataset, split: Split, strategy: str) -> tuple[np.ndarray, np.ndarray]:
    """The probability of each scored item's chosen label, and whether that label is right."""
    known = split.scored & data.has_truth
    probabilities = split.predictions[strategy].probabilities[known]
    return probabilities.max(axis=1), probabilities.argmax(axis=1) == data.labels[known]


def _calibration(data: Dataset, splits: Sequence[Split]) -> pd.DataFrame:
    frames = []
    for strategy in splits[0].predictions:
        claimed, right = zip(*(_claims(data, split, strategy) for split in splits), strict=True)
        bins = calibration_bins(np.concatenate(claimed), np.concatenate(right))
        error = np.abs(bins.forecast - bins.frequency) * bins.size / bins.size.sum()
        frames.append(pd.DataFrame({"strategy": strategy, **bins._asdict(), "error": error}))
    return pd.concat(frames, ignore_index=True)


def _frontier(data: Dataset, splits: Sequence[Split], prices: Prices) -> pd.DataFrame:
    keys = ["strategy", "error_price", "budget"]
    points = pd.DataFrame(
        {key: getattr(point, key) for key in keys} | _outcome(data, split, point.chosen, point.observations)
        for split in splits
        for point in split.frontier
    )
    metrics = ["observations", "share_of_reports", "accuracy", "agreement"]
    frontier = points.reindex(columns=keys + metrics).groupby(keys, dropna=False).mean().reset_index()
    return frontier.assign(
        cost=prices.report * frontier["observations"] + prices.error * (1 - frontier["accuracy"])
    )
