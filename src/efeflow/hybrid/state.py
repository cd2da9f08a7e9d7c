"""What a mixer has learned, as JSON and plain arrays. Restoring it creates no object that the file names."""

from typing import Any

import numpy as np

from efeflow.errors import InputError
from efeflow.hybrid.adaptive import AdaptiveEncoder, Rows
from efeflow.hybrid.changes import Changes
from efeflow.hybrid.encoders import StaticEncoder
from efeflow.hybrid.filtering import VisitFilter
from efeflow.hybrid.mixer import BiasMemory, Mixer
from efeflow.hybrid.protocol import Belief, Feedback, Floats, Forecast, Member, Problem, Situation, Terms
from efeflow.hybrid.switching import Switching
from efeflow.hybrid.tables import Counts, Evidence
from efeflow.settings.base import Settings

_PARTS = (Mixer, BiasMemory, Member, StaticEncoder, AdaptiveEncoder, VisitFilter, Changes, Switching)
_RECORDS: dict[str, Any] = {
    kind.__name__: kind
    for kind in (Belief, Counts, Evidence, Feedback, Forecast, Problem, Rows, Situation, Terms)
}
_SEQUENCES = {"list": list, "tuple": tuple}


def describe(value: Any, arrays: list[Floats], place: str = "agent") -> Any:
    """JSON for the value. Its arrays are appended to `arrays` and stand in the JSON by their position."""
    kind = type(value).__name__
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        arrays.append(np.asarray(value))
        return ["array", len(arrays) - 1]
    if value is None or isinstance(value, int | float | str):
        return ["plain", value]
    if isinstance(value, list | tuple) and kind in _RECORDS | _SEQUENCES:
        return [kind, [describe(item, arrays, place) for item in value]]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return ["dict", {key: describe(item, arrays, f"{place}.{key}") for key, item in value.items()}]
    if isinstance(value, _PARTS):
        return ["part", describe(_state(value), arrays, place)[1]]
    raise InputError(
        f"cannot save {place}, a {kind}: keep an agent's state in arrays, numbers, text, lists and dicts"
    )


def restore(description: Any, arrays: list[Floats], fresh: Any) -> Any:
    """The value described. Parts are not created but filled in: `fresh` is the same value in a new mixer."""
    kind, content = description
    if kind == "array":
        return arrays[content]
    if kind == "plain":
        return content
    if kind == "dict":
        return {key: restore(item, arrays, (fresh or {}).get(key)) for key, item in content.items()}
    if kind == "part":
        if missing := _state(fresh).keys() - content.keys():
            raise KeyError(min(missing))
        vars(fresh).update(restore(["dict", content], arrays, vars(fresh)))
        return fresh
    items = [restore(item, arrays, None) for item in content]
    return _SEQUENCES[kind](items) if kind in _SEQUENCES else _RECORDS[kind](*items)


def _state(part: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(part).items() if not isinstance(value, Settings)}
