"""Merge a user's config over the defaults and validate it, before any job starts."""

import difflib
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from efeflow.errors import InputError
from efeflow.pipeline.fingerprint import user_files
from efeflow.settings.base import WORKFLOW
from efeflow.settings.config import Config
from efeflow.settings.merging import merged

DEFAULTS = WORKFLOW / "config" / "config.yaml"


@cache
def _defaults() -> Any:
    return yaml.load(DEFAULTS.read_bytes(), yaml.CSafeLoader)


def load_config(overrides: Mapping[str, Any]) -> Config:
    """The validated config. Every file that it names exists and matches its pinned checksum."""
    try:
        config = Config.model_validate(merged(_defaults(), overrides))
    except ValidationError as error:
        raise InputError("the config is not valid:\n" + "\n".join(_problems(error))) from None
    _refuse_unknown_strategies(config)
    user_files(config)
    return config


def spelt_out(config: Config) -> dict[str, Any]:
    """Every setting, with `null` for each dropped example, so that loading it gives this config again."""

    def with_nulls(value: Any, default: Any) -> Any:
        if not (isinstance(value, dict) and isinstance(default, dict)):
            return value
        return {key: with_nulls(value.get(key), default.get(key)) for key in {**value, **default}}

    return dict(with_nulls(config.model_dump(mode="json", by_alias=True), _defaults()))


def check_yaml(path: Path) -> None:
    """Name the line of a syntax error or a repeated key, of which YAML readers silently keep the last."""
    try:
        nodes = [yaml.compose(path.read_text(encoding="utf-8"), yaml.SafeLoader)]
    except (OSError, UnicodeError, yaml.YAMLError) as error:
        raise InputError(f"{path} cannot be read as YAML in UTF-8: {error}") from None
    for node in nodes:
        if isinstance(node, yaml.MappingNode):
            lines: dict[str, int] = {}
            for key, value in node.value:
                if key.value in lines:
                    raise InputError(
                        f"{path}, line {key.start_mark.line + 1}: '{key.value}' is already set on "
                        f"line {lines[key.value]}; merge the two"
                    )
                lines[key.value] = key.start_mark.line + 1
                if value not in nodes:  # an alias may lead back to a node already seen
                    nodes.append(value)


def _refuse_unknown_strategies(config: Config) -> None:
    """A bundled strategy that is switched off is passed over, but a misspelt one must not be."""
    if (hybrid := config.hybrid) is None:
        return
    named = {
        **{f"worlds.{name}.strategies": world.strategies for name, world in hybrid.worlds.items()},
        "tuning.strategies": tuple(hybrid.tuning.strategies),
        **{f"tuning.strategies.{name}.members": s.members for name, s in hybrid.tuning.strategies.items()},
    }
    known = {*hybrid.strategies, *_defaults()["hybrid"]["strategies"]}
    for place, names in named.items():
        if unknown := [name for name in names if name not in known]:
            raise InputError(f"hybrid.{place}: there is no strategy called {unknown[0]!r}")


def _problems(error: ValidationError) -> Iterator[str]:
    for problem in error.errors():
        place = ".".join(str(part) for part in problem["loc"] if "[" not in str(part))
        if problem["type"] == "extra_forbidden":
            close = difflib.get_close_matches(str(problem["loc"][-1]).lower(), _known_keys(), n=1)
            advice = f" (did you mean '{close[0]}'?)" if close and close[0] != problem["loc"][-1] else ""
            yield f"  {place}: unknown key{advice}"
        elif problem["type"] == "missing":
            yield f"  {place}: this key is required"
        elif problem["type"] == "string_type" and isinstance(problem["input"], bool):
            yield f"  {place}: YAML takes yes, no, on, off, true and false for switches; put it in quotes"
        elif problem["type"] == "model_type":
            wanted = "a path" if problem["ctx"]["class_name"] == "InputFile" else "keys with values"
            yield f"  {place}: this needs {wanted} (got {problem['input']!r:.80})"
        else:
            given = "" if isinstance(problem["input"], dict) else f" (got {problem['input']!r:.80})"
            yield f"  {place}: {problem['msg'].removeprefix('Value error, ')}{given}"


def _known_keys() -> set[str]:
    schema = Config.model_json_schema()
    return {key for part in [schema, *schema["$defs"].values()] for key in part.get("properties", {})}
