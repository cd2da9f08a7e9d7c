"""Each folder of a model has a model.json, with a format version."""

import json
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from efeflow.errors import InputError
from efeflow.settings.aide import ModelCard

FORMAT_VERSION = 1


def write_config(config: dict[str, Any] | None, folder: Path) -> None:
    """Write model.json. None marks a part that this corpus cannot train."""
    folder.mkdir(parents=True, exist_ok=True)
    content = {"format_version": FORMAT_VERSION, "config": config}
    (folder / "model.json").write_text(json.dumps(content, indent=1), encoding="utf-8")


def read_config(folder: Path) -> dict[str, Any] | None:
    """What `write_config` wrote."""
    path = folder / "model.json"
    try:
        content = json.loads(path.read_bytes())
        version, config = content["format_version"], content["config"]
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{path} is missing: a model folder is results/aide/NAME/model") from None
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error!r}") from error
    if version != FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}, and this efeflow reads {FORMAT_VERSION}")
    return config


def read_card(folder: Path) -> ModelCard:
    """The card of a model folder."""
    try:
        return ModelCard.model_validate(read_config(folder))
    except ValidationError as error:
        raise InputError(f"{folder} is not a whole AIDE model: give results/aide/NAME/model") from error
