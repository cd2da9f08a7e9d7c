"""Work out which state factors a tensor depends on, from the file's statements and the tensor's shape."""

import re
from collections import Counter
from dataclasses import dataclass

from efeflow.errors import InputError
from efeflow.model.gnn.document import Document
from efeflow.model.gnn.literals import describe_shape
from efeflow.model.gnn.tensors import Tensor


@dataclass(frozen=True)
class Factors:
    """The state factors of a document: their suffixes and numbers of states."""

    document: Document
    names: list[str]
    sizes: list[int]

    def of_likelihood(self, tensor: Tensor) -> tuple[int, ...]:
        """The factor on each state axis of ``A[o, ...]``."""
        if (declared := self._declared(tensor)) is not None:
            return declared
        if len(self.sizes) == 1:
            return (0,)
        axes = tensor.literal.values.shape[1:]
        linked = self._linked(tensor.name, *_variables("o", tensor.suffix), downstream=True)
        namesake = [f for f, name in enumerate(self.names) if name == tensor.suffix]
        chosen = {}
        for size, count in Counter(axes).items():
            pools = [[f for f in pool if self.sizes[f] == size] for pool in (range(len(self.sizes)), linked)]
            pools.append([] if linked else [f for f in namesake if self.sizes[f] == size])
            if not (exact := [pool for pool in pools if len(pool) == count]):
                raise self._undecided(tensor)
            chosen[size] = iter(exact[0])
        return tuple(next(chosen[size]) for size in axes)

    def of_transition(self, tensor: Tensor, own: int) -> tuple[int, ...]:
        """The factor on each previous-state axis of ``B[next, ..., action]``."""
        if (declared := self._declared(tensor)) is not None:
            return declared
        shape = tensor.literal.values.shape
        if len(self.sizes) == 1 or len(shape) < 3:
            return (own,)
        others = [f for f in self._linked(tensor.name, *_variables("s", self.names[own])) if f != own]
        if len(shape) == 3:
            # The axis beside the factor's own two is the action, unless an edge says it could be a factor.
            if any(Counter(shape) == Counter([self.sizes[own]] * 2 + [self.sizes[f]]) for f in others):
                raise self._undecided(tensor)
            return (own,)
        by_size = {self.sizes[f]: f for f in (own, *others)}
        if len(by_size) <= len(others) or sorted(shape[1:-1]) != sorted(by_size):
            raise self._undecided(tensor)
        return tuple(by_size[size] for size in shape[1:-1])

    def _declared(self, tensor: Tensor) -> tuple[int, ...] | None:
        """The factors that a line such as ``A_m1_factors: f0, f2`` lists."""
        stated = self.document.parameter(f"{tensor.name}_factors")
        if stated is None:
            return None
        words = [] if stated.text == "none" else re.findall(r"\w+", stated.text)
        if not set(words) <= set(self.names) or len(set(words)) < len(words):
            raise InputError(
                f"{tensor.name}_factors on line {stated.line} must list distinct factors out of "
                f"{', '.join(self.names)}"
            )
        return tuple(self.names.index(word) for word in words)

    def _linked(self, *variables: str, downstream: bool = False) -> list[int]:
        """The factors whose state has an edge to one of ``variables``."""
        near = set().union(*(self.document.neighbours(name, downstream) for name in variables))
        return [f for f, name in enumerate(self.names) if near.intersection(_variables("s", name))]

    def _undecided(self, tensor: Tensor) -> InputError:
        known = ", ".join(
            f"{name} ({size} states)" for name, size in zip(self.names, self.sizes, strict=True)
        )
        return InputError(
            f"{tensor.name} has shape {describe_shape(tensor.literal.values.shape)}, which does not settle "
            f"the factors that it depends on, out of {known}. List them in the order of its axes under "
            f"'## ModelParameters', as in '{tensor.name}_factors: {', '.join(self.names[:2])}'"
        )


def _variables(letter: str, suffix: str) -> tuple[str, str]:
    """The names that the state or observation with this suffix may have."""
    return f"{letter}_{suffix}", f"{letter}{suffix}"
