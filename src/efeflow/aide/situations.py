"""Which references were written in situations like a record's: at its level, after its move, in its words.

Ridge regression of anything about a reference on its situation x predicts sum_i w_i(x) y_i, with weights
that do not depend on what is predicted. So one set of weights gives the expected count of every n-gram.
"""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from efeflow.aide.evidence import Evidence, Lexicon
from efeflow.aide.usage import level_of
from efeflow.aide.wording import words

_MAX_TERMS = 1000
_KNOTS, _MOVES = 5, 4
NUMBERS = (1 + _KNOTS) * (1 + _MOVES)
# Prior variances of the coefficients, against noise of variance 1.
_TERM_VARIANCE, _NUMBER_VARIANCE = 0.15, 0.006


def common_terms(evidence: Sequence[Evidence], lexicon: Lexicon) -> list[tuple[str, float]]:
    """The records' commonest words that are in wide use, with their inverse document frequencies."""
    public = lexicon.ordinary | lexicon.shared_names
    counts = Counter(word for facts in evidence for word in sorted(public.intersection(words(facts.text))))
    return [(w, 1 + math.log((1 + len(evidence)) / (1 + n))) for w, n in counts.most_common(_MAX_TERMS)]


def situation(evidence: Evidence, terms: Sequence[tuple[str, float]], ranking: np.ndarray) -> np.ndarray:
    """[NUMBERS + terms]: hat functions of the level, crossed with the last move's sign, then TF-IDF."""
    level = level_of(evidence.score, ranking) * (_KNOTS - 1)
    hats = np.nan_to_num(1 - np.abs(level - np.arange(_KNOTS))).clip(min=0)
    move = np.eye(_MOVES)[int(np.nan_to_num(np.sign(evidence.score - evidence.previous), nan=2))]
    latest = evidence.latest
    used = np.array([idf * (term in latest) for term, idf in terms])
    return np.concatenate(
        [
            _NUMBER_VARIANCE**0.5 * np.outer([1, *hats], [1, *move]).ravel(),
            _TERM_VARIANCE**0.5 * used / (np.linalg.norm(used) or 1),
        ]
    )


def fit_affinity(situations: np.ndarray) -> np.ndarray:
    """A [1 + features, examples] such that w(x) = A[0] + x A[1:]. The weights sum to 1; some are negative."""
    centre = situations.mean(axis=0)
    x = situations - centre
    slopes = np.linalg.solve(x.T @ x + np.eye(len(centre)), x.T)
    return np.vstack([1 / len(x) - centre @ slopes, slopes])
