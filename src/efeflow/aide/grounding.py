"""Keeping a sentence to what the evidence supports.

Scores and the entity's name are slots, so a model never learns or writes their values. The same
check cleans the references that the decoder learns from and the drafts that it writes.
"""

import math
import re
from typing import NamedTuple

from efeflow.aide.evidence import FUNCTION_WORDS, Evidence, Lexicon, format_number, is_number
from efeflow.aide.trend import FALLING, FLAT, RISING, UNKNOWN
from efeflow.aide.wording import MIXED, WORD, sentences, stated_direction, statements, words

_NUMBER = re.compile(r"(?<![\w./,-])-?\d+(?:,\d{3})*(?:\.\d+)?(?![\w/]|[.,-]\d)")
_REASON = (
    r"because|due to|owing to|thanks to|since|as(?! well)|given|based (?:up)?on|according to|reflecting"
    r"|(?:driven|caused|supported|helped|led) by|following|despite|amid|in (?:response to|view of|light of)"
    r"|in (?:\w+ ){0,2}(?:agreement|accord\w*|line) with|(?:consistent|agrees?) with|(?:similar|close) to"
    r"|until|before|after|once|when"
)
_GIVES_REASON = re.compile(rf"\b(?:{_REASON})\b", re.IGNORECASE)
_PHRASE_START = re.compile(
    rf"[,;] | (?=(?:{_REASON}|and|but|which|while|although|if|unless|to|in|by|within"
    r"|through|for|over|from|with|during|beyond|between)\b)"
)
_MAIN_CLAUSE = re.compile(
    r"(?:[,;] (?:and |so |but )?| (?:and|so|but) )(?:(?:thus|therefore),? )?(?=(?:the|it|<name>) )"
)
_OPENER = re.compile(
    r"^(?:(?:and|but|so|thus|therefore|hence|however|also|meanwhile|moreover|furthermore|consequently"
    r"|accordingly|nevertheless|nonetheless|otherwise|indeed|in fact|in addition|as a result)\b,? )+",
    re.IGNORECASE,
)
_DEPENDENT = re.compile(rf"(?:{_REASON}|although|though|while|with|without)\b", re.I)
_POINTS_BACK = re.compile(r"(?:this|that|these|those|such|thereafter|afterwards?|after|beyond|then)\b", re.I)
_CONDITION = re.compile(r"\b(?:if|unless|assuming)\b", re.IGNORECASE)
_CONSEQUENCE = re.compile(r" (?:so|thus|therefore|hence|which)\b(?![.,]| far)")
_DATES = {"yesterday", "today", "tonight", "tomorrow", "overnight"}
_DANGLING = FUNCTION_WORDS | {"calls", "call", "shows", "similar", "close", "prior", "followed", "leading"}


class Grounding(NamedTuple):
    """A corpus's rules. A change of score under `tolerance` may be called no change."""

    lexicon: Lexicon
    reversed_cues: frozenset[str]
    tolerance: float

    def direction(self, text: str) -> int:
        """The direction that the text states for the future."""
        return stated_direction(text, self.reversed_cues)

    def supported_sentences(self, text: str, evidence: Evidence) -> list[str]:
        """The sentences of a slotted text, cut back to their supported parts."""
        parts = (self._supported_part(_OPENER.sub("", s), evidence) for s in sentences(text))
        return list(dict.fromkeys(part[0].upper() + part[1:] for part in parts if part))

    def _supported_part(self, sentence: str, evidence: Evidence) -> str:
        """The sentence, else its longest sound beginning or main clause that still says something."""
        if sentence[-1:] in (".", "!") and self._is_sound(sentence, evidence):
            return sentence
        for start in (0, *(match.end() for match in _MAIN_CLAUSE.finditer(sentence))):
            tail = sentence[start:]
            if _DEPENDENT.match(tail) or _CONDITION.search(sentence, 0, start):
                continue
            inside = {i for match in _GIVES_REASON.finditer(tail) for i in range(*match.span())}
            ends = [match.start() for match in _PHRASE_START.finditer(tail) if match.start() not in inside]
            for end in reversed(ends + ([len(tail) - 1] if start and tail.endswith(".") else [])):
                part = tail[:end].rstrip(",;") + "."
                tokens = words(part)
                if len(tokens) < 4 or tokens[-1] in _DANGLING or not self._is_sound(part, evidence):
                    continue
                last_clause = _MAIN_CLAUSE.split(part)[-1].rpartition(", ")[2]
                if "<score>" in last_clause or self.direction(last_clause) != UNKNOWN:
                    return part
        return ""

    def _is_sound(self, sentence: str, evidence: Evidence) -> bool:
        return (
            not _POINTS_BACK.match(sentence)
            and not _CONDITION.search(sentence)
            and self._words_are_supported(sentence, evidence)
            and reasons_are_supported(sentence, evidence)
            and self._statements_are_true(sentence, evidence)
        )

    def _words_are_supported(self, sentence: str, evidence: Evidence) -> bool:
        """Any name, day or rare word is in the latest record, and any number is there by the same word."""
        written = WORD.findall(sentence)
        tokens = ["", *map(str.lower, written), ""]
        values = slot_values(evidence)
        for index, word in enumerate(written):
            before, token, after = tokens[index : index + 3]
            if token[0] == "<":
                supported = token in values
            elif is_number(token):
                pair = (token, after) if after and after not in FUNCTION_WORDS else (before, token)
                supported = pair in evidence.latest
            else:
                plain = word == token or word == "I" or (index == 0 and word.istitle())
                free = plain and token in self.lexicon.ordinary and token not in _DATES
                supported = free or token in evidence.latest
            if not supported:
                return False
        return True

    def _statements_are_true(self, sentence: str, evidence: Evidence) -> bool:
        """What is said of the last move is so, and no present score is passed off as a future one."""
        change = evidence.score - evidence.previous
        true = {FALLING: change < 0, FLAT: abs(change) <= self.tolerance, RISING: change > 0, MIXED: False}
        for said in statements(sentence, self.reversed_cues):
            if said.forward:
                stays = "<score>" not in said.clause or said.direction == FLAT
                holds = stays and not re.search("<(previous|change)>", said.clause)
            elif said.direction != UNKNOWN and re.search("<(score|change)>", sentence):
                holds = true[said.direction]
            else:  # a move of something other than the score must be in the record
                holds = said.direction == UNKNOWN or is_on_record(said.clause, evidence)
            if not holds:
                return False
        return self.direction(sentence) != MIXED


def is_on_record(clause: str, evidence: Evidence) -> bool:
    """Every content word is in the latest record."""
    return set(words(clause)) - FUNCTION_WORDS - {"<name>"} <= evidence.latest


def without_reasons(clause: str) -> str:
    """The clause less each reason or attribution, which runs up to the next comma."""
    return re.sub(rf"{_GIVES_REASON.pattern}[^,]*", "", clause)


def reasons_are_supported(sentence: str, evidence: Evidence) -> bool:
    """Every content word of a reason or an attribution is in the latest record."""
    given = [sentence[match.end() :].partition(",")[0] for match in _GIVES_REASON.finditer(sentence)]
    for text in given + [sentence[: match.start()] for match in _CONSEQUENCE.finditer(sentence)]:
        reason = set(words(text)) - FUNCTION_WORDS
        if not reason or any(word not in evidence.latest and word[0] != "<" for word in reason):
            return False
    return True


def slot_values(evidence: Evidence) -> dict[str, str]:
    """The slots that can be filled at this record."""
    numbers = {
        "<score>": evidence.score,
        "<previous>": evidence.previous,
        "<change>": abs(evidence.score - evidence.previous),
    }
    values = {slot: format_number(x) for slot, x in numbers.items() if not math.isnan(x)}
    return values | ({"<name>": evidence.subject} if evidence.subject else {})


def with_slots(text: str, evidence: Evidence) -> str:
    """Put slots where a text gives the score, the one before, their difference or the entity's name."""
    values = slot_values(evidence)

    def slot(match: re.Match[str]) -> str:
        before = "".join(match.string[max(0, match.start() - 12) : match.start()].split()[-1:])
        name = {"from": "<previous>", "by": "<change>", "up": "<change>", "down": "<change>"}.get(before)
        number = format_number(float(match[0].replace(",", "")))
        return next((s for s in (name, "<score>") if s and values.get(s) == number), match[0])

    text = re.sub(r"<([a-z]+)>", r"\1", text)  # a user's angle brackets are no slots
    if evidence.subject:
        text = re.sub(rf"(?<!\w){re.escape(evidence.subject)}(?!\w)", "<name>", text)
    return _NUMBER.sub(slot, text)


def filled(text: str, evidence: Evidence) -> str:
    """The text with its slots filled. One without a value, which only an unchecked draft has, is left out."""
    values = slot_values(evidence)
    return " ".join(re.sub(r"<[a-z]+>", lambda match: values.get(match[0], ""), text).split())
