"""The reader that says which direction a report foresees. Only scoring may import it."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from efeflow.aide.baselines import class_probabilities

_PLAIN = (
    ("It is expected to decrease.", "It will fall.", "A decline is likely.", "It should drop."),
    (
        "It is expected to show little change.",
        "It will stay stable.",
        "No change is likely.",
        "It should be unchanged.",
    ),
    ("It is expected to increase.", "It will rise.", "Growth is likely.", "It should climb."),
)
_PASTS = ("It has risen.", "It has fallen.", "It remains at.", "")


def read_directions(references: Sequence[str], realised: Sequence[int], reports: Sequence[str]) -> np.ndarray:
    """P(falling, flat, rising) [reports, 3] as read from the words of each report.

    A logistic regression learns which trend followed each wording in the references. It also learns a few
    plain statements, so that it reads templated baselines fairly and works without references. Digits are
    left out: the level of the score would let it forecast instead of read.
    """
    plain = [
        (f"{past} {outlook}", direction)
        for direction, outlooks in enumerate(_PLAIN)
        for outlook, past in product(outlooks, _PASTS)
    ]
    texts, labels = [*references, *(text for text, _ in plain)], [*realised, *(label for _, label in plain)]
    weights = [1.0] * len(references) + [max(3.0, len(references) / 200)] * len(plain)
    tfidf = TfidfVectorizer(token_pattern=r"[^\W\d]+", ngram_range=(1, 2), sublinear_tf=True)
    model = LogisticRegression(C=1, class_weight="balanced", max_iter=500).fit(
        tfidf.fit_transform(texts), labels, sample_weight=weights
    )
    return class_probabilities(model, tfidf.transform(reports))
