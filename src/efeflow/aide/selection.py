"""Minimum Bayes risk: how much a candidate report overlaps with the reports that are likely."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from scipy import sparse

from efeflow.aide.wording import tokens, unmarked

_ORDERS = 4
_WORD_BITS = 63
Occurrence = tuple[tuple[str, ...], int]  # an n-gram, and how often it came before in its text
_NGRAM_WEIGHT = 0.7
_LIKELIEST = 150  # the examples that subsequences are sought in
_EXCESS_PENALTY = 0.3  # for each expected length beyond the first, as BLEU itself hardly minds padding
Utility = Callable[[Sequence[str]], np.ndarray]


def _occurrences(text: Sequence[str]) -> list[Occurrence]:
    seen: dict[tuple[str, ...], int] = {}
    found = []
    for n in range(1, _ORDERS + 1):
        for gram in zip(*(text[i:] for i in range(n)), strict=False):
            seen[gram] = count = seen.get(gram, -1) + 1
            found.append((gram, count))
    return found


class Examples:
    """Reference reports, each a string of tokens with spaces between, indexed for overlap."""

    def __init__(self, examples: Sequence[str]) -> None:
        texts = [example.split() for example in examples]
        plain = [unmarked(text)[:_WORD_BITS] for text in texts]
        self._token_counts, self._word_counts = (np.array(list(map(len, x))) for x in (texts, plain))
        self._words = {word: i for i, word in enumerate({w for text in plain for w in text}, start=1)}
        self._places = np.zeros((1 + len(self._words), len(texts)), np.uint64)  # of a word in a text, as bits
        for row, text in enumerate(plain):
            for place, word in enumerate(text):
                self._places[self._words[word], row] |= np.uint64(1 << place)
        self._grams: dict[Occurrence, int] = {}
        columns = [
            [self._grams.setdefault(gram, 1 + len(self._grams)) for gram in _occurrences(text)]
            for text in texts
        ]
        starts = np.cumsum([0, *map(len, columns)])
        self._has = sparse.csr_array((np.ones(starts[-1]), np.concatenate(columns), starts)).T
        self.encode = lru_cache(maxsize=2**15)(self._encode)

    def _encode(self, report: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The numbers of its words and of its n-grams, and the n-grams' orders. 0 is for the unknown."""
        written = tokens(report)
        found = _occurrences(written)
        return (
            np.array([self._words.get(word, 0) for word in unmarked(written)], np.int32),
            np.array([self._grams.get(gram, 0) for gram in found], np.int32),
            np.array([len(gram) - 1 for gram, _ in found], np.int8),
        )

    def common_subsequences(self, reports: Sequence[str], chosen: np.ndarray) -> np.ndarray:
        """[reports, chosen]: lengths of the longest common subsequences, by the bit-parallel recurrence."""
        texts = [self.encode(report)[0] for report in reports]
        ids = np.zeros((max(map(len, texts)), len(texts)), int)
        for column, text in enumerate(texts):
            ids[: len(text), column] = text
        used, ids = np.unique(ids, return_inverse=True)
        places = self._places[np.ix_(used, chosen)]
        unmatched = ~np.zeros((len(texts), len(chosen)), np.uint64)
        for step in ids:
            matched = unmatched & places[step]
            unmatched = (unmatched + matched) | (unmatched - matched)
        return np.bitwise_count(~unmatched)

    def utility(self, weights: np.ndarray) -> Utility:
        """The function that scores reports against the examples, whose `weights` sum to 1.

        It is a weighted geometric mean of the expected subsequence F-measure, and of BLEU with expected
        counts of n-grams.
        """
        expected = (self._has @ weights).clip(min=0)
        length = max(self._token_counts @ weights, 1.0)
        chosen = np.argsort(-weights, kind="stable")[:_LIKELIEST]
        shares = weights[chosen].clip(min=0)
        shares = shares / shares.sum()

        def utility(reports: Sequence[str]) -> np.ndarray:
            encoded = [self.encode(report) for report in reports]
            size = np.array([len(text) for text, _, _ in encoded])[:, None]
            common = self.common_subsequences(reports, chosen)
            subsequence = (2.0 * common / (size + self._word_counts[chosen])) @ shares
            matches = np.array([np.bincount(order, expected[grams], _ORDERS) for _, grams, order in encoded])
            totals = np.array([np.bincount(order, minlength=_ORDERS) for _, _, order in encoded]).clip(min=1)
            ratio = totals[:, 0] / length
            misfit = np.maximum(1 / ratio - 1, _EXCESS_PENALTY * (ratio - 1))
            bleu = np.log((matches + 0.01) / totals).mean(axis=1) - misfit
            return subsequence ** (1 - _NGRAM_WEIGHT) * np.exp(_NGRAM_WEIGHT * bleu)

        return utility
