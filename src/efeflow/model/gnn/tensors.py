"""Find the tensors A to E among a document's variables, and check each against its declaration."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from typing import NamedTuple

import numpy as np

from efeflow.errors import InputError
from efeflow.model.gnn.axes import squeezed
from efeflow.model.gnn.document import Document, only
from efeflow.model.gnn.literals import MAX_DEPTH, Literal, LiteralError, describe_shape, parse_literal
from efeflow.model.limits import check_size

MAX_TENSORS = 256
MAX_DEFAULT_ENTRIES = 2**24
_MAX_PROBLEMS_SHOWN = 8
_TENSOR = re.compile(r"[A-E](?:_\w+|\d+)?")
# A_prior or B_true says something about A or B; it is not a second modality or factor.
_COMPANION = re.compile(r"(.+)_(?:prior|posterior|true|expected|learned|counts?|conc|concentration)")


class Tensor(NamedTuple):
    """A named literal, and the line on which it starts."""

    name: str
    line: int
    literal: Literal

    @property
    def suffix(self) -> str:
        """The factor or modality that it belongs to: "f0" for B_f0, "1" for A1, and "" for A."""
        return self.name[1:].removeprefix("_")


class Problems:
    """Collects faults in several tensors, so that one reading reports them all."""

    def __init__(self) -> None:
        self.found: list[str] = []

    @contextmanager
    def at(self, line: int | None = None) -> Iterator[None]:
        """Note an InputError from the block, as being on ``line``, and carry on."""
        try:
            yield
        except InputError as error:
            self.found.append(f"line {line}: {error}" if line else str(error))

    def report(self) -> None:
        """Raise the faults found so far, if there are any."""
        if len(self.found) > 1:
            raise InputError("\n  ".join([f"{len(self.found)} problems", *self.found[:_MAX_PROBLEMS_SHOWN]]))
        if self.found:
            raise InputError(self.found[0])


def find_tensors(document: Document) -> dict[str, list[Tensor]]:
    """The tensors of each letter: in the order of their numbers if they have them, else as declared."""
    candidates = dict.fromkeys(
        name for name in (*document.declarations, *document.assignments) if _TENSOR.fullmatch(name)
    )
    names = [
        name for name in candidates if not ((base := _COMPANION.fullmatch(name)) and base[1] in candidates)
    ]
    check_size(len(names), MAX_TENSORS, "tensors", "merge some modalities or factors")
    problems = Problems()
    levels = [name for name in names if name[0] == "A" and re.search(r"level_?\d", name.lower())]
    if len(levels) > 1:
        line = (document.declarations.get(levels[1]) or document.assignments[levels[1]])[0].line
        problems.found.append(
            f"line {line}: {' and '.join(levels)} make a hierarchical model, and only flat ones can be read"
        )
    unwritten = [document.dimensions(name) for name in names if name not in document.assignments]
    entries = sum(prod(shape[:MAX_DEPTH]) for shape in unwritten if shape)
    tensors: dict[str, list[Tensor]] = {letter: [] for letter in "ABCDE"}
    for name in names:
        with problems.at():
            tensor = (
                _written(document, name)
                if name in document.assignments
                else _default(document, name, entries)
            )
            tensors[name[0]] += [tensor] if tensor else []
    problems.report()
    for group in tensors.values():
        if all(re.fullmatch(r"[a-z_]*[0-9]+", tensor.suffix) for tensor in group):
            group.sort(key=lambda tensor: int(re.sub(r"\D", "", tensor.suffix)))
    return tensors


def _written(document: Document, name: str) -> Tensor:
    text, line = only(name, document.assignments[name])
    try:
        literal = parse_literal(text)
    except LiteralError as error:
        line += text.count("\n", 0, error.offset)
        raise InputError(f"line {line}: {name} {error}") from None
    if not np.abs(literal.values).max() < 1e300:
        raise InputError(f"line {line}: {name} holds a number that is too large to be finite")
    declared, shape = document.dimensions(name), literal.values.shape
    # Many files declare B as [next, previous, action] and write it action first.
    arrange = sorted if name[0] == "B" else list
    if declared and arrange(squeezed(declared)) != arrange(shape):
        raise InputError(
            f"line {line}: {name} is written with shape {describe_shape(shape)}, which contradicts its "
            f"declaration as {describe_shape(declared)[:80]} on line {document.declarations[name][0].line}"
        )
    return Tensor(name, line, literal)


def _default(document: Document, name: str, entries: int) -> Tensor | None:
    """The value that ``default=`` gives a declared tensor. Habits that have no value are simply absent."""
    text, line = only(name, document.declarations[name])
    default, shape = re.search(r"default\s*=\s*(\w+)", text), document.dimensions(name)
    if not default:
        if name[0] == "E":
            return None
        raise InputError(
            f"line {line}: {name} is declared, but its value is missing from InitialParameterization"
        )
    if not shape or len(shape) > MAX_DEPTH:
        raise InputError(f"line {line}: {name} has a default, but no shape that can be worked out")
    check_size(
        entries, MAX_DEFAULT_ENTRIES, f"default entries (line {line}: {name})", "declare smaller tensors"
    )
    fills = {"uniform": 1 / shape[0], "zeros": 0.0, "ones": 1.0}
    if default[1] in fills:
        values = np.full(shape, fills[default[1]])
    elif default[1] == "eye" and len(shape) > 1:
        values = np.eye(shape[0], shape[1]).reshape(*shape[:2], *[1] * len(shape[2:])) * np.ones(shape)
    else:
        raise InputError(f"line {line}: {name} cannot have default={default[1][:40]}; write out its numbers")
    return Tensor(name, line, Literal(values.squeeze(), wrapped=False))
