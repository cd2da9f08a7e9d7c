"""The baselines without a generator: MBE, DAI, and nearest-neighbour retrieval.

Each classifier's penalty is the one with the best validation log loss.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from efeflow.aide.components import whitening
from efeflow.aide.corpus import known_scores, positions, rows_of
from efeflow.aide.indicators import move_indicators
from efeflow.aide.trend import DIRECTIONS, UNKNOWN, Trend
from efeflow.aide.wording import sentences, statements

_COMPONENTS = 8


def class_probabilities(model: Any, features: Any) -> np.ndarray:
    """[n, 3] from a scikit-learn classifier. A direction that it never saw stays just possible."""
    probabilities = np.full((features.shape[0], len(DIRECTIONS)), 0.002)
    probabilities[:, model.classes_] += model.predict_proba(features)
    return probabilities / probabilities.sum(axis=1, keepdims=True)


def _indicators(records: pd.DataFrame, trend: Trend) -> np.ndarray:
    score = known_scores(records)
    level = score.fillna(score[records["split"] == "train"].mean()).fillna(0)
    return np.column_stack([level, move_indicators(records, trend.horizon, trend.cut / trend.horizon**0.5)])


def metric_based(records: pd.DataFrame, trend: Trend, refit: bool) -> np.ndarray:
    """MBE: logistic regression on the score's indicators and on counts of words for rising and falling."""
    said = [[s.direction for part in sentences(text) for s in statements(part)] for text in records["text"]]
    counts = np.log1p([[directions.count(d) for d in range(len(DIRECTIONS))] for directions in said])
    features = np.hstack([_indicators(records, trend), counts])
    return _tuned(
        lambda c: LogisticRegression(C=c, max_iter=500), (0.01, 0.1, 1, 10), features, records, trend, refit
    )


def discriminative(
    records: pd.DataFrame, embeddings: np.ndarray, trend: Trend, refit: bool, seed: int
) -> np.ndarray:
    """DAI: a feedforward network on the latest embedding, the mean of the history's, and the indicators."""
    centre, axes = whitening(embeddings[rows_of(records, "train")], _COMPONENTS)
    latest = pd.DataFrame((embeddings - centre) @ axes)
    history = latest.groupby(records["entity"], sort=False).cumsum().div(positions(records) + 1, axis=0)
    features = np.hstack([_indicators(records, trend), latest, history])

    def network(penalty: float) -> MLPClassifier:
        return MLPClassifier(
            (32,), alpha=penalty, learning_rate_init=0.01, max_iter=60, random_state=seed % 2**32
        )

    return _tuned(network, (0.1, 1, 3, 10), features, records, trend, refit)


def _tuned(
    build: Callable[[float], Any],
    choices: Sequence[float],
    features: np.ndarray,
    records: pd.DataFrame,
    trend: Trend,
    refit: bool,
) -> np.ndarray:
    """Probabilities for the test records."""
    realised = trend.realised(records)
    train, validation, test = (rows_of(records, part) for part in ("train", "val", "test"))
    train, validation = (rows[realised[rows] != UNKNOWN] for rows in (train, validation))
    x = StandardScaler().fit(features[train]).transform(features)

    def fitted(choice: float, rows: np.ndarray) -> np.ndarray:
        if len(seen := np.unique(realised[rows])) == 1:
            return np.tile(0.994 * np.eye(len(DIRECTIONS))[seen] + 0.002, (len(x), 1))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return class_probabilities(build(choice).fit(x[rows], realised[rows]), x)

    best = max(choices, key=lambda c: np.log(fitted(c, train)[validation, realised[validation]]).sum())
    probabilities = fitted(best, np.concatenate([train, validation]) if refit else train)[test]
    return np.where(known_scores(records).isna().to_numpy()[test, None], np.nan, probabilities)


def retrieved(known: pd.DataFrame, texts: Sequence[str]) -> list[str]:
    """For each text, the reference of the known record whose text is nearest by TF-IDF cosine."""
    known = known[known["reference"] != ""]
    tfidf = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+|\S")
    index = NearestNeighbors(n_neighbors=1, metric="cosine").fit(tfidf.fit_transform(known["text"]))
    return (
        known["reference"]
        .iloc[index.kneighbors(tfidf.transform(texts), return_distance=False)[:, 0]]
        .tolist()
    )
