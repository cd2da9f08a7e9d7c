"""How settings are laid over their defaults."""

from collections.abc import Mapping
from typing import Any


def merged(defaults: Any, overrides: Any) -> Any:
    """Mappings merge key by key; anything else in `overrides` replaces the default."""
    if not (isinstance(defaults, Mapping) and isinstance(overrides, Mapping)):
        return overrides
    return {**defaults, **{key: merged(defaults.get(key), value) for key, value in overrides.items()}}
