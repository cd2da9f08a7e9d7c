"""What an entity's history supports at each record, and which words of a corpus are names."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from efeflow.aide.wording import WORD, sentences, words

FUNCTION_WORDS = frozenset(
    """a about above after again against all almost along already also although always an and another any are
    around as at be because been before being below between beyond both but by can could despite did do does
    due during each either even for from further given had has have he hence her here him his however i if in
    into is it its just may meanwhile might more moreover most much near neither nevertheless no nor not now
    of off on once one only or other otherwise our out over overall s she should since so some still such
    than that the their them then there thereafter therefore these they this those though through thus to
    too toward towards under unless until up very was we well were what when where whether which while who
    will with within without would yet""".split()  # noqa: SIM905 (a list would take 140 lines)
)
_NUMBER_WORD = re.compile(
    r"two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w{3,5}teen|dozen"
    r"|(twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion"
)
_CAPITALISED_RUN = re.compile(r"\b[^\W\d_]+(?: [^\W\d_]+)*")
_PLACING = "at|by|from|in|into|near|of|off|on|over|to|toward|towards|with"
MIN_ENTITIES = 3  # a word that fewer entities use could identify one


class Lexicon(NamedTuple):
    """Words in wide use, in lower case. It holds nothing that is particular to an entity."""

    ordinary: frozenset[str]
    shared_names: frozenset[str]


class Evidence(NamedTuple):
    """What is known at one record. `first_seen` is the whole entity's, so ask through `mentions`."""

    position: int
    score: float
    previous: float
    subject: str
    text: str
    first_seen: dict[str, int]

    @property
    def latest(self) -> frozenset[str | tuple[str, str]]:
        """The words of this record, and its pairs of words."""
        return _terms(self.text)

    def mentions(self, word: str) -> bool:
        """Is this word or number in the history up to this record?"""
        return self.first_seen.get(word, self.position + 1) <= self.position


@lru_cache(maxsize=64)
def _terms(text: str) -> frozenset[str | tuple[str, str]]:
    tokens = words(text)
    return frozenset([*tokens, *pairwise(tokens)])


def is_number(word: str) -> bool:
    """Digits, or a number spelled out."""
    return word[0].isdigit() or _NUMBER_WORD.fullmatch(word) is not None


def format_number(value: float) -> str:
    """A score as people write it: no exponent, no trailing zeros, no rounding error."""
    return np.format_float_positional(value + 0.0, precision=10, fractional=False, trim="-")


def build_lexicon(records: pd.DataFrame, min_entities: int = MIN_ENTITIES) -> Lexicon:
    """Sort the words that several entities use into ordinary words and names, by their capitals."""
    users: Counter[str] = Counter()
    lower: Counter[str] = Counter()
    upper: Counter[str] = Counter()
    for _, group in records.groupby("entity", sort=False):
        used = set()
        for sentence in sentences(" ".join([*group["text"], *group["reference"]])):
            for index, word in enumerate(WORD.findall(sentence)):
                used.add(key := word.lower())
                if word == key:
                    lower[key] += 1
                elif index or word[1:] != key[1:]:  # a sentence's first capital says nothing
                    upper[key] += 1
        users.update(used)
    entities = records["entity"].nunique()
    wide = {word for word, n in users.items() if n >= min(min_entities, entities) and not is_number(word)}
    # A word that only ever opens sentences may be a name, unless most entities use it.
    ordinary = {w for w in wide if lower[w] > 2 * upper[w] or (not upper[w] and users[w] > entities / 4)}
    shared = {word for word in wide - ordinary if users[word] > entities / 10}
    return Lexicon(frozenset(ordinary | FUNCTION_WORDS), frozenset(shared - FUNCTION_WORDS))


def gather_evidence(records: pd.DataFrame, lexicon: Lexicon) -> list[Evidence]:
    """The evidence at each record, from that record and the entity's earlier ones only."""
    evidence = []
    for entity, group in records.groupby("entity", sort=False):
        own_name = (
            re.compile(rf"(?<!\w){re.escape(entity)}(?!\w)") if re.search(r"[^\W\d]..", entity) else None
        )
        first_seen = dict.fromkeys(words(entity), 0)
        names: Counter[str] = Counter()
        previous, subject = np.nan, ""
        for position, (text, score) in enumerate(zip(group["text"], group["score"], strict=True)):
            known = [] if np.isnan(score) else [score, *([] if np.isnan(previous) else [score - previous])]
            for word in (*words(text), *(format_number(abs(value)) for value in known)):
                first_seen.setdefault(word, position)
            if own_name and own_name.search(text):
                subject = entity
            elif subject != entity:
                names.update(dict.fromkeys(_private_names(text, lexicon), 1))
                subject = _leading_name(names, position + 1)
            evidence.append(Evidence(position, score, previous, subject, text, first_seen))
            previous = score
    return evidence


def _private_names(text: str, lexicon: Lexicon) -> Iterator[str]:
    """Runs of capitalised words that are not in wide use, unless a preposition marks them as others."""

    def private(word: str) -> bool:
        return word.istitle() and not any(word.lower() in known for known in lexicon)

    for run in _CAPITALISED_RUN.findall(text):
        marked = " ".join(word if private(word) else "|" for word in run.split())
        for name in filter(None, map(str.strip, marked.split("|"))):
            if not re.search(rf"\b(?:{_PLACING}) (?:\w+ )?{name}\b", run):
                yield name


def _leading_name(names: Counter[str], records: int) -> str:
    """The entity's own name: in a quarter of its records, and in twice as many as any other."""
    (name, count), (_, runner_up), *_ = [*names.most_common(2), ("", 0), ("", 0)]
    return name if count >= max(2, records / 4, 2 * runner_up) else ""
