"""Fixed wording: for baselines that give no text, for corpora without references, and as a fallback."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from efeflow.aide.evidence import Evidence
from efeflow.aide.grounding import filled
from efeflow.aide.trend import UNKNOWN
from efeflow.aide.wording import words

_OUTLOOKS = ("decrease", "show little change", "increase")


class Brief(NamedTuple):
    """What a report must respect. `period` is the horizon in words, such as "24 hours", or empty."""

    evidence: Evidence
    direction: int
    uncertain: bool
    period: str
    score_name: str


def status_sentence(brief: Brief) -> str:
    """The current score and its last move, with slots; empty if this record has no score."""
    score, previous = brief.evidence.score, brief.evidence.previous
    if math.isnan(score):
        return ""
    if math.isnan(previous):
        return f"The current {brief.score_name} is <score>."
    if score == previous:
        return f"The current {brief.score_name} remains at <score>."
    return (
        f"The {brief.score_name} has {'risen' if score > previous else 'fallen'} from <previous> to <score>."
    )


def outlook_sentence(brief: Brief) -> str:
    """The forecast's direction."""
    if brief.direction == UNKNOWN:
        return "With no score on record, no outlook is given."
    when = f"over the next {brief.period}" if brief.period else "in the near term"
    return f"The {brief.score_name} is expected to {_OUTLOOKS[brief.direction]} {when}."


def hedges(forecast_names: Sequence[str] = (), outlook: str = "") -> list[str]:
    """Endings that hedge an outlook. They name the forecast, but not in the outlook's own words."""
    used = set(words(outlook))
    names = ["forecast", *(name for name in forecast_names if used.isdisjoint(name.split()[:-1]))]
    links = ("although", "but", "and")
    return [
        *(f", {link} there is some uncertainty in the {name}." for name in names for link in links),
        *(f", but the {name} is uncertain." for name in names),
        ", but this is uncertain.",
    ]


def templated_report(brief: Brief) -> str:
    """A whole report."""
    outlook = outlook_sentence(brief)
    outlook = outlook[:-1] + hedges()[0] if brief.uncertain else outlook
    return filled(f"{status_sentence(brief)} {outlook}", brief.evidence)
