"""Two-sided tests and effect sizes on paired differences [..., units], and Holm's correction."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import bdtr, stdtr

from efeflow.stats.bootstrap import integer_blocks

Array = NDArray[np.float64]
ROUNDING = 1e-14  # relative differences below this are ties


class SignFlip(NamedTuple):
    """The most sign patterns to try, and the seed from which to draw them if there are more."""

    resamples: int
    seed: int


def differences(strategy: ArrayLike, baseline: ArrayLike) -> Array:
    """strategy - baseline, with differences that are only rounding error set to zero."""
    a, b = np.asarray(strategy, dtype=np.float64), np.asarray(baseline, dtype=np.float64)
    with np.errstate(invalid="ignore"):
        return np.where(np.isclose(a, b, rtol=ROUNDING, atol=0), 0.0, a - b)


def sign_flip_test(d: Array, sign_flip: SignFlip) -> Array:
    """The share of sign patterns whose |mean| is at least the observed one.

    It is exact if `resamples` covers the 2^(n - 1) patterns that are not mirror images of each other.
    Otherwise that many are drawn and the observed one is added: p = (1 + count) / (1 + resamples).
    """
    units = d.shape[-1]
    exact = 2 ** (units - 1) <= sign_flip.resamples
    patterns = (
        _all_patterns(units) if exact else integer_blocks(2, sign_flip.resamples, units, sign_flip.seed)
    )
    rows = d.reshape(-1, units)
    threshold = np.abs(rows.mean(axis=1)) - ROUNDING * np.abs(rows).max(axis=1)
    count = np.zeros(len(rows))
    for bits in patterns:
        signs = (2.0 * bits.T - 1) / units
        step = max(1, 2**22 // len(bits))
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            count[part] += (np.abs(rows[part] @ signs) >= threshold[part, None]).sum(axis=1)
    p = count / 2 ** (units - 1) if exact else (count + 1) / (sign_flip.resamples + 1)
    return np.where(np.isfinite(threshold), p, np.nan).reshape(d.shape[:-1])


def _all_patterns(units: int) -> Iterator[NDArray[np.int64]]:
    """Blocks [rows, units] of every pattern of bits that ends in 0."""
    total, step = 2 ** (units - 1), 2**16
    for start in range(0, total, step):
        yield np.arange(start, min(start + step, total))[:, None] >> np.arange(units) & 1


def standard_deviation(x: Array) -> Array:
    """The sample standard deviation; exactly 0 for a constant, NaN for a single unit."""
    if x.shape[-1] < 2:
        return np.full(x.shape[:-1], np.nan)
    return (x - x[..., :1]).std(axis=-1, ddof=1)


def effect_size(d: Array) -> Array:
    """d_z = mean / standard deviation. NaN where the differences do not vary."""
    sd = standard_deviation(d)
    varies = sd > 100 * ROUNDING * np.abs(d).max(axis=-1)
    return d.mean(axis=-1) / np.where(varies, sd, np.nan)


def paired_t_test(d: Array) -> Array:
    """Student's p for t = d_z sqrt(n). It is 1 if every pair ties, and NaN for any other constant."""
    units = d.shape[-1]
    p = 2 * stdtr(units - 1, -np.abs(effect_size(d)) * np.sqrt(units))
    return np.where((d == 0).all(axis=-1), 1.0, p)


def sign_test(d: Array) -> Array:
    """The exact binomial p for the balance of positive and negative differences, ties left out."""
    positive, negative = (d > 0).sum(axis=-1), (d < 0).sum(axis=-1)
    return np.minimum(1.0, 2 * bdtr(np.minimum(positive, negative), positive + negative, 0.5))


def holm(p: ArrayLike) -> Array:
    """Holm's step-down adjustment of one family of p-values. A NaN counts as a test and stays NaN."""
    values = np.asarray(p, dtype=np.float64)
    order = np.argsort(values)
    adjusted = np.empty_like(values)
    adjusted[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return np.minimum(adjusted, 1.0)
