"""Model files: GNN Markdown, or ``.npz`` by that suffix."""

from os import PathLike
from pathlib import Path

from efeflow.errors import InputError
from efeflow.model.categorical import Model
from efeflow.model.gnn.document import MAX_CHARACTERS
from efeflow.model.gnn.reader import Reading, interpret_gnn
from efeflow.model.gnn.writer import format_gnn, part_names
from efeflow.model.limits import check_size
from efeflow.model.npz import read_npz, write_npz
from efeflow.writing import replacing


def read_model(path: str | PathLike[str]) -> Model:
    """The model in a GNN or ``.npz`` file. An InputError names the line and tensor of any fault."""
    return inspect_model(path).model


def inspect_model(path: str | PathLike[str]) -> Reading:
    """The model in a file, with the file's names for its parts and an account of how it was read."""
    path = Path(path)
    try:
        if not path.is_file():
            raise InputError("there is no such file")
        if path.suffix.lower() == ".npz":
            model = read_npz(path)
            return Reading(model, *part_names(model), [])
        check_size(path.stat().st_size, MAX_CHARACTERS, "bytes of GNN", "save the model as .npz")
        text = path.read_text(encoding="utf-8")
    except UnicodeError:
        raise InputError(f"{path}: the file is not UTF-8 text; save it as UTF-8") from None
    except (InputError, OSError) as error:
        raise InputError(f"{path}: {error}") from None
    return interpret_gnn(text, str(path))


def write_model(model: Model, path: str | PathLike[str], *, name: str = "", annotation: str = "") -> None:
    """Write a model so that ``read_model`` returns the same numbers, bit for bit.

    ``name`` replaces the model's own. ``annotation`` is free text for a GNN file's ModelAnnotation.
    An existing file is replaced only once the new one is complete.
    """
    path = Path(path)
    with replacing(path) as stream:
        if path.suffix.lower() == ".npz":
            write_npz(model, stream, name)
        else:
            stream.write(format_gnn(model, name, annotation).encode())
