"""Which pairs of words the references use, and at what levels of the score.

A small decoder garbles now and then, and it takes little notice of the level: it would use a word for
high scores at a low one. So a pair of words must be one that people wrote, and at such a level.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from efeflow.aide.evidence import Evidence
from efeflow.aide.wording import unmarked, words

_PRIOR_USES = 3
# How many standard deviations of level a pair reaches. One that is used at every level reaches past both
# ends, as 1.9 / sqrt(12) > 1 / 2. "The X" takes X for granted, so it reaches less far.
_REACH, _DEFINITE_REACH = 2.5, 1.9


def ranked(scores: np.ndarray) -> np.ndarray:
    """The known scores in order."""
    return np.sort(scores[~np.isnan(scores)])


def level_of(score: float, ranking: np.ndarray) -> float:
    """A score's rank among the `ranked` scores, from 0 to 1; NaN if either is missing."""
    if np.isnan(score) or not len(ranking):
        return np.nan
    return float(ranking.searchsorted(score) + ranking.searchsorted(score, "right")) / (2 * len(ranking))


class Usage:
    """The pairs of words in some examples, each with the range of levels at which it may be used."""

    def __init__(self, examples: Sequence[str], scores: np.ndarray) -> None:
        self._ranking = ranked(scores)
        levels = [level_of(score, self._ranking) for score in scores]
        uses = pd.DataFrame(
            [
                (pair, level)
                for example, level in zip(examples, levels, strict=True)
                for pair in dict.fromkeys(pairwise(unmarked(example.split())))
            ],
            columns=["pair", "level"],
        )
        # The moments are shrunk to those of uniform levels, so a few uses bind nothing.
        pairs = uses.assign(square=uses["level"] ** 2).groupby("pair", sort=False)
        count = pairs["level"].count() + _PRIOR_USES
        mean = (pairs["level"].sum() + _PRIOR_USES / 2) / count
        sd = ((pairs["square"].sum() + _PRIOR_USES / 3) / count - mean**2) ** 0.5
        reach = sd * [_DEFINITE_REACH if first == "the" else _REACH for first, _ in sd.index]
        self._ranges = dict(zip(mean.index, zip(mean - reach, mean + reach, strict=True), strict=True))

    def allows(self, evidence: Evidence, sentence: str) -> bool:
        """Is each pair of words in the latest record, or in use at this record's level?"""
        level = level_of(evidence.score, self._ranking)
        for pair in set(pairwise(words(sentence))) - evidence.latest:
            if pair not in self._ranges or level < self._ranges[pair][0] or level > self._ranges[pair][1]:
                return False
        return True
