"""From drafts to one report that the evidence supports and that states the forecast's direction."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from efeflow.aide.evidence import FUNCTION_WORDS, Evidence
from efeflow.aide.grounding import Grounding
from efeflow.aide.restraint import is_restrained
from efeflow.aide.selection import Utility
from efeflow.aide.templates import Brief, hedges, outlook_sentence, status_sentence
from efeflow.aide.trend import UNKNOWN
from efeflow.aide.wording import statements, words

_BEAM = 2
_MAX_SENTENCES = 6
_PREPOSITIONS = ("over", "during", "for", "in")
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
    draft: str, evidence: Evidence, grounding: Grounding, is_fluent: Callable[[str], bool]
) -> list[Sentence]:
    """The supported sentences of a draft."""
    supported = grounding.supported_sentences(draft, evidence)
    others = [text for text in supported if "<score>" not in text]
    return [
        as_sentence(text, others.index(text) if text in others else -1, grounding.direction(text))
        for text in supported
        if is_fluent(text) and is_restrained(text, evidence, grounding)
    ]


def compose(
    offered: Iterable[Sentence], brief: Brief, utility: Utility, forecast_names: Sequence[str] = ()
) -> str:
    """The combination of sentences with the highest utility, by beam search, still with slots.

    It starts from a sentence that states the forecast's direction, a fixed one if none is offered, and
    takes in no other prediction: that would repeat the first, or say what the forecast does not.
    """
    fitting = (s for s in offered if s.direction == brief.direction != UNKNOWN or not s.predicts)
    pool = sorted({s.text: s for s in fitting}.values())
    if not any("<score>" in s.text for s in pool) and (status := status_sentence(brief)):
        pool.append(as_sentence(status, -1, UNKNOWN))
    openings = [s for s in pool if s.direction == brief.direction]
    openings = openings or [as_sentence(outlook_sentence(brief), 0, brief.direction)]
    reports: list[tuple[Sentence, ...]] = [(s,) for s in openings]
    best, best_utility = reports[0], -1.0
    for _ in range(_MAX_SENTENCES):
        values = utility([_worded(report, brief, forecast_names) for report in reports])
        order = np.argsort(-values, kind="stable")[:_BEAM]
        if values[order[0]] <= best_utility:
            break
        best, best_utility = reports[order[0]], values[order[0]]
        longer = (tuple(sorted((*reports[i], s))) for i in order for s in pool if _adds_to(reports[i], s))
        if not (reports := list(dict.fromkeys(longer))):
            break

    def better(wordings: list[str]) -> int:
        return int(utility(wordings).argmax())

    prepositions = (*_PREPOSITIONS, "")
    preposition = prepositions[better([_worded(best, brief, forecast_names, p) for p in prepositions])]
    endings = range(len(hedges(forecast_names)) if brief.uncertain else 1)
    wordings = [_worded(best, brief, forecast_names, preposition, ending) for ending in endings]
    return wordings[better(wordings)]


def _adds_to(report: Sequence[Sentence], new: Sentence) -> bool:
    """The score and the outlook are given once, and no sentence mostly repeats another."""
    return (
        not ("<score>" in new.text and any("<score>" in s.text for s in report))
        and not new.predicts
        and all(
            s != new and len(s.content & new.content) <= _MAX_SHARED * min(len(s.content), len(new.content))
            for s in report
        )
    )


def _worded(
    report: Sequence[Sentence],
    brief: Brief,
    forecast_names: Sequence[str],
    preposition: str = _PREPOSITIONS[0],
    ending: int = 0,
) -> str:
    """The text. Its outlook gets the period, if it can take one, and if uncertain one of the hedges."""

    def outlook(text: str) -> str:
        if preposition and brief.period and not _HAS_TIME_OR_CLAUSE.search(text):
            text = f"{text[:-1]} {preposition} the next {brief.period}."
        if brief.uncertain:
            endings = hedges(forecast_names, text)
            text = text[:-1] + endings[ending % len(endings)]
        return text

    return " ".join(s.text if s.direction == UNKNOWN else outlook(s.text) for s in report)
