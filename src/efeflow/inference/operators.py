"""A model's likelihood and transition as linear maps on columns of beliefs, ``q[s, columns]``.

Each is held in the cheapest exact form: a dense matrix, a sparse one, or a product of factor tables that is
never multiplied out. All have ``@`` and ``.T``.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import prod
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike

from efeflow.model.categorical import Dependencies, Model
from efeflow.model.limits import MAX_BRANCHES, check_size
from efeflow.model.validation import Array

#: Up to this many entries, one dense product beats any use of structure.
_SMALL = 2**14
#: The most entries that are multiplied out to see whether a product of tables is sparse.
_TRIAL = 2**24
#: A sparse product costs about this many dense multiplications for each entry that it stores.
_SPARSE_COST = 24


class Operator(Protocol):
    """A linear map from ``[shape[1], columns]`` to ``[shape[0], columns]``."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def T(self) -> Any: ...

    def __matmul__(self, columns: Array, /) -> Array: ...


@dataclass(frozen=True)
class PerRun:
    """A matrix for each run, ``matrices[n, rows, s]``. Column j belongs to run j mod n."""

    matrices: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.matrices.shape[1:]

    @property
    def T(self) -> "PerRun":
        return PerRun(self.matrices.swapaxes(1, 2))

    def by_run(self, columns: Array) -> Array:
        """The product as ``[n, rows, columns of a run]``."""
        own = columns.reshape(len(columns), -1, len(self.matrices)).transpose(2, 0, 1)
        return self.matrices @ np.ascontiguousarray(own)

    def __matmul__(self, columns: Array) -> Array:
        return np.ascontiguousarray(self.by_run(columns).transpose(1, 2, 0)).reshape(self.shape[0], -1)


@dataclass(frozen=True)
class Factored:
    """A product of tables in einsum's notation; ``rows`` and ``columns`` map axis labels to their sizes."""

    operands: tuple[Any, ...]
    rows: dict[int, int]
    columns: dict[int, int]

    @property
    def shape(self) -> tuple[int, ...]:
        return prod(self.rows.values()), prod(self.columns.values())

    @property
    def T(self) -> "Factored":
        return replace(self, rows=self.columns, columns=self.rows)

    def __matmul__(self, columns: Array) -> Array:
        batch = len(self.rows) + len(self.columns)
        split = columns.reshape(*self.columns.values(), -1)
        # Past its memory limit, which by default is its largest operand, einsum loops over all axes at once.
        path = "greedy", max(_TRIAL, 4 * max(self.shape) * split.shape[-1])
        product = np.einsum(*self.operands, split, [*self.columns, batch], [*self.rows, batch], optimize=path)
        return product.reshape(self.shape[0], -1)


def _factored(
    model: Model, tables: Sequence[Array], parents: Dependencies, axes: int, dtype: DTypeLike
) -> Factored:
    """The product of ``tables[k][*own, *states]``, with rows in the order of ``Model.join``."""
    own = {(axis, k): table.shape[axis] for axis in range(axes) for k, table in enumerate(tables)}
    sizes: dict[Any, int] = dict(enumerate(model.num_states)) | own
    labels = {key: label for label, key in enumerate(key for key, size in sizes.items() if size > 1)}
    operands: list[Any] = []
    for k, (table, factors) in enumerate(zip(tables, parents, strict=True)):
        keys = [*((axis, k) for axis in range(axes)), *factors]
        operands += [table.squeeze().astype(dtype), [labels[key] for key in keys if key in labels]]
    for f in labels.keys() - own.keys() - set().union(*parents):
        operands += [np.ones(sizes[f], dtype), [labels[f]]]
    rows = {label: sizes[key] for key, label in labels.items() if key in own}
    columns = {label: sizes[key] for key, label in labels.items() if key not in own}
    return Factored(tuple(operands), rows, columns)


def _cheapest(matrix: Array, dtype: DTypeLike, factored: Factored | None) -> Operator:
    if matrix.size > _SMALL and np.count_nonzero(matrix) * _SPARSE_COST < matrix.size:
        from scipy.sparse import csr_array

        return csr_array(matrix, dtype=dtype)
    if matrix.size > _SMALL and factored:
        return factored
    return np.ascontiguousarray(matrix, dtype=dtype)


def likelihood_operator(model: Model, dtype: DTypeLike) -> Operator:
    """p(o | s) as ``[joint outcomes, s]``. Outcomes that no state can produce may be left out."""
    factored = _factored(model, model.likelihoods, model.A_dependencies, 1, dtype)
    supports = ((table > 0).sum(axis=0, dtype=float) for table in model.likelihoods)
    nonzeros = reduce(np.multiply, map(model.over_states, supports, model.A_dependencies)).sum()
    if len(model.likelihoods) > 1 and nonzeros > _TRIAL:
        return factored
    matrix = np.ones((1, model.n_states))
    for table, parents in zip(model.likelihoods, model.A_dependencies, strict=True):
        if matrix.size * len(table) > max(_TRIAL, table.size):
            return factored
        matrix = (matrix[:, None] * model.over_states(table, parents)).reshape(-1, model.n_states)
        matrix = matrix[matrix.any(axis=1)]
    # Factors save nothing when one modality already needs the whole state.
    local = max(map(len, model.A_dependencies)) < len(model.num_states) and len(matrix) * 4 > model.n_outcomes
    return _cheapest(matrix, dtype, factored if local else None)


def transition_operator(model: Model, dtype: DTypeLike) -> Operator:
    """p(s' | s, a) as ``[(s', a), s]``."""
    check_size(
        model.n_states * model.n_actions,
        MAX_BRANCHES,
        "pairs of a state and an action",
        "use fewer of either",
    )
    factored = _factored(model, model.moves, model.B_dependencies, 2, dtype) if len(model.moves) > 1 else None
    if factored and prod(factored.shape) > _TRIAL:
        return factored
    return _cheapest(
        model.join(model.moves, model.B_dependencies, 2).reshape(-1, model.n_states), dtype, factored
    )


def chosen(successors: Array, actions: Array) -> Array:
    """The columns of ``successors[s, a * n]`` that each run's action leads to."""
    runs = len(actions)
    return successors.take(actions * runs + np.arange(runs), axis=1)


def apply_chosen(transition: Operator, q: Array, actions: Array) -> Array:
    """q'[:, j] = B[:, :, actions[j]] q[:, j]."""
    return chosen((transition @ q).reshape(len(q), -1), actions)
