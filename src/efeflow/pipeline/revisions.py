"""Where candidate models are written before they are judged."""

from pathlib import Path

from efeflow.model.categorical import Model
from efeflow.pipeline.model_store import load_model, store_model


class Candidates:
    """A folder of candidate models. What is judged is what was read back from the file."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._read: dict[str, Model] = {}

    def propose(self, parent: Model, likelihoods: object) -> tuple[str, Model]:
        """The parent with another A, and that child's digest. Preferences, B and D stay as they are."""
        digest = store_model(parent.replace(A=likelihoods), self.folder, "revised")
        if digest not in self._read:
            self._read[digest] = load_model(self.folder, digest)
        return digest, self._read[digest]
