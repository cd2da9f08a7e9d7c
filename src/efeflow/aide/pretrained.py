"""Reading a pretrained model from a local folder: safetensors only, and never its code."""

from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from efeflow.errors import InputError


def quieten() -> None:
    """Keep transformers' loading reports out of the logs."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()


def load_pretrained(folder: Path, auto_class: str) -> tuple[Any, Any]:
    """The model, in float32, and its tokenizer."""
    quieten()
    local = {"local_files_only": True, "trust_remote_code": False}
    try:
        model = getattr(transformers, auto_class).from_pretrained(
            folder, use_safetensors=True, dtype=torch.float32, **local
        )
        return model, transformers.AutoTokenizer.from_pretrained(folder, **local)
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(f"cannot load the model in {folder}: {str(error).splitlines()[0]}") from error
