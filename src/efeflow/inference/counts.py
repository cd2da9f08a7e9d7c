"""The Dirichlet counts from which a learner starts."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from efeflow.errors import InputError
from efeflow.model.categorical import Model
from efeflow.model.parts import Part
from efeflow.model.validation import Array, as_nonnegative, is_list, place
from efeflow.settings.agent import CONCENTRATIONS, AgentSettings

#: For each learned tensor, an array for each of its modalities or factors.
Counts = dict[str, list[Array]]


def starting_point(
    model: Model, settings: AgentSettings, given: Mapping[str, Any] | None
) -> tuple[Model, Counts]:
    """What the agent believes at first, with its noise, and the counts of each tensor that it learns.

    ``given`` counts replace that tensor by their mean, and the concentration by their column sums.
    """
    if not isinstance(given, Mapping | None):
        raise InputError(f"counts must map 'A', 'B' or 'D' to arrays, not be a {type(given).__name__}")
    totals: dict[str, list[Any]] = {
        name: [settings.concentration] * len(model.learnable[name]) for name in settings.learn
    }
    for name, arrays in (given or {}).items():
        if name not in totals:
            raise InputError(f"counts has {name!r}, but learn is {list(settings.learn)}")
        tables = _checked(name, arrays, model.learnable[name])
        totals[name] = [table.sum(axis=0) for table in tables]
        model = model.replace(**{name: list(map(np.divide, tables, totals[name]))})
    if given and len(given) == len(totals) and settings.concentration != AgentSettings().concentration:
        raise InputError("concentration has no effect when every learned tensor has counts")
    model = model.with_noise(settings.observation_noise, settings.transition_noise)
    return model, {name: list(map(np.multiply, model.learnable[name], own)) for name, own in totals.items()}


def share(counts: Counts, part: Part) -> Counts:
    """The counts of one independent part."""
    return {
        name: [tables[k] for k in (part.modalities if name == "A" else part.factors)]
        for name, tables in counts.items()
    }


def _checked(name: str, arrays: Any, like: tuple[Array, ...]) -> list[Array]:
    arrays = list(arrays) if is_list(arrays) else [arrays]
    if len(arrays) != len(like):
        raise InputError(f"counts[{name!r}] must be a list of {len(like)} arrays, not of {len(arrays)}")
    tables = []
    for k, (values, tensor) in enumerate(zip(arrays, like, strict=True)):
        label = f"counts[{name!r}][{k}]"
        table = as_nonnegative(values, label)
        if tensor.shape not in (table.shape, (*table.shape, 1)):
            raise InputError(f"{label} has shape {list(table.shape)}, but needs {list(tensor.shape)}")
        sums, (least, most) = table.sum(axis=0, keepdims=True), CONCENTRATIONS
        if len(faults := np.argwhere((sums < least) | (sums > most))):
            column, total = place(label, [":", *faults[0][1:]]), sums[tuple(faults[0])]
            raise InputError(f"{column} sums to {total:g}, but must lie between {least:g} and {most:g}")
        tables.append(table.reshape(tensor.shape))
    return tables
