"""Fetch a pretrained model once, so that no other job needs a network."""

import shutil
from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import HFValidationError

from efeflow.errors import InputError

_WANTED = ("*.json", "*.safetensors", "*.model", "*.txt")


def pretrained(folder: Path, model: str, local: list[Path] | None = None) -> None:
    """Copy the model's files from a folder of that name, or from the hub by way of its cache."""
    try:
        source = (
            Path(model).expanduser()
            if local
            else Path(snapshot_download(model, allow_patterns=list(_WANTED), ignore_patterns="*/*"))
        )
    except (OSError, HFValidationError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(
            f"{model} is neither a model's folder nor a model that can be downloaded: {cause}"
        ) from error
    if not any(source.glob("*.safetensors")):
        raise InputError(
            f"{model} has no weights in the safetensors format, and pickled ones are never loaded"
        )
    folder.mkdir()
    for file in (file for pattern in _WANTED for file in source.glob(pattern)):
        shutil.copyfile(file, folder / file.name)
