"""Arrays with named axes, as long tables."""

from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def long_table(axes: Mapping[str, Any], **columns: ArrayLike) -> pd.DataFrame:
    """A row for each combination of the axes' labels, in C order. Each column broadcasts to that shape."""
    labels = [np.asarray(list(values)) for values in axes.values()]
    shape = tuple(map(len, labels))
    table = {}
    for position, (name, values) in enumerate(zip(axes, labels, strict=True)):
        codes = np.arange(len(values), dtype=np.int32).repeat(prod(shape[position + 1 :]))
        codes = np.tile(codes, prod(shape[:position]))
        table[name] = pd.Categorical.from_codes(codes, values) if values.dtype.kind == "U" else values[codes]
    for name, column in columns.items():
        table[name] = np.broadcast_to(column, shape).ravel()
    return pd.DataFrame(table, copy=False)


def replicate_table(means: Mapping[str, Mapping[str, ArrayLike]], seeds: ArrayLike) -> pd.DataFrame:
    """``replicates.parquet`` from ``means[strategy][metric][seed]``."""
    values = np.array([list(metrics.values()) for metrics in means.values()], dtype=float)
    axes = {"strategy": means, "seed": seeds, "metric": next(iter(means.values()))}
    return long_table(axes, value=values.swapaxes(1, 2))
