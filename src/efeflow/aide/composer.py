"""From drafts to one report that the evidence supports and that states the forecast's direction."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from efeflow.aide.evidence import FUNCTION_WORDS
from efeflow.aide.grounding import Grounding
from efeflow.aide.templates import HEDGES, Brief, outlook_sentence, status_sentence
from efeflow.aide.trend import UNKNOWN
from efeflow.aide.wording import statements, words

_BEAM = 2
_MAX_SENTENCES = 6
_MAX_OUTLOOKS = 2
_MAX_SHARED = 0.34  # of the shorter sentence's content words
_HAS_TIME_OR_CLAUSE = re.compile(
    r",|\b(?:next|near|soon|until|before|after|through\w*|during|over|period|later|time|term|while|as|and|but|this"
    r"|because|due|given|since"
    r"|eventually|then|today|tonight|tomorrow|hours?|days?|weeks?|months?|quarters?|years?)\b"
)


class Sentence(NamedTuple):
    """A supported sentence. Sorting puts them in the order of a report."""

    place: int  # in its draft, after the score
    text: str
    direction: int
    predicts: bool
    content: frozenset[str]


def as_sentence(text: str, place: int, direction: int) -> Sentence:
    """The sentence with what composing needs to know of it."""
    content = frozenset(word[:6] for word in words(text) if word not in FUNCTION_WORDS)
    predicts = any(said.forward for said in statements(text))
    return Sentence(place, text, direction, predicts, content)


def usable_sentences(
    draft: str, brief: Brief, grounding: Grounding, is_fluent: Callable[[str], bool]
) -> list[Sentence]:
    """The supported sentences of a draft."""
    supported = grounding.supported_sentences(draft, brief.evidence)
    others = [text for text in supported if "<score>" not in text]
    return [
        as_sentence(text, others.index(text) if text in others else -1, grounding.direction(text))
        for text in filter(is_fluent, supported)
    ]


def compose(drafted: Iterable[Sentence], brief: Brief, utility: Callable[[Sequence[str]], np.ndarray]) -> str:
    """The combination of sentences with the highest utility, by beam search, still with slots.

    It starts from a sentence that states the forecast's direction, a fixed one if no draft has any, and
    takes in no other prediction: the forecast would not support it.
    """
    fitting = (s for s in drafted if s.direction == brief.direction != UNKNOWN or not s.predicts)
    pool = sorted({s.text: s for s in fitting}.values())
    if not any("<score>" in s.text for s in pool) and (status := status_sentence(brief)):
        pool.append(as_sentence(status, -1, UNKNOWN))
    openings = [s for s in pool if s.direction == brief.direction]
    openings = openings or [as_sentence(outlook_sentence(brief), 0, brief.direction)]
    reports: list[tuple[Sentence, ...]] = [(s,) for s in openings]
    best, best_utility = reports[0], -1.0
    for _ in range(_MAX_SENTENCES):
        values = utility([next(_wordings(report, brief)) for report in reports])
        order = np.argsort(-values, kind="stable")[:_BEAM]
        if values[order[0]] <= best_utility:
            break
        best, best_utility = reports[order[0]], values[order[0]]
        longer = (tuple(sorted((*reports[i], s))) for i in order for s in pool if _adds_to(reports[i], s))
        if not (reports := list(dict.fromkeys(longer))):
            break
    wordings = [*_wordings(best, brief), *_wordings(best, brief._replace(period=""))]
    return wordings[int(utility(wordings).argmax())]


def _adds_to(report: Sequence[Sentence], new: Sentence) -> bool:
    """The score is given once, and no sentence mostly repeats another."""
    return (
        not ("<score>" in new.text and any("<score>" in s.text for s in report))
        and (new.direction == UNKNOWN or sum(s.direction != UNKNOWN for s in report) < _MAX_OUTLOOKS)
        and all(
            s != new and len(s.content & new.content) <= _MAX_SHARED * min(len(s.content), len(new.content))
            for s in report
        )
    )


def _wordings(report: Sequence[Sentence], brief: Brief) -> Iterator[str]:
    """The ways to write it: one outlook gets the period if it can take one, and the last gets any hedge."""
    outlooks = [i for i, s in enumerate(report) if s.direction != UNKNOWN]
    timeless = [i for i in outlooks if not _HAS_TIME_OR_CLAUSE.search(report[i].text)]
    dated = timeless[:1] if brief.period and not any(" next " in s.text for s in report) else []
    for preposition in ("over", "during", "for", "in") if dated else ("",):
        for hedge in HEDGES if brief.uncertain else ("",):
            texts = [s.text for s in report]
            for i in dated:
                texts[i] = f"{texts[i][:-1]} {preposition} the next {brief.period}."
            if hedge:
                texts[outlooks[-1]] = texts[outlooks[-1]][:-1] + hedge
            yield " ".join(texts)
