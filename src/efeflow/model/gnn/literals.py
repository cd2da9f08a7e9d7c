"""Nested lists of numbers, in any of GNN's three kinds of bracket. Nothing is ever evaluated."""

import re
from array import array
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from efeflow.errors import InputError

MAX_DEPTH = 32
_BRACKET = re.compile(r"[\[\](){}]")
_FOREIGN = re.compile(r"[^-+0-9.eE,/\s]")
# After a literal may come prose on a later line, bullets and rules included, but nothing like arithmetic.
_PROSE_OR_NOTHING = re.compile(r"[,;]?(?:\s*+\Z|[^\S\n]*+\n\s*+(?:---|[-*]*+ ?[^-+*/@\d\s.,\[\](){}]))")


class Literal(NamedTuple):
    """The numbers, without axes of length 1, and whether the outermost bracket held just one item."""

    values: np.ndarray
    wrapped: bool


class LiteralError(InputError):
    """A fault at ``offset`` characters into a literal."""

    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message)
        self.offset = offset


@dataclass(slots=True)
class _Group:
    """An open bracket: where it is, how many items it has so far, and the shape that they share."""

    offset: int
    count: int = 0
    shape: tuple[int, ...] = ()

    def add(self, count: int, shape: tuple[int, ...], offset: int) -> None:
        if self.count and shape != self.shape:
            found, expected = describe_shape(shape), describe_shape(self.shape)
            raise LiteralError(f"has rows of unequal size: {found} here, {expected} before", offset)
        self.count, self.shape = self.count + count, shape

    def close(self) -> tuple[int, ...]:
        if not self.count:
            raise LiteralError("has no numbers between its brackets", self.offset)
        return self.shape if self.count == 1 else (self.count, *self.shape)


def describe_shape(shape: tuple[int, ...]) -> str:
    """A shape in words, such as "3 x 4"."""
    return " x ".join(map(str, shape)) or "1"


def parse_literal(text: str) -> Literal:
    """Read the literal at the start of ``text``, which has no comments, in one pass."""
    numbers = array("d")
    if not text.lstrip().startswith(("[", "(", "{")):
        _read_numbers(text.strip().partition("\n")[0], 0, numbers)
        return Literal(np.array(numbers).squeeze(), wrapped=False)
    groups: list[_Group] = []
    start, after_group = 0, False
    for bracket in _BRACKET.finditer(text):
        between, opens = text[start : bracket.start()].strip(), bracket[0] in "[({"
        if after_group and (between or opens):
            if not between.startswith(","):
                _refuse_words(between, start)
                raise LiteralError("lacks a comma after a closing bracket", start)
            between = between[1:]
        if between.strip():
            count = _read_numbers(text[start : bracket.start()], start, numbers, skip_comma=after_group)
            if opens and not between.endswith(","):
                raise LiteralError("lacks a comma before an opening bracket", bracket.start())
            groups[-1].add(count, (), start)
        start, after_group = bracket.end(), not opens
        if opens:
            if len(groups) == MAX_DEPTH:
                raise LiteralError(f"is nested deeper than the limit of {MAX_DEPTH} brackets", start)
            groups.append(_Group(start))
            continue
        group = groups.pop()
        if groups:
            groups[-1].add(1, group.close(), group.offset)
        elif _PROSE_OR_NOTHING.match(text, start):
            return Literal(np.frombuffer(numbers).reshape(group.close()), wrapped=group.count == 1)
        else:
            rest = text[start : start + 200].strip()[:30]
            raise LiteralError(f"goes on after its brackets have closed: {rest!r}", start)
    raise LiteralError("has a bracket that is never closed", groups[-1].offset)


def _refuse_words(text: str, offset: int) -> None:
    if _FOREIGN.search(text) or "..." in text:
        raise LiteralError(
            f"is written as code or words ({text.strip()[:40]!r}); write out its numbers",
            offset + len(text) - len(text.lstrip()),
        )


def _read_numbers(text: str, offset: int, numbers: array, skip_comma: bool = False) -> int:
    """Append the comma-separated decimals or fractions in ``text``, and return how many there were."""
    _refuse_words(text, offset)
    items = text.rstrip().removesuffix(",").split(",")[skip_comma:]
    try:
        numbers.fromlist(list(map(float, items)))
    except ValueError:
        for item in items:
            top, slash, bottom = item.partition("/")
            try:
                numbers.append(float(top) / float(bottom) if slash else float(top))
            except (ValueError, ZeroDivisionError):
                problem = f"has {item.strip()[:40]!r} where one number should be"
                raise LiteralError(problem, offset + len(item) - len(item.lstrip())) from None
            offset += len(item) + 1
    return len(items)
