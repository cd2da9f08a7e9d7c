"""Models as numpy's ``.npz`` archives, without pickle.

A model with one factor and one modality has the arrays A, B, C, D and E. Any other numbers them (A_0, A_1,
B_0, ...), and ``A_dependencies_1`` or ``B_dependencies_0`` lists the factors on that array's state axes.
"""

import re
import zipfile
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from efeflow.errors import InputError
from efeflow.model.categorical import Model
from efeflow.model.limits import MAX_ENTRIES, check_size
from efeflow.model.validation import Array

FORMAT_VERSION = 1
_LISTS = ("A", "B", "C", "D", "A_dependencies", "B_dependencies")
_KEY = re.compile(rf"({'|'.join(_LISTS)})(?:_?[mf]?([0-9]{{1,4}}))?")


def read_npz(path: Path) -> Model:
    """The model in an archive."""
    arrays = _load(path)
    if arrays.pop("format_version", np.array(FORMAT_VERSION)).tolist() != FORMAT_VERSION:
        raise InputError("this format needs a newer efeflow")
    arguments: dict[str, Any] = {"name": str(arrays.pop("name", path.stem)), "E": arrays.pop("E", None)}
    numbered: dict[str, dict[int, Array]] = {}
    for key, array in arrays.items():
        if not (match := _KEY.fullmatch(key)):
            raise InputError(
                f"the array {key!r} is not one of A, B, C, D, E, A_0, A_dependencies_0 and so on"
            )
        whole_table = match[2] is None and "dependencies" in key
        parts = enumerate(np.atleast_2d(array)) if whole_table else [(int(match[2] or 0), array)]
        for number, part in parts:
            if numbered.setdefault(match[1], {}).setdefault(number, part) is not part:
                raise InputError(f"the array {key!r} gives {match[1]}_{number} a second time")
    if "A" not in numbered:
        raise InputError("there is no array called A or A_0")
    for label, found in numbered.items():
        if gaps := set(range(len(found))) - set(found):
            raise InputError(f"{label}_{min(gaps)} is missing; the arrays are numbered from 0")
        arguments[label] = [found[number] for number in range(len(found))]
    return Model(**arguments)


def write_npz(model: Model, stream: BinaryIO, name: str = "") -> None:
    """Write the archive that ``read_npz`` reads."""
    lists: dict[str, Any] = {
        "A": model.likelihoods,
        "B": model.transitions,
        "C": model.preferences,
        "D": model.priors,
    }
    if model.A_dependencies == model.B_dependencies == ((0,),):
        arrays = {label: parts[0] for label, parts in lists.items()}
    else:
        lists |= {"A_dependencies": model.A_dependencies, "B_dependencies": model.B_dependencies}
        arrays = {f"{label}_{k}": part for label, parts in lists.items() for k, part in enumerate(parts)}
    if model.E is not None:
        arrays["E"] = model.E
    np.savez_compressed(stream, format_version=FORMAT_VERSION, name=name or model.name, **arrays)


def _load(path: Path) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            size = sum(member.file_size for member in members)
            check_size(size, 8 * MAX_ENTRIES, "bytes of arrays", "split the model into factors")
            return {
                member.filename.removesuffix(".npy"): np.lib.format.read_array(
                    archive.open(member), allow_pickle=False
                )
                for member in members
            }
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, MemoryError, RuntimeError) as error:
        raise InputError(
            f"this is not an archive of plain arrays ({error}). Save each array of a list under its own "
            "name, as in numpy.savez(path, A_0=A[0], A_1=A[1], ...), or use efeflow.write_model"
        ) from None
