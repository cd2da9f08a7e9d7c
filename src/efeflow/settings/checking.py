"""Settings that a caller of the Python API gives, checked as those of a config are."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from efeflow.errors import InputError

Kind = TypeVar("Kind", bound=BaseModel)


def checked(kind: type[Kind], values: Mapping[str, Any], what: str = "") -> Kind:
    """The settings, or an InputError that starts with `what` and names the first key at fault."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        parts = what, ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
        raise InputError(": ".join(filter(None, parts))) from None
