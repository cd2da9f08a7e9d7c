"""Gather the trained stages into the folder that `efeflow assess` reads."""

import shutil
from pathlib import Path

from efeflow.aide.storage import write_config
from efeflow.settings.aide import ModelCard


def assemble(parts: list[Path], model: Path, card: ModelCard) -> None:
    """Copies, so that the folder can be moved to another machine by itself."""
    write_config(card.model_dump(mode="json"), model)
    for part in parts:
        shutil.copytree(part, model / part.name)
