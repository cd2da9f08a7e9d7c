"""Checks that turn a caller's arrays into trusted ones, or say exactly what is wrong with them."""

from collections.abc import Sequence
from math import inf
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from efeflow.errors import InputError

Array = NDArray[Any]

#: How far from 1 a distribution may sum: what single precision loses, and far below any typing error.
TOLERANCE = 1e-5
_ROUNDING = 1e-13


def place(name: str, index: Sequence[object]) -> str:
    """Spell a position as numpy would: ``A[:, 2]``."""
    return f"{name}[{', '.join(map(str, index))}]" if len(index) else name


def is_list(value: Any) -> bool:
    """Whether ``value`` holds separate parts: a list, a tuple, or pymdp's array of objects."""
    return isinstance(value, list | tuple) or (
        isinstance(value, np.ndarray) and value.dtype == object and value.ndim == 1
    )


def as_numbers(values: ArrayLike, name: str) -> Array:
    """View ``values`` as a rectangular array of real numbers."""
    try:
        array = np.asarray(values)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not a rectangular array of numbers") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {array.dtype.name} values")
    return array


def as_finite(values: ArrayLike, name: str) -> Array:
    """Copy ``values`` to a float64 array that has no empty axis and only finite entries."""
    array = np.array(as_numbers(values, name), dtype=np.float64, order="C")
    if array.size == 0:
        raise InputError(f"{name} has an empty axis: its shape is {array.shape}")
    if not np.isfinite(array).all():
        index = tuple(np.argwhere(~np.isfinite(array))[0])
        raise InputError(f"{place(name, index)} is {array[index]}; every entry must be finite")
    return array


def as_nonnegative(values: ArrayLike, name: str) -> Array:
    """Copy ``values`` to a finite float64 array without negative entries."""
    array = as_finite(values, name)
    if array.min() < 0:
        index = tuple(np.argwhere(array < 0)[0])
        raise InputError(f"{place(name, index)} is {array[index]:g}; entries cannot be negative")
    return array


def as_distribution(values: ArrayLike, name: str, *, axis: int = 0, tolerance: float = TOLERANCE) -> Array:
    """Copy ``values`` to float64 distributions along ``axis``, normalising away errors within ``tolerance``.

    Sums that are off only in the last digits are left alone, so a second pass changes no bit.
    """
    array = as_nonnegative(values, name)
    if array.ndim == 0:
        raise InputError(f"{name} must be an array of probabilities, not a single number")
    sums = array.sum(axis=axis, keepdims=True)
    errors = np.abs(sums - 1)
    if errors.max() > tolerance:
        found = tuple(np.argwhere(errors > tolerance)[0])
        if array.ndim == 1:
            raise InputError(f"{name} sums to {sums[found]:.8g}, not 1")
        index: list[object] = list(found)
        index[axis] = ":"
        kind = "column" if axis == 0 else "row"
        raise InputError(f"{kind} {place(name, index)} sums to {sums[found]:.8g}, not 1")
    return np.divide(array, sums, out=array, where=errors > _ROUNDING)


def as_beliefs(values: ArrayLike, size: int, name: str = "beliefs") -> Array:
    """Check distributions ``[n, size]`` or ``[size]`` without copying; all but float32 becomes float64."""
    array = as_numbers(values, name)
    if array.dtype != np.float32:
        array = array.astype(np.float64, copy=False)
    if array.ndim not in (1, 2) or array.shape[-1] != size:
        raise InputError(f"{name} must have shape [n, {size}] or [{size}], not {list(array.shape)}")
    if array.size:
        # Three quick passes that any NaN fails; the slow check runs only to find the fault.
        sums = array @ np.ones(size, array.dtype)
        if not (array.min() >= 0 and sums.min() >= 1 - TOLERANCE and sums.max() <= 1 + TOLERANCE):
            as_distribution(array, name, axis=-1)
    return array


def as_indices(values: ArrayLike, sizes: Sequence[int], name: str) -> Array:
    """Check whole numbers ``[..., len(sizes)]`` whose column ``k`` lies in ``range(sizes[k])``."""
    array = as_numbers(values, name)
    if array.dtype.kind == "i" and array.size and array.min() >= 0 and array.max() < min(sizes):
        return array.astype(np.intp, copy=False)
    valid = (array >= 0) & (array < np.asarray(sizes))
    if array.dtype.kind == "f":
        valid &= array == np.floor(array)
    if not valid.all():
        index = tuple(np.argwhere(~valid)[0])
        where = place(name, index if len(sizes) > 1 else index[:-1])
        raise InputError(
            f"{where} is {array[index]}; it must be a whole number from 0 to {sizes[index[-1]] - 1}"
        )
    return array.astype(np.intp, copy=False)


def as_count(value: object, name: str, least: int = 1) -> int:
    """Check a whole number that is at least ``least``."""
    if isinstance(value, bool) or not isinstance(value, int | Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def as_positive(value: object, name: str) -> float:
    """Check a finite number above zero."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < inf:
        raise InputError(f"{name} must be a finite number above 0, not {value!r}")
    return float(value)
