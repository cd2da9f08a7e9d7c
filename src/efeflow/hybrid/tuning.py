"""Coordinate search over a strategy's settings, with a fixed budget of evaluations."""

from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from efeflow.hybrid.protocol import Floats
from efeflow.settings.checking import checked
from efeflow.settings.hybrid import Strategy
from efeflow.settings.merging import merged


class Evaluation(NamedTuple):
    """One point of the search."""

    values: dict[str, Any]
    utility: float
    accepted: bool


def nested(values: Mapping[str, Any]) -> dict[str, Any]:
    """{"a.b": 1} as {"a": {"b": 1}}."""
    tree: dict[str, Any] = {}
    for path, value in values.items():
        for key in reversed(path.split(".")):
            value = {key: value}
        tree = merged(tree, value)
    return tree


def with_values(strategy: Strategy, values: Mapping[str, Any]) -> Strategy:
    """The strategy with some dotted settings replaced."""
    return checked(Strategy, merged(strategy.model_dump(), nested(values)), "hybrid.tuning.grids")


def coordinate_search(
    utilities: Callable[[dict[str, Any]], Floats], grids: Mapping[str, Sequence[Any]], budget: int
) -> list[Evaluation]:
    """From each grid's first value, change one setting at a time. The last accepted point is the result.

    `utilities` gives one value for each seed. A move must gain more than its paired standard error, or the
    search would mostly follow noise. It ends when the budget is spent or no single change is left to try.
    """
    best = {path: grid[0] for path, grid in grids.items()}
    incumbent = utilities(best)
    history = [Evaluation(best, float(incumbent.mean()), True)]
    moves = [(path, value) for path, grid in grids.items() for value in grid]
    idle = 0
    for path, value in cycle(moves):
        if len(history) == budget or idle == len(moves):
            break
        candidate = best | {path: value}
        if any(candidate == tried.values for tried in history):
            idle += 1
            continue
        result, idle = utilities(candidate), 0
        gain = result - incumbent
        accepted = bool(gain.mean() > gain.std() / np.sqrt(max(len(gain) - 1, 1)))
        history.append(Evaluation(candidate, float(result.mean()), accepted))
        if accepted:
            best, incumbent = candidate, result
    return history
