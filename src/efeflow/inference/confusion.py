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
_CELL_STRENGTH = 3.0  # per cell: a source's column, towards the tilted pooled one
_POOLED_STRENGTH = 2.0  # a pooled column, towards errors spread evenly

_TOLERANCE = 1e-4  # EM stops when the items' posteriors move less than this, in mean total variation
_MAX_ITERATIONS = 100
_BLOCK_CELLS = 1 << 18


@dataclass(frozen=True)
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
        starts = reports.pair_starts
        matrix.data /= np.repeat(np.add.reduceat(matrix.data, starts), np.diff(starts, append=matrix.nnz))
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

    @property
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

    @cached_property
    def sizes(self) -> Indices:
        """The number of sources that reported on each item."""
        return np.diff(np.searchsorted(self.pair_starts, self.matrix.indptr))

    @cached_property
    def by_cell(self) -> sparse.csc_array:
        """The transposed matrix."""
        return self.matrix.T

    def votes(self) -> Floats:
        """The number of sources behind each class: [item, class]."""
        layout = (self.matrix.data, self.report, self.matrix.indptr)
        return sparse.csr_array(layout, shape=(self.n_items, self.n_classes)).toarray()

    def select(self, items: Indices | NDArray[np.bool_] | slice) -> Self:
        """The reports on some of the items."""
        return type(self)(self.matrix[items], self.n_classes)

    def blocks(self) -> Iterator[tuple[slice, Self]]:
        """Runs of items small enough for arrays [entry, class] to stay in the cache."""
        marks = np.arange(0, self.matrix.nnz, max(1, _BLOCK_CELLS // self.n_classes))
        edges = np.unique([0, *np.searchsorted(self.matrix.indptr, marks), self.n_items])
        for start, stop in pairwise(edges):
            yield slice(start, stop), self.select(slice(start, stop))


class _Pooled(NamedTuple):
    confusion: Floats  # [report, truth]
    accuracy: float


@dataclass(frozen=True)
class ConfusionFit:
    """The model that follows from counting each item's reports under its class probabilities."""

    reports: Reports
    membership: Floats
    """[item, truth]: one-hot for a labelled item, and all zero for one that is left out."""
    symmetric: bool = False

    @cached_property
    def counts(self) -> Floats:
        """Expected counts [source, report, truth]."""
        n_classes = self.reports.n_classes
        return (self.reports.by_cell @ self.membership).reshape(-1, n_classes, n_classes)

    @cached_property
    def prior_concentration(self) -> Floats:
        """The Dirichlet posterior [truth] of the class frequencies."""
        counts = np.einsum("iy->y", self.membership)
        return 1 + (np.full_like(counts, counts.mean()) if self.symmetric else counts)

    @property
    def prior(self) -> Floats:
        """The class frequencies D[truth]."""
        return self.prior_concentration / self.prior_concentration.sum()

    @cached_property
    def concentration(self) -> Floats:
        """The Dirichlet posterior [source, report, truth] of each column.

        A symmetric fit has one Beta posterior per source, which every column repeats.
        """
        return _concentration(self.counts, self.symmetric)

    @cached_property
    def confusion(self) -> Floats:
        """The posterior mean A[source, report, truth]."""
        return _normalised(self.concentration)

    @property
    def accuracy(self) -> Floats:
        """Each source's probability of reporting the true class."""
        return np.einsum("syy,y->s", self.confusion, self.prior)

    def posterior(self, reports: Reports) -> Floats:
        """p(y | reports) [item, truth], uncalibrated."""
        # Column-major, because numpy is slow to reduce over a short last axis.
        return softmax(np.asfortranarray(log_joint(reports, self.confusion, self.prior)))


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
        membership = fit.posterior(reports)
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


def held_out_likelihoods(fit: ConfusionFit) -> Iterator[tuple[slice, Reports, Floats]]:
    """A_s[o, y] for each report, as estimated without the report's own item: [entry, truth], block by block.

    Taking an item's share out of the counts stands in for a refit without it, so labelled items can be
    scored as if they were new. The fit must not be symmetric.
    """
    pooled = _pool(fit.counts)
    strength = _CELL_STRENGTH * fit.reports.n_classes
    totals, hits = fit.counts.sum(axis=1), np.einsum("syy->s", fit.counts)
    sizes = totals.sum(axis=1)
    for items, block in fit.reports.blocks():
        source, report, weight = block.source, block.report, block.matrix.data
        entry = np.arange(len(source))
        own = fit.membership[items][block.item]
        starts = block.pair_starts
        own_hits = np.add.reduceat(weight * own[entry, report], starts)
        own_hits = np.repeat(own_hits, np.diff(starts, append=len(source)))
        tilt = _tilt(hits[source] - own_hits, sizes[source] - np.einsum("ey->e", own), pooled.accuracy)
        centre = pooled.confusion[report]
        centre[entry, report] *= tilt
        centre /= 1 + np.outer(tilt - 1, pooled.confusion.diagonal())
        counts = fit.counts[source, report] - weight[:, None] * own
        yield items, block, (counts + strength * centre) / (totals[source] - own + strength)


def _one_hot(labels: Indices, n_classes: int) -> Floats:
    return np.equal.outer(labels, np.arange(n_classes)).astype(float)


def _normalised(counts: Floats) -> Floats:
    """Scale to sum to 1 over axis 1."""
    return counts / np.einsum("ij...->i...", counts)[:, None]


def _even_errors(hits: Floats | float, misses: Floats | float, n_classes: int) -> Floats:
    """Matrices with ``hits`` on the diagonal and ``misses`` shared among the rest of each column."""
    right = np.eye(n_classes)
    return np.multiply.outer(hits, right) + np.multiply.outer(misses, (1 - right) / (n_classes - 1))


def _pool(counts: Floats) -> _Pooled:
    """The typical source. Busy sources are weighted down, so that a few of them do not speak for the rest."""
    n_classes = counts.shape[1]
    saturation = _ACCURACY_STRENGTH + _CELL_STRENGTH * n_classes**2
    pooled = np.einsum("s,soy->oy", saturation / (saturation + np.einsum("soy->s", counts)), counts)
    accuracy = (pooled.trace() + 1) / (pooled.sum() + 2)
    pooled += _POOLED_STRENGTH * _even_errors(accuracy, 1 - accuracy, n_classes)
    return _Pooled(pooled / pooled.sum(axis=0), accuracy)


def _tilt(hits: Floats, sizes: Floats, pooled_accuracy: float) -> Floats:
    """A source's odds of being right, as a multiple of the pooled odds."""
    right = hits / pooled_accuracy + _ACCURACY_STRENGTH
    wrong = (sizes - hits) / (1 - pooled_accuracy) + _ACCURACY_STRENGTH
    return right / wrong


def _concentration(counts: Floats, symmetric: bool) -> Floats:
    n_classes = counts.shape[1]
    pooled = _pool(counts)
    hits, sizes = np.einsum("syy->s", counts), np.einsum("soy->s", counts)
    if symmetric:
        right = hits + _ACCURACY_STRENGTH * pooled.accuracy
        return _even_errors(right, sizes + _ACCURACY_STRENGTH - right, n_classes)
    excess = _tilt(hits, sizes, pooled.accuracy)[:, None] - 1
    centre = pooled.confusion + excess[:, None] * np.diag(pooled.confusion.diagonal())
    centre *= (_CELL_STRENGTH * n_classes / (1 + excess * pooled.confusion.diagonal()))[:, None]
    return np.add(centre, counts, out=centre)
