"""A trained part of a model: a folder with model.json and model.safetensors."""

from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from efeflow.aide.storage import read_config, write_config
from efeflow.errors import InputError


class Part(torch.nn.Module):
    """A module that can be rebuilt from the JSON keywords of its constructor and its state."""

    def __init__(self, **config: Any) -> None:
        super().__init__()
        self.config = config

    def save(self, folder: Path) -> None:
        """Write the folder."""
        write_config(self.config, folder)
        state = {name: x.detach().cpu().contiguous() for name, x in self.state_dict().items()}
        save_file(state, folder / "model.safetensors")

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read the folder, for use on the CPU."""
        config = read_config(folder)
        try:
            with torch.device("meta"):  # no time goes into random weights
                part = cls(**(config or {}))
            part.load_state_dict(load_file(folder / "model.safetensors"), assign=True)
        except (SafetensorError, FileNotFoundError, RuntimeError, TypeError) as error:
            raise InputError(f"{folder} is damaged: {error}") from error
        return part.requires_grad_(False).eval()

    @classmethod
    def load_if_trained(cls, folder: Path) -> Self | None:
        """None for a part that the corpus could not train."""
        return None if read_config(folder) is None else cls.load(folder)
