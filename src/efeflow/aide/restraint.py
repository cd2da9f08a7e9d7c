"""Keeping a report from saying more than the score and the forecast do.

The forecast is a direction over one horizon. It does not say that a move will be great or small, nor give
another time, a state that will be reached or a comparison with an earlier forecast, as people often do.
"""

import re

from efeflow.aide.evidence import Evidence
from efeflow.aide.grounding import Grounding, is_on_record, without_reasons
from efeflow.aide.trend import FLAT, UNKNOWN
from efeflow.aide.wording import Statement, after_direction, statements, words

_BEYOND_FORECAST = re.compile(
    r"<score>|\b(?:rapid\w*|sharp\w*|steep\w*|dramatic\w*|quick\w*|fast\w*|dissipat\w+|becom\w+|reach\w*"
    r"|slight\w*|modest\w*|a little|a bit|favou?r\w*"
    r"|previous\w*|again|still|than|later?|eventual\w*|thereafter|(?:hour|day|week|month|quarter|year)s?)\b"
    r"|\b(?:forecast|outlook|projection)s? (?:will )?(?:continue|remain)"
)
_FUTURE_STATE = re.compile(
    r"\b(?:with|below|above|into|along|under|from|near(?! term)|at(?! this)"
    r"|to(?! (?:be|begin|commence|continue|occur|resume|start)\b))\b"
)
_PRESENT_STATE = re.compile(r"\b(?:to|into|below|above) (?!(?:\w+ )?<)")
_POINTS_BACK = re.compile(r"\b(?:th(?:is|at) (?:basis|reason)|accordingly|therefore|thus)\b")
_STUTTERS = re.compile(r"<score>.*<score>|\bforecast\b.*\bthe (?:\w+ ){0,2}forecast\b(?! period)")
_GOES_ON = re.compile(r"\b(?:further|additional|continu\w+|more)\b")
_SETS_IN = re.compile(r"\b(?:begin|commence|resume|start)\b")


def is_restrained(sentence: str, evidence: Evidence, grounding: Grounding) -> bool:
    """In a sentence that gives the score or predicts, each clause does just that, or is in the record."""
    said = statements(sentence, grounding.reversed_cues)
    if "<score>" not in sentence and not any(s.forward for s in said):
        return True
    if _POINTS_BACK.search(sentence.lower()) or _STUTTERS.search(sentence.lower()):
        return False
    return all(_clause_is_restrained(s, evidence) for s in said)


def _clause_is_restrained(said: Statement, evidence: Evidence) -> bool:
    clause = without_reasons(said.clause)  # grounding has held them against the record
    if not words(clause):
        return True
    if not said.forward:
        return all(_gives_score(part) or is_on_record(part, evidence) for part in clause.split(", "))
    agrees = (evidence.score - evidence.previous) * (said.direction - FLAT)  # with the last move
    return not (
        said.direction == UNKNOWN
        or _BEYOND_FORECAST.search(clause)
        or _FUTURE_STATE.search(after_direction(clause))
        or (agrees < 0 and _GOES_ON.search(clause))
        or (agrees > 0 and _SETS_IN.search(clause))
    )


def _gives_score(phrase: str) -> bool:
    return "<score>" in phrase and not _PRESENT_STATE.search(after_direction(phrase))
