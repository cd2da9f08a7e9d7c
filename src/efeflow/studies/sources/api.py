"""The sources study on DataFrames: ``reports`` (item, source, report) and ``truth`` (item, truth)."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from efeflow.settings.checking import checked
from efeflow.settings.sources import Monitoring, Prices, Splits
from efeflow.studies.sources.comparison import Comparison, compare
from efeflow.studies.sources.data import encode
from efeflow.studies.sources.labelling import Labelling, label, label_table
from efeflow.studies.sources.learning import learn
from efeflow.studies.sources.splits import run_splits

_PRICES, _MONITORING = Prices(), Monitoring()


def aggregate_reports(
    reports: pd.DataFrame, truth: pd.DataFrame | None = None, *, classes: Sequence[Any] | None = None
) -> pd.DataFrame:
    """Each item's label and its probability, by `learned` or, without truth, by `unsupervised`."""
    data = encode(reports, truth, classes)
    return label_table(data, learn(data.reports, data.labels).beliefs.probabilities)


def label_items(
    reports: pd.DataFrame,
    truth: pd.DataFrame | None = None,
    *,
    classes: Sequence[Any] | None = None,
    report_price: float = _PRICES.report,
    error_price: float = _PRICES.error,
    alpha: float = _MONITORING.alpha,
) -> Labelling:
    """Labels, reliabilities, the source to ask next about each open item, and warnings about the fit."""
    prices, level = _prices_and_level(report_price, error_price, alpha)
    return label(encode(reports, truth, classes), prices, level)


def compare_strategies(
    reports: pd.DataFrame,
    truth: pd.DataFrame | None = None,
    *,
    classes: Sequence[Any] | None = None,
    report_price: float = _PRICES.report,
    error_price: float = _PRICES.error,
    alpha: float = _MONITORING.alpha,
    **splits: Any,
) -> Comparison:
    """Score every strategy over seeded splits of the gold labels.

    Further keywords are the settings ``seeds``, ``first_seed``, ``labelled_fraction``, ``warm_up`` and
    ``frontier``.
    """
    prices, level = _prices_and_level(report_price, error_price, alpha)
    settings, data = checked(Splits, splits, "splits"), encode(reports, truth, classes)
    return compare(data, list(run_splits(data, settings, prices, level)), prices)


def _prices_and_level(report: float, error: float, alpha: float) -> tuple[Prices, float]:
    prices = checked(Prices, {"report": report, "error": error}, "prices")
    return prices, checked(Monitoring, {"alpha": alpha}).alpha
