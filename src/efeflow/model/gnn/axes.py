"""Put a tensor's axes in order. An order is declared or is the only one that fits: never guessed."""

import re
from math import prod

import numpy as np

from efeflow.errors import InputError
from efeflow.model.gnn.literals import Literal, describe_shape
from efeflow.model.validation import Array, as_distribution

#: How far from 1 a column may sum: enough for 0.333 written three times.
ROUNDING = 1.1e-3
NEXT_PREVIOUS_ACTION = "next_state_previous_state_action"
ACTION_NEXT_PREVIOUS = "action_next_state_previous_state"
ACTION_PREVIOUS_NEXT = "action_previous_state_next_state"
TIME_OUTCOME, OUTCOME_TIME = "time_outcome", "outcome_time"
_ORDERS = {"npa": NEXT_PREVIOUS_ACTION, "anp": ACTION_NEXT_PREVIOUS, "apn": ACTION_PREVIOUS_NEXT}


def squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    """A shape without its axes of length 1, which a literal does not record."""
    return tuple(size for size in shape if size != 1)


def as_likelihood(values: Array, name: str, parents: tuple[int, ...]) -> Array:
    """``values`` as ``[o, *parents]``. The states may be written as one joint axis."""
    outcomes = values.size // prod(parents)
    if values.shape not in (squeezed((outcomes, *parents)), squeezed((outcomes, prod(parents)))):
        raise InputError(
            f"{name} is {describe_shape(values.shape)}, but needs outcomes x {describe_shape(parents)} states"
        )
    tensor = values.reshape(outcomes, *parents)
    if tensor.min() < 0 or _is_stochastic(tensor):
        return as_distribution(tensor, name, tolerance=ROUNDING)
    sums = tensor.sum(axis=0)
    rows = " Its rows sum to 1 instead, but each column must be P(outcome | state)."
    raise InputError(
        f"the columns of {name} must sum to 1, but their sums run from {sums.min():.6g} to {sums.max():.6g}: "
        f"{_worst_column(tensor, name)}.{rows if _is_stochastic(tensor.T) else ''}"
    )


def transition_order(text: str) -> str:
    """The full name of an axis order of B, from any of its spellings."""
    words = re.findall(r"next|prev|current|action", text.lower())
    initials = "".join("p" if word == "current" else word[0] for word in words)
    if initials not in _ORDERS:
        raise InputError(f"{text[:60]!r} is not an axis order of B; use {', or '.join(_ORDERS.values())}")
    return _ORDERS[initials]


def fitting_transitions(
    literal: Literal, states: int, parents: tuple[int, ...], order: str | None
) -> dict[str, Array]:
    """The literal as ``[next, *parents, action]`` under each axis order that fits its shape."""
    actions = literal.values.size // (states * prod(parents))
    # A plain matrix has no action axis that could come first, so the notation's own order holds.
    orders = list(_ORDERS.values()) if actions > 1 or literal.wrapped else [NEXT_PREVIOUS_ACTION]
    fits = {}
    for candidate in [order] if order else orders:
        middle = list(range(1, len(parents) + 1))
        axes = {
            NEXT_PREVIOUS_ACTION: [0, *middle, -1],
            ACTION_NEXT_PREVIOUS: [-1, 0, *middle],
            ACTION_PREVIOUS_NEXT: [-1, *middle, 0],
        }[candidate]
        written = tuple((states, *parents, actions)[axis] for axis in axes)
        first = axes.index(1) if parents else 0
        joined = (*written[:first], prod(parents), *written[first + len(parents) :])
        if literal.values.shape in (squeezed(written), squeezed(joined)):
            fits[candidate] = np.moveaxis(literal.values.reshape(written), range(len(axes)), axes)
    return fits


def as_transition(fits: dict[str, Array], name: str, key: str) -> tuple[str, Array]:
    """The one tensor among ``fits`` whose columns sum to 1, and its order. ``key`` would declare an order."""
    valid = {order: tensor for order, tensor in fits.items() if _is_stochastic(tensor)}
    if not valid:
        tried = "; ".join(f"as {order}, {_worst_column(tensor, name)}" for order, tensor in fits.items())
        hint = ""
        if any(tensor.shape[2:] == (1,) and _is_stochastic(tensor[..., 0].T) for tensor in fits.values()):
            hint = (
                f". Its rows sum to 1: if they are the previous states, set '{key}: {ACTION_PREVIOUS_NEXT}'"
            )
        raise InputError(f"{name} is not stochastic in any axis order that fits it: {tried}{hint}")
    (order, tensor), *others = valid.items()
    if any(other.shape != tensor.shape or np.abs(other - tensor).max() > 1e-12 for _, other in others):
        lines = "".join(f"\n    {key}: {order}" for order in valid)
        raise InputError(
            f"the axis order of {name} is ambiguous: {len(valid)} orders fit and give different models. "
            f"Add the line that you mean under '## ModelParameters':{lines}"
        )
    return order, as_distribution(tensor, name, tolerance=ROUNDING)


def as_preference(values: Array, name: str, outcomes: int, order: str | None) -> Array:
    """``values`` as ``[o]``, or as ``[t, o]`` if it has an axis of time."""
    if values.shape == squeezed((outcomes,)):
        return values.reshape(outcomes)
    steps = values.size // outcomes
    shapes = {TIME_OUTCOME: (steps, outcomes), OUTCOME_TIME: (outcomes, steps)}
    if order and order not in shapes:
        raise InputError(f"{order[:60]!r} is not an axis order of {name}; use {' or '.join(shapes)}")
    fits = [key for key, shape in shapes.items() if squeezed(shape) == values.shape and order in (None, key)]
    if not fits:
        raise InputError(
            f"{name} is {describe_shape(values.shape)}, but its modality has {outcomes} outcomes"
            + (f" and its order is given as {order}" if order else "")
        )
    if len(fits) > 1 and outcomes > 1 and not np.array_equal(values, values.T):
        raise InputError(
            f"the axis order of {name} is ambiguous, as it has as many steps as outcomes. Add "
            f"'c_tensor_order: {TIME_OUTCOME}' or 'c_tensor_order: {OUTCOME_TIME}' under '## ModelParameters'"
        )
    return values.reshape(steps, outcomes) if fits[0] == TIME_OUTCOME else values.reshape(outcomes, steps).T


def _is_stochastic(tensor: Array) -> bool:
    return bool(np.abs(tensor.sum(axis=0) - 1).max() <= ROUNDING)


def _worst_column(tensor: Array, name: str) -> str:
    sums = tensor.sum(axis=0)
    index = np.unravel_index(np.abs(sums - 1).argmax(), sums.shape)
    return f"{name}[{', '.join([':', *map(str, index)])}] sums to {sums[index]:.6g}"
