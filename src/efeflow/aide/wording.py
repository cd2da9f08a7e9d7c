"""Reading English reports by rule: sentences, clauses, and the direction that a clause states.

Generation relies on these rules. The consistency metric uses a reader of its own.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from efeflow.aide.trend import FALLING, FLAT, RISING, UNKNOWN, future_change

MIXED = 3
WORD = re.compile(r"<[a-z]+>|\d+(?:[.,]\d+)*|[^\W\d_]+")
_MARKS = ".,;"
_TOKEN = re.compile(f"{WORD.pattern}|[{_MARKS}]")

_RISING = {
    "rise": r"ris(?:e|es|en|ing)|rose|rais\w+|climb\w*|higher|upwards?|(?:edg|pick|go|mov|bump|be)\w* up",
    "increase": r"increas\w+|grow(?:s|n|ing)?|grew|expand\w*|gain\w*|surg(?:e|ed|ing)|jump\w*|upgrad\w+",
    "strengthen": r"(?:re)?strengthen\w*|stronger|(?:re)?intensif\w+",
    "improve": r"improv\w+|better|recover\w*|rebound\w*",
    "tighten": r"tighten\w*",
}
_FALLING = {
    "fall": r"fall(?:s|en|ing)?|fell|drop\w*|lower\w*|downwards?|(?:edg|go|mov|com|spin|be)\w* down|slip\w*",
    "decrease": r"decreas\w+|declin\w+|reduc\w+|diminish\w*|shrink\w*|downgrad\w+|downturn",
    "weaken": r"weaken\w*|weaker|dissipat\w+|decay\w*|fad(?:e|es|ed|ing)|subsid(?:e|es|ed|ing)",
    "worsen": r"worse\w*|deteriorat\w+",
    "ease": r"eas(?:e|es|ed|ing)|soften\w*",
}
_CUES = _RISING | _FALLING
_CUE = re.compile(r"\b(?:" + "|".join(f"(?P<{name}>{pattern})" for name, pattern in _CUES.items()) + r")\b")
_NO_CHANGE = re.compile(
    r"\b((?:little|no|not much|not|without)(?: \w+){0,2} changed?s?|unchanged|stable|stabili[sz]\w+|flat\b"
    r"|steady(?! \w+(?:ing|tion|ment|ine|ase|ise|th)\b)|plateau\w*|level\w* (?:off|out)"
    r"|(?:remain|stay|maintain|hold|held|keep|kept)\w*(?= (?:\w+ ){0,2}(?:<score>|current|present|same)))"
)
_NEGATION = re.compile(r"\b(no|not|never|(?<!a )little|unlikely|nor|without|prevent\w*|inhibit\w*)\b|n't")
_FORWARD = re.compile(
    r"\b(will|would|should|may|might|could|likely|unlikely|expect\w*|anticipat\w+|forecast\w*|predict\w*"
    r"|projected|outlook|poised|ahead|next|coming|soon|calls? for|possible|(?:is|are) indicated)\b"
)
# "The forecast is unchanged" or "is raised" is about an earlier forecast, and not about the score.
_REVISION = re.compile(
    r"\b(?:forecast|outlook|guidance|projection)s? (?:\w+ )?(?:is|are|was|remains?|ha(?:s|ve) been) "
    r"(?:\w+ly |a \w+ )?(?:unchanged|increased|decreased|raised|lowered|reduced|adjusted|revised|higher"
    r"|lower)\b|\bmade to the\b|\bthan (?:\w+ ){0,2}(?:forecast|expected|anticipated|previous\w*|before)\b"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?![a-z])")
_CLAUSE_END = re.compile(r"; |,? (?=(?:but|although|while|so|because|before|then)\b)|,? and (?=\w+ \w)")


class Statement(NamedTuple):
    """A clause in lower case, whether it is about the future, and its direction (or UNKNOWN or MIXED)."""

    clause: str
    forward: bool
    direction: int


def sentences(text: str) -> list[str]:
    """The sentences of a text."""
    return [sentence for sentence in _SENTENCE_END.split(text.strip()) if sentence]


def words(text: str) -> list[str]:
    """Lower-case words, numbers and slots."""
    return WORD.findall(text.lower())


def tokens(text: str) -> list[str]:
    """Words as they are written, numbers, slots and punctuation marks."""
    return _TOKEN.findall(text)


def unmarked(written: Iterable[str]) -> list[str]:
    """Tokens as words: in lower case, without the punctuation marks."""
    return [token.lower() for token in written if token not in _MARKS]


def after_direction(clause: str) -> str:
    """What follows the words that state a clause's direction; nothing if it states none."""
    cue = _CUE.search(clause) or _NO_CHANGE.search(clause)
    return clause[cue.end() :] if cue else ""


def _agreed(directions: Iterable[int]) -> int:
    stated = set(directions) - {UNKNOWN}
    return MIXED if len(stated) > 1 else stated.pop() if stated else UNKNOWN


@lru_cache(maxsize=4096)  # the same drafts and stock sentences are checked for record after record
def statements(sentence: str, reversed_cues: frozenset[str] = frozenset()) -> tuple[Statement, ...]:
    """Each clause's statement. Once a sentence has turned to the future, it stays there."""
    forward, said = False, []
    for clause in _CLAUSE_END.split(sentence.lower()):
        forward = forward or bool(_FORWARD.search(clause))
        cues = [str(match.lastgroup) for match in _CUE.finditer(clause)]
        direction = _agreed(RISING if (c in _RISING) != (c in reversed_cues) else FALLING for c in cues)
        if _REVISION.search(clause):
            direction = MIXED
        elif _NO_CHANGE.search(clause):
            direction = _agreed([FLAT, direction])
        elif cues and _NEGATION.search(clause):
            direction = FLAT
        said.append(Statement(clause, forward, direction))
    return tuple(said)


def stated_direction(text: str, reversed_cues: frozenset[str] = frozenset()) -> int:
    """The direction that a text states for the future."""
    said = (s for sentence in sentences(text) for s in statements(sentence, reversed_cues))
    return _agreed(s.direction for s in said if s.forward)


def find_reversed_cues(records: pd.DataFrame) -> frozenset[str]:
    """Families of words that go with the opposite move of this score, as "improve" does with a jobless rate.

    A reference's clause about the future is held against the next change and any other against the last
    one. A family is reversed when the sign test against its usual meaning exceeds 3 standard errors.
    """
    votes: dict[str, list[float]] = {name: [] for name in _CUES}
    last = records.groupby("entity", sort=False)["score"].diff()
    for reference, *changes in zip(records["reference"], last, future_change(records, 2), strict=True):
        for said in (s for sentence in sentences(reference) for s in statements(sentence)):
            if said.direction in (FALLING, RISING) and abs(changes[said.forward]) > 0:
                for name in {str(match.lastgroup) for match in _CUE.finditer(said.clause)}:
                    votes[name].append(np.sign(changes[said.forward]) * (said.direction - FLAT))
    return frozenset(name for name, signs in votes.items() if sum(signs) < -3 * len(signs) ** 0.5)
