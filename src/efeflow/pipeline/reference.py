"""The JSON schema and the config reference, both made from the settings. `make docs` writes them."""

import json
from collections.abc import Iterator
from typing import Any

from efeflow.settings.base import WORKFLOW
from efeflow.settings.config import Config

Schema = dict[str, Any]
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
_OWN_TYPES = {"InputFile": "file", "UserCode": "Python class"}
_INTRODUCTION = """\
# Config reference

<!-- Written by `make docs` from src/efeflow/settings/. -->

Every key, with its limits and default. [config/README.md](../config/README.md) says how a file of
yours is merged with the defaults, and what a *file*, a *Python class* and a `NAME` may be.
"""


def json_schema() -> Schema:
    """The schema of a config as users write it: a file may be a bare path, and an entry may be null."""
    schema = Config.model_json_schema()
    schema["$defs"]["InputFile"] = {"anyOf": [{"type": "string"}, schema["$defs"]["InputFile"]]}
    nodes: list[Any] = [schema]
    for node in nodes:
        if isinstance(node, dict):
            nodes += node.values()
            if isinstance(entry := node.get("additionalProperties"), dict):
                node["additionalProperties"] = {"anyOf": [entry, {"type": "null"}]}
        elif isinstance(node, list):
            nodes += node
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def markdown() -> str:
    """One table for each section, with nested keys spelt out."""
    schema = Config.model_json_schema()
    lines = [_INTRODUCTION]
    for name, section in schema["properties"].items():
        lines += [f"## {name}\n", "| key | value | default | meaning |", "|---|---|---|---|"]
        lines += [*_rows(section, "", schema["$defs"], {}), ""]
    return "\n".join(lines)


def _rows(node: Schema, prefix: str, definitions: Schema, seen: dict[str, str]) -> Iterator[str]:
    """The rows below a node. A group of keys that occurs again is pointed to, not repeated."""
    for option in node.get("anyOf", []):
        yield from _rows(option, prefix, definitions, seen)
    if isinstance(node.get("additionalProperties"), dict):
        yield from _rows(node["additionalProperties"], f"{prefix}NAME.", definitions, seen)
    if "items" in node:
        yield from _rows(node["items"], f"{prefix.removesuffix('.')}[].", definitions, seen)
    name = node.get("$ref", "").rpartition("/")[2]
    if name in seen:
        yield f"| `{prefix}*` | | | The same keys as `{seen[name]}*`. |"
    elif name and name not in _OWN_TYPES:
        seen[name] = prefix
        for key, field in definitions[name].get("properties", {}).items():
            kind = _kind(field, definitions)
            default = "required" if key in definitions[name].get("required", []) else ""
            if "default" in field and not isinstance(field["default"], dict):
                default = f"`{json.dumps(field['default'], ensure_ascii=False)}`"
            meaning = " ".join(field.get("description", "").split()).replace("|", "\\|")
            if meaning or kind != "keys":
                yield f"| `{prefix}{key}` | {kind} | {default} | {meaning} |"
            yield from _rows(field, f"{prefix}{key}.", definitions, seen)


def _kind(node: Schema, definitions: Schema) -> str:
    if "$ref" in node:
        name = node["$ref"].rpartition("/")[2]
        return _OWN_TYPES.get(name) or _kind(definitions[name], definitions)
    if "anyOf" in node:
        return " or ".join(_kind(option, definitions) for option in node["anyOf"])
    if "enum" in node or "const" in node:
        return ", ".join(f"`{value}`" for value in node.get("enum") or [node["const"]])
    if "items" in node:
        return f"list of {_kind(node['items'], definitions)}"
    kind = {"object": "keys", "array": "list", "string": "text"}.get(
        node.get("type", "any"), node.get("type", "any")
    )
    bounds = [f"{sign} {node[key]:,.12g}" for key, sign in _BOUNDS.items() if abs(node.get(key, 1e18)) < 1e18]
    return f"{kind} {', '.join(bounds)}".strip()


def generated_files() -> dict[str, str]:
    """Each file's place in the checkout, and its content."""
    return {
        "workflow/schemas/config.schema.json": json.dumps(json_schema(), indent=1, ensure_ascii=False) + "\n",
        "docs/config.md": markdown(),
    }


if __name__ == "__main__":
    for place, content in generated_files().items():
        (WORKFLOW / place).write_text(content, encoding="utf-8")
