"""From replicates (strategy, seed, metric, value, conditions) to the summary and contrast tables."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from efeflow.stats import paired
from efeflow.stats.bootstrap import Bootstrap, mean_interval

REPLICATE_COLUMNS = ("strategy", "seed", "metric", "value")
SUMMARY_COLUMNS = ("mean", "sd", "ci_low", "ci_high", "n")
CONTRAST_COLUMNS = ("mean", "ci_low", "ci_high", "n", "dz", "p", "p_t", "p_sign", "p_holm")


class Comparison(NamedTuple):
    """One paired contrast, strategy minus baseline. The primary ones form one Holm family."""

    family: Literal["primary", "exploratory"]
    strategy: str
    baseline: str
    metric: str


def conditions(replicates: pd.DataFrame) -> list[str]:
    """The columns that tell a study's conditions apart."""
    return [column for column in replicates.columns if column not in REPLICATE_COLUMNS]


def summarise(replicates: pd.DataFrame, bootstrap: Bootstrap) -> pd.DataFrame:
    """Mean, standard deviation and interval over seeds, for each strategy, metric and condition."""
    table, samples = _samples(replicates, ["strategy", "metric", *conditions(replicates)])
    statistics = np.full((len(table), len(SUMMARY_COLUMNS)), np.nan)
    with np.errstate(invalid="ignore"):
        for rows, x in samples:
            n = np.full(len(x), x.shape[1])
            sd = paired.standard_deviation(x)
            statistics[rows] = np.column_stack([x.mean(axis=1), sd, *mean_interval(x, bootstrap), n])
    return _with_statistics(table, SUMMARY_COLUMNS, statistics)


def contrast(
    replicates: pd.DataFrame,
    comparisons: Iterable[Comparison],
    primary: Bootstrap,
    exploratory: Bootstrap,
    sign_flip: paired.SignFlip,
) -> pd.DataFrame:
    """Each comparison within each condition, on the seeds that both strategies have."""
    within = conditions(replicates)
    wanted = pd.DataFrame(list(dict.fromkeys(comparisons)), columns=Comparison._fields, dtype=str)
    pairs = wanted.merge(replicates, on=["strategy", "metric"]).merge(
        replicates.rename(columns={"strategy": "baseline", "value": "baseline_value"}),
        on=["baseline", "metric", "seed", *within],
    )
    pairs["value"] = paired.differences(pairs["value"], pairs["baseline_value"])
    table, samples = _samples(pairs, [*Comparison._fields, *within])
    is_primary = (table["family"] == "primary").to_numpy()
    statistics = np.full((len(table), len(CONTRAST_COLUMNS)), np.nan)
    with np.errstate(invalid="ignore"):
        for rows, d in samples:
            interval = np.empty((2, len(d)))
            for chosen, bootstrap in ((is_primary[rows], primary), (~is_primary[rows], exploratory)):
                interval[:, chosen] = mean_interval(d[chosen], bootstrap)
            tests = paired.sign_flip_test(d, sign_flip), paired.paired_t_test(d), paired.sign_test(d)
            n = np.full(len(d), d.shape[1])
            statistics[rows, :-1] = np.column_stack(
                [d.mean(axis=1), *interval, n, paired.effect_size(d), *tests]
            )
    statistics[is_primary, -1] = paired.holm(statistics[is_primary, CONTRAST_COLUMNS.index("p")])
    return _with_statistics(table, CONTRAST_COLUMNS, statistics)


def _samples(
    frame: pd.DataFrame, keys: list[str]
) -> tuple[pd.DataFrame, Iterator[tuple[NDArray[np.intp], NDArray[np.float64]]]]:
    """The distinct keys, and for each sample size those rows with their values in seed order.

    Missing values are left out, so a metric that is undefined on a seed lowers its `n`.
    """
    if frame.duplicated([*keys, "seed"]).any():
        raise ValueError(f"a seed occurs twice for the same {', '.join(keys)}")
    frame = frame.assign(_row=frame.groupby(keys, sort=False, dropna=False, observed=True).ngroup())
    table = frame.drop_duplicates("_row").sort_values("_row")[keys].reset_index(drop=True)
    ordered = frame.dropna(subset="value").sort_values(["_row", "seed"])
    row, values = ordered["_row"].to_numpy(), ordered["value"].to_numpy(dtype=np.float64)
    sizes = np.bincount(row, minlength=len(table))
    return table, (
        (np.flatnonzero(sizes == n), values[sizes[row] == n].reshape(-1, n)) for n in np.unique(sizes[row])
    )


def _with_statistics(
    table: pd.DataFrame, names: tuple[str, ...], statistics: NDArray[np.float64]
) -> pd.DataFrame:
    table = table.assign(**dict(zip(names, statistics.T, strict=True)))
    return table.assign(n=table["n"].fillna(0).astype(np.int64))
