"""Confusion matrices of unreliable sources, fitted by EM from sparse reports and any share of labels.

The model is Dawid and Skene's: an item has a class y ~ D, and each source s that sees it reports
o ~ A_s[o, y], independently of the others. Most real sources give too few reports for a matrix of their own,
so each column A_s[:, y] has a Dirichlet prior centred on the pooled matrix, tilted to that source's overall
accuracy.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from efeflow.inference.maths import softmax

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# Strengths of the priors, in reports.
_ACCURACY_STRENGTH = 8.0  # a source's accuracy, towards the pooled accuracy
_CELL_STRENGTH = 3.0  # per cell: a source's column towards the pooled one, and that towards even errors

_TOLERANCE = 1e-4  # EM stops when the items' posteriors move less than this, in mean total variation
_MAX_ITERATIONS = 100
_BLOCK_CELLS = 1 << 18


class _Cells(NamedTuple):
    """The (source, report) combinations that occur."""

    source: Indices
    report: Indices
    matrix: sparse.csr_array  # [item, cell]
    transposed: sparse.csc_array
    by_source: sparse.csc_array  # sums over each source's cells
    by_report: sparse.csc_array


@dataclass(frozen=True, eq=False)
class Reports:
    """Reports as a sparse matrix [item, source * classes + report].

    A source that reports m times on one item gets weight 1/m for each: asking it twice is no second opinion.
    """

    matrix: sparse.csr_array
    n_classes: int

    @classmethod
    def from_rows(
        cls,
        item: ArrayLike,
        source: ArrayLike,
        report: ArrayLike,
        n_items: int,
        n_sources: int,
        n_classes: int,
    ) -> Self:
        """Build from one integer code per report for its item, its source and its class."""
        cell = np.asarray(source) * n_classes + np.asarray(report)
        matrix = sparse.csr_array((np.ones(len(cell)), (item, cell)), shape=(n_items, n_sources * n_classes))
        reports = cls(matrix, n_classes)
        matrix.data /= reports.per_entry(np.add.reduceat(matrix.data, reports.pair_starts))
        return reports

    @classmethod
    def from_matrix(cls, observations: ArrayLike, n_classes: int) -> Self:
        """Build from integer reports [item, source], in which -1 means no report."""
        observations = np.asarray(observations, dtype=np.intp)
        item, source = np.nonzero(observations >= 0)
        n_items, n_sources = observations.shape
        return cls.from_rows(item, source, observations[item, source], n_items, n_sources, n_classes)

    @property
    def n_items(self) -> int:
        return self.matrix.shape[0]

    @property
    def n_sources(self) -> int:
        return self.matrix.shape[1] // self.n_classes

    @cached_property
    def item(self) -> Indices:
        """The item of each stored entry."""
        return np.repeat(np.arange(self.n_items), np.diff(self.matrix.indptr))

    @property
    def source(self) -> Indices:
        """The source of each stored entry."""
        return self.matrix.indices // self.n_classes

    @property
    def report(self) -> Indices:
        """The reported class of each stored entry."""
        return self.matrix.indices % self.n_classes

    @cached_property
    def pair_starts(self) -> Indices:
        """The first stored entry of each (item, source) pair."""
        return np.flatnonzero(np.diff(self.item * self.n_sources + self.source, prepend=-1))

    @property
    def pair_source(self) -> Indices:
        """The source of each (item, source) pair. Pairs are in the order of their items."""
        return self.source[self.pair_starts]

    @cached_property
    def sizes(self) -> Indices:
        """The number of sources that reported on each item."""
        return np.diff(np.searchsorted(self.pair_starts, self.matrix.indptr))

    @cached_property
    def cells(self) -> _Cells:
        """The matrix without its empty columns, which are most of them when there are many classes."""
        occurs = np.bincount(self.matrix.indices, minlength=self.matrix.shape[1]) > 0
        source, report = np.divmod(np.flatnonzero(occurs), self.n_classes)
        layout = (self.matrix.data, (np.cumsum(occurs) - 1)[self.matrix.indices], self.matrix.indptr)
        matrix = sparse.csr_array(layout, shape=(self.n_items, len(source)))
        by_source, by_report = _grouping(source, self.n_sources), _grouping(report, self.n_classes)
        return _Cells(source, report, matrix, matrix.T, by_source, by_report)

    def votes(self, weights: Floats | None = None) -> Floats:
        """The number of sources behind each class, or the sum of their ``weights``: [item, class]."""
        data = self.matrix.data if weights is None else self.matrix.data * weights[self.source]
        layout = (data, self.report, self.matrix.indptr)
        return sparse.csr_array(layout, shape=(self.n_items, self.n_classes)).toarray()

    def select(self, items: Indices | NDArray[np.bool_] | slice) -> Self:
        """The reports on some of the items."""
        return type(self)(self.matrix[items], self.n_classes)

    def keep(self, pairs: NDArray[np.bool_]) -> Self:
        """All the items, with the reports of some (item, source) pairs only."""
        matrix = self.matrix.copy()
        matrix.data *= self.per_entry(pairs)
        matrix.eliminate_zeros()
        return type(self)(matrix, self.n_classes)

    def per_entry(self, values: NDArray) -> NDArray:
        """Repeat one value per (item, source) pair for each of the pair's stored entries."""
        return np.repeat(values, np.diff(self.pair_starts, append=self.matrix.nnz))

    def blocks(self) -> Iterator[tuple[slice, Self]]:
        """Runs of items small enough for arrays [entry, class] to stay in the cache."""
        marks = np.arange(0, self.matrix.nnz, max(1, _BLOCK_CELLS // self.n_classes))
        edges = np.unique([0, *np.searchsorted(self.matrix.indptr, marks), self.n_items])
        for start, stop in pairwise(edges):
            yield slice(start, stop), self if len(edges) == 2 else self.select(slice(start, stop))


class _Counts(NamedTuple):
    """All that the estimates depend on."""

    cells: Floats  # [cell, truth]: expected reports
    totals: Floats  # [source, truth]: expected items
    hits: Floats  # [source]: expected right reports
    weights: Floats  # [source]: what each of its reports adds to the pool
    pooled: Floats  # [report, truth]: the typical source's counts, with their prior
    pooled_accuracy: float


class _Rows(NamedTuple):
    """The counts behind A_s[o, y] for a list of (s, o). Tables are [row, truth], or broadcast to that."""

    report: Indices
    counts: Floats
    totals: Floats
    hits: Floats
    pooled: Floats  # the pool's count of o
    pooled_totals: Floats
    pooled_hits: Floats


@dataclass(frozen=True, eq=False)
class ConfusionFit:
    """The model that follows from counting each item's reports under its class probabilities."""

    reports: Reports
    membership: Floats
    """[item, truth]: one-hot for a labelled item, and all zero for one that is left out."""
    symmetric: bool = False

    @cached_property
    def _class_counts(self) -> Floats:
        """Expected items of each class, plus one."""
        counts = np.einsum("iy->y", self.membership)
        return 1 + (np.full_like(counts, counts.mean()) if self.symmetric else counts)

    @property
    def prior(self) -> Floats:
        """The class frequencies D[truth]."""
        return self._class_counts / self._class_counts.sum()

    @cached_property
    def confusion(self) -> Floats:
        """The posterior mean A[source, report, truth]."""
        counts, cells, n_classes = self._counts, self.reports.cells, self.reports.n_classes
        confusion = np.zeros((self.reports.n_sources, n_classes, n_classes))
        confusion[cells.source, cells.report] = counts.cells
        for report in range(n_classes):
            reported = np.full(len(confusion), report)
            rows = self._rows(np.arange(len(confusion)), reported, confusion[:, report])
            confusion[:, report] = self._estimate(rows)
        return confusion

    @property
    def accuracy(self) -> Floats:
        """Each source's probability of reporting the true class."""
        return np.einsum("syy,y->s", self.confusion, self.prior)

    def own_log_joint(self) -> Floats:
        """``log_joint`` of the fitted reports, without building the sources' whole matrices."""
        cells = self.reports.cells
        likelihood = self._estimate(self._rows(cells.source, cells.report, self._counts.cells))
        # Column-major, because numpy is slow to reduce over a short last axis.
        return np.asfortranarray(cells.matrix @ np.log(likelihood)) + np.log(self.prior)

    def held_out_log_prior(self) -> Floats:
        """ln D [item, truth], as estimated without the item."""
        return np.log(_normalised(self._class_counts - self.membership))

    def held_out_log_likelihoods(self) -> Iterator[tuple[slice, Reports, Floats]]:
        """ln A_s[o, y] [pair, truth], as estimated without the pair's own item, for each block of items.

        Taking an item's share out of the counts stands in for a refit without it, so that labelled
        items can be scored as if they were new.
        """
        counts, cells = self._counts, self.reports.cells.matrix
        for items, block in self.reports.blocks():
            cell = cells.indices[cells.indptr[items.start] : cells.indptr[items.stop]]
            rows = self._rows(block.source, block.report, counts.cells.take(cell, axis=0))
            likelihood = self._estimate(
                _without_own_item(rows, block, self.membership[items], counts.weights)
            )
            layout = (block.matrix.data, np.arange(len(cell)), np.append(block.pair_starts, len(cell)))
            by_pair = sparse.csr_array(layout, shape=(len(block.pair_starts), len(cell)))
            yield items, block, by_pair @ np.log(likelihood)

    @cached_property
    def _counts(self) -> _Counts:
        cells, n_classes = self.reports.cells, self.reports.n_classes
        counts = cells.transposed @ self.membership
        totals = cells.by_source @ counts
        hits = cells.by_source @ counts[np.arange(len(counts)), cells.report]
        # Busy sources are weighted down, so that a few of them do not speak for the rest.
        saturation = _ACCURACY_STRENGTH + _CELL_STRENGTH * n_classes**2
        weights = saturation / (saturation + np.einsum("sy->s", totals))
        pooled = cells.by_report @ (weights[cells.source, None] * counts)
        accuracy = (pooled.trace() + 1) / (pooled.sum() + 2)
        even = _even_errors(np.arange(n_classes), np.array([accuracy]), n_classes)
        return _Counts(counts, totals, hits, weights, pooled + _CELL_STRENGTH * n_classes * even, accuracy)

    def _rows(self, source: Indices, report: Indices, counts: Floats) -> _Rows:
        totals, hits, pooled = self._counts.totals, self._counts.hits, self._counts.pooled
        own = (counts, totals.take(source, axis=0), hits[source])
        return _Rows(report, *own, pooled.take(report, axis=0), pooled.sum(axis=0), pooled.diagonal())

    def _estimate(self, rows: _Rows) -> Floats:
        """A_s[o, y] [row, truth]. The prior is the pooled column, with the source's odds of a hit."""
        n_classes, typical = self.reports.n_classes, self._counts.pooled_accuracy
        sizes = np.einsum("ry->r", rows.totals)
        accuracy = (rows.hits + _ACCURACY_STRENGTH * typical) / (sizes + _ACCURACY_STRENGTH)
        if self.symmetric:
            return _even_errors(rows.report, accuracy, n_classes)
        tilt = accuracy / (1 - accuracy) * ((1 - typical) / typical)
        centre = rows.pooled / (rows.pooled_totals + (tilt - 1)[:, None] * rows.pooled_hits)
        centre[np.arange(len(centre)), rows.report] *= tilt
        strength = _CELL_STRENGTH * n_classes
        return (rows.counts + strength * centre) / (rows.totals + strength)


def fit_confusion(
    reports: Reports, labels: ArrayLike | None = None, *, symmetric: bool = False, start: Floats | None = None
) -> ConfusionFit:
    """Fit every source's confusion matrix by EM.

    ``labels`` holds each item's class, or -1 where it is unknown. Without labels, the classes can be told
    apart only by assuming that sources beat chance on the whole, so EM starts from the vote unless ``start``
    gives other class probabilities [item, truth]. ``symmetric`` gives each source one accuracy, with errors
    spread evenly and equally likely classes.
    """
    labels = np.full(reports.n_items, -1) if labels is None else np.asarray(labels)
    known = np.flatnonzero(labels >= 0)
    certain = _one_hot(labels[known], reports.n_classes)
    membership = _normalised(reports.votes() + 1e-9 if start is None else start)
    membership[known] = certain
    for _ in range(_MAX_ITERATIONS):
        fit = ConfusionFit(reports, membership, symmetric)
        membership = softmax(fit.own_log_joint())
        membership[known] = certain
        if np.abs(membership - fit.membership).sum() <= 2 * _TOLERANCE * (reports.n_items - len(known)):
            break
    return fit


def fit_labelled(reports: Reports, labels: Indices) -> ConfusionFit:
    """Count the labelled items alone, which assumes nothing about how good the sources are."""
    return ConfusionFit(reports, _one_hot(labels, reports.n_classes))


def log_joint(reports: Reports, confusion: Floats, prior: Floats) -> Floats:
    """ln p(reports, y) = ln D[y] + Σ_s ln A_s[o_s, y]: [item, truth]."""
    return reports.matrix @ np.log(confusion).reshape(-1, reports.n_classes) + np.log(prior)


def _without_own_item(rows: _Rows, reports: Reports, membership: Floats, pool_weights: Floats) -> _Rows:
    """The rows of the stored entries of ``reports``, each less all that its item added to the counts."""
    item, weight = reports.item, reports.matrix.data
    at_report = (np.arange(len(item)), rows.report)
    own = membership.take(item, axis=0)
    pooled = reports.votes(pool_weights).take(item, axis=0)
    return _Rows(
        rows.report,
        rows.counts - own * weight[:, None],
        rows.totals - own,
        rows.hits - reports.per_entry(np.add.reduceat(weight * own[at_report], reports.pair_starts)),
        rows.pooled - own * pooled[at_report][:, None],
        rows.pooled_totals - own * np.einsum("ey->e", pooled)[:, None],
        rows.pooled_hits - own * pooled,
    )


def _one_hot(labels: Indices, n_classes: int) -> Floats:
    return np.equal.outer(labels, np.arange(n_classes)).astype(float)


def _normalised(weights: Floats) -> Floats:
    return weights / np.einsum("iy->i", weights)[:, None]


def _even_errors(report: Indices, accuracy: Floats, n_classes: int) -> Floats:
    """A[o, y] [row, truth] for sources that spread their errors evenly."""
    right = accuracy[:, None]
    return np.where(np.equal.outer(report, np.arange(n_classes)), right, (1 - right) / (n_classes - 1))


def _grouping(groups: Indices, n_groups: int) -> sparse.csc_array:
    """The matrix [group, row] that sums rows by group."""
    layout = (np.ones(len(groups)), groups, np.arange(len(groups) + 1))
    return sparse.csc_array(layout, shape=(n_groups, len(groups)))
