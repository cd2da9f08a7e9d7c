"""Minimum Bayes risk: how much a candidate report overlaps with the reports that are likely."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from scipy import sparse

from efeflow.aide.wording import words

_ORDERS = 4
_WORD_BITS = 63
Occurrence = tuple[tuple[str, ...], int]  # an n-gram, and how often it came before in its text
_NGRAM_WEIGHT = 0.5


def _occurrences(tokens: Sequence[str]) -> list[Occurrence]:
    seen: dict[tuple[str, ...], int] = {}
    found = []
    for n in range(1, _ORDERS + 1):
        for gram in zip(*(tokens[i:] for i in range(n)), strict=False):
            seen[gram] = count = seen.get(gram, -1) + 1
            found.append((gram, count))
    return found


class Examples:
    """Reference reports, each a string of words, indexed for overlap."""

    def __init__(self, examples: Sequence[str]) -> None:
        texts = [example.split() for example in examples]
        self.lengths = np.array([len(text) for text in texts])
        self._words = {word: i for i, word in enumerate({w for text in texts for w in text}, start=1)}
        self._places = np.zeros((1 + len(self._words), len(texts)), np.uint64)  # of a word in a text, as bits
        self._grams: dict[Occurrence, int] = {}
        columns = []
        for row, text in enumerate(texts):
            for place, word in enumerate(text[:_WORD_BITS]):
                self._places[self._words[word], row] |= np.uint64(1 << place)
            columns.append(
                [self._grams.setdefault(gram, 1 + len(self._grams)) for gram in _occurrences(text)]
            )
        starts = np.cumsum([0, *map(len, columns)])
        self._has = sparse.csr_array((np.ones(starts[-1]), np.concatenate(columns), starts))
        self.encode = lru_cache(maxsize=2**15)(self._encode)

    def _encode(self, report: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The numbers of its words and of its n-grams, and the n-grams' orders. 0 is for the unknown."""
        tokens = words(report)
        found = _occurrences(tokens)
        return (
            np.array([self._words.get(word, 0) for word in tokens], np.int32),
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

    def utility(self, likely: Sequence[int]) -> Callable[[Sequence[str]], np.ndarray]:
        """The function that scores reports against these examples.

        It is a geometric mean of the expected subsequence F-measure and the overlap of expected n-grams.
        """
        chosen, counts = np.unique(likely, return_counts=True)
        weights = counts / counts.sum()
        expected = weights @ self._has[chosen]
        lengths = self.lengths[chosen]

        def utility(reports: Sequence[str]) -> np.ndarray:
            encoded = [self.encode(report) for report in reports]
            size = np.array([len(tokens) for tokens, _, _ in encoded])[:, None]
            common = self.common_subsequences(reports, chosen)
            subsequence = (2.0 * common / (size + np.minimum(lengths, _WORD_BITS))) @ weights
            matches = np.array([np.bincount(order, expected[grams], _ORDERS) for _, grams, order in encoded])
            precision = (matches + 0.01) / np.maximum(size - np.arange(_ORDERS), 1)
            brevity = np.minimum(0, 1 - lengths @ weights / np.maximum(size[:, 0], 1))
            return subsequence ** (1 - _NGRAM_WEIGHT) * np.exp(
                _NGRAM_WEIGHT * (np.log(precision).mean(axis=1) + brevity)
            )

        return utility
