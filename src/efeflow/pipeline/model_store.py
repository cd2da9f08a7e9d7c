"""A folder of GNN files, each named by the SHA-256 of its own bytes, so that a name vouches for a model."""

import json
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from efeflow.errors import InputError
from efeflow.model.categorical import Model
from efeflow.model.gnn.reader import parse_gnn
from efeflow.model.gnn.writer import format_gnn

FORMAT_VERSION = 1
_INDEX = "index.json"


def store_model(model: Model, folder: Path, name: str = "", annotation: str = "") -> str:
    """Write ``folder/SHA256.md`` and return the digest, which covers the name and annotation too."""
    content = format_gnn(model, name, annotation).encode()
    digest = sha256(content).hexdigest()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{digest}.md").write_bytes(content)
    return digest


def load_model(folder: Path, digest: str) -> Model:
    """The stored model with this digest. A file that has changed since it was written is refused."""
    path = folder / f"{digest}.md"
    content = path.read_bytes() if path.is_file() else b""
    if sha256(content).hexdigest() != digest:
        raise InputError(f"{path} is missing or does not match its checksum; delete {folder} and run again")
    return parse_gnn(content.decode(), str(path))


def store_models(models: Mapping[str, Model], folder: Path) -> dict[str, str]:
    """Store each model under its key, write ``folder/index.json``, and return the digests by key."""
    folder.mkdir(parents=True, exist_ok=True)
    digests = {name: store_model(model, folder, name) for name, model in models.items()}
    index = {"format_version": FORMAT_VERSION, "models": digests}
    (folder / _INDEX).write_text(json.dumps(index, indent=1) + "\n", encoding="utf-8")
    return digests


def load_digests(folder: Path) -> dict[str, str]:
    """The digests that ``store_models`` returned."""
    try:
        index = json.loads((folder / _INDEX).read_bytes())
        if index["format_version"] == FORMAT_VERSION:
            return dict(index["models"])
    except (OSError, ValueError, KeyError, TypeError):
        pass
    raise InputError(
        f"{folder / _INDEX} is missing, damaged or of another format; delete {folder} and run again"
    )


def load_models(folder: Path) -> dict[str, Model]:
    """The models that ``store_models`` wrote, by key and in the same order."""
    return {name: load_model(folder, digest) for name, digest in load_digests(folder).items()}
