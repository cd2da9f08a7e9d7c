"""What the state-space model observes at each record: the score's level, its moves, and the text.

Raw embeddings overfit on a few thousand records. So the text enters as ridge predictions of what
lies ahead, which the training entities get out of fold.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lsqr
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize
from torch import Tensor

from efeflow.aide.components import whitening
from efeflow.aide.corpus import known_scores, positions
from efeflow.aide.indicators import move_indicators
from efeflow.aide.part import Part
from efeflow.aide.trend import FALLING, RISING
from efeflow.aide.wording import find_reversed_cues, stated_direction

COMPONENTS = 8
_TERMS = 2**16
_TARGETS = 4
_KNOTS = 5
_FOLDS = 5
_MEMORY, _LAGS = 0.8, 16
_EMBEDDING_WEIGHT = 0.5


class Observations(NamedTuple):
    """`inputs` [records, features], the `channels` of the features, and the embeddings' components."""

    inputs: Tensor
    channels: tuple[int, int, int]
    components: Tensor


class Observer(Part):
    """`step` is the typical change of score per record, or None without scores."""

    knots: Tensor
    idf: Tensor
    centre: Tensor
    axes: Tensor
    weights: Tensor
    offset: Tensor

    def __init__(self, embedding_size: int, horizon: int, step: float | None) -> None:
        super().__init__(embedding_size=embedding_size, horizon=horizon, step=step)
        shapes = {
            "knots": (_KNOTS,),
            "idf": (_TERMS,),
            "centre": (embedding_size,),
            "axes": (embedding_size, COMPONENTS),
            "weights": (_TERMS + embedding_size, _TARGETS),
            "offset": (_TARGETS,),
        }
        for name, shape in shapes.items():
            self.register_buffer(name, torch.zeros(shape, dtype=torch.float64))

    def observe(self, records: pd.DataFrame, embeddings: np.ndarray) -> Observations:
        """Each row depends on its entity's records up to that one only."""
        text = _memory(records) @ (self._text(_term_counts(records), embeddings) @ self.weights.numpy())
        return self._observations(records, embeddings, text - self.offset.numpy())

    def _observations(self, records: pd.DataFrame, embeddings: np.ndarray, text: np.ndarray) -> Observations:
        components = (embeddings - self.centre.numpy()) @ self.axes.numpy()
        level, moves = self._numbers(records)
        parts = level, moves, components if self.config["step"] is None else text
        inputs = torch.tensor(np.hstack(parts), dtype=torch.float32)
        return Observations(
            inputs, (level.shape[1], moves.shape[1], parts[2].shape[1]), torch.tensor(components).float()
        )

    def _numbers(self, records: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Hat functions of the level between its quantiles, and the moves in units of the typical step."""
        score = known_scores(records).to_numpy()
        hats = np.column_stack([np.interp(score, self.knots.numpy(), one) for one in np.eye(_KNOTS)])
        level = np.nan_to_num(np.column_stack([hats, hats @ np.linspace(-1, 1, _KNOTS)]) * 2)
        return level, move_indicators(records, self.config["horizon"], self.config["step"] or 1.0)

    def _text(self, counts: sparse.csr_array, embeddings: np.ndarray) -> sparse.csr_array:
        terms = normalize(counts @ sparse.diags_array(self.idf.numpy()))
        return sparse.hstack([terms, _EMBEDDING_WEIGHT * (embeddings - self.centre.numpy())], format="csr")


def _term_counts(records: pd.DataFrame) -> sparse.csr_array:
    """1 + ln(count) of words and word pairs. They are hashed, so the model holds no word list."""
    hashing = HashingVectorizer(n_features=_TERMS, ngram_range=(1, 2), alternate_sign=False, norm=None)
    counts = sparse.csr_array(hashing.transform(records["text"]))
    counts.data = 1 + np.log(counts.data)
    return counts


def _memory(records: pd.DataFrame) -> sparse.csr_array:
    """The matrix of an exponentially weighted mean over each record and its entity's earlier ones."""
    position = positions(records)
    lags = range(min(_LAGS, len(records)))
    bands = [_MEMORY**lag * (position >= lag)[lag:] for lag in lags]
    return sparse.csr_array(normalize(sparse.diags_array(bands, offsets=[-lag for lag in lags]), norm="l1"))


def _what_lies_ahead(records: pd.DataFrame, horizon: int) -> np.ndarray:
    """Standardised: the change over one and two horizons, the records left, and the reference's outlook."""
    score = known_scores(records)
    series = score.groupby(records["entity"], sort=False)
    changes = [series.shift(-n * horizon).fillna(series.transform("last")) - score for n in (1, 2)]
    cues = find_reversed_cues(records)
    stated = [{FALLING: -1, RISING: 1}.get(stated_direction(r, cues), 0) for r in records["reference"]]
    targets = pd.DataFrame(np.column_stack([*changes, np.log1p(series.cumcount(ascending=False)), stated]))
    return ((targets - targets.mean()) / targets.std()).clip(-4, 4).fillna(0).to_numpy()


def fit_observer(
    records: pd.DataFrame, embeddings: np.ndarray, horizon: int
) -> tuple[Observer, Observations]:
    """An observer fitted to these records, and their own observations with the text's part out of fold."""
    score = known_scores(records)
    moves = score.groupby(records["entity"], sort=False).diff()
    step = (
        None
        if score.isna().all()
        else float(np.sqrt((moves.clip(*moves.quantile([0.01, 0.99])) ** 2).mean()) or moves.std())
    )
    observer = Observer(embeddings.shape[1], horizon, step)
    centre, axes = whitening(embeddings, COMPONENTS)
    observer.centre[:], observer.axes[:] = torch.tensor(centre), torch.tensor(axes)
    if step is None:
        return observer, observer.observe(records, embeddings)
    knots = np.nanquantile(score, np.linspace(0, 1, _KNOTS))
    observer.knots[:] = torch.tensor(knots + 1e-6 * step * np.arange(_KNOTS))  # tied quantiles must differ
    counts = _term_counts(records)
    documents = np.bincount(counts.indices, minlength=_TERMS)
    observer.idf[:] = torch.tensor((1 + np.log((1 + len(records)) / (1 + documents))) * (documents >= 3))
    text, memory = observer._text(counts, embeddings), _memory(records)
    # Fitted beside the numbers, the text's weights hold only what the text adds to them.
    numbers = np.hstack([*observer._numbers(records), np.ones((len(records), 1))])
    targets = _what_lies_ahead(records, horizon)
    fold = pd.factorize(records["entity"])[0] % _FOLDS
    predicted, weights = np.zeros_like(targets), []
    for held in np.unique(fold):
        kept = fold != held
        weights.append(_ridge(text, memory[kept], numbers[kept], targets[kept]))
        fitted = memory @ (text @ weights[-1])
        predicted[~kept] = fitted[~kept] - (fitted[kept].mean(axis=0) if kept.any() else 0)
    scale = np.maximum(predicted.std(axis=0), 0.05)
    observer.weights[:] = torch.tensor(np.mean(weights, axis=0) / scale)
    observer.offset[:] = torch.tensor((memory @ (text @ observer.weights.numpy())).mean(axis=0))
    return observer, observer._observations(records, embeddings, predicted / scale)


def _ridge(
    text: sparse.csr_array, memory: sparse.csr_array, numbers: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """argmin_w |y - N b - M X w|^2 + |w|^2 for each target y, with the numbers' coefficients b free."""
    inverse = np.linalg.pinv(numbers, rcond=1e-4)

    def residual(y: np.ndarray) -> np.ndarray:
        return y - numbers @ (inverse @ y)

    design = LinearOperator(
        (len(numbers), text.shape[1]),
        matvec=lambda w: residual(memory @ (text @ w)),
        rmatvec=lambda y: text.T @ (memory.T @ residual(y)),
        dtype=np.float64,
    )
    return np.column_stack([lsqr(design, residual(y), damp=1.0, atol=1e-4, btol=1e-4)[0] for y in targets.T])
