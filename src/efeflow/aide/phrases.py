"""Stock phrases: wording that the references of several entities share, and so belongs to none of them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from efeflow.aide.evidence import FUNCTION_WORDS, MIN_ENTITIES, Lexicon
from efeflow.aide.trend import UNKNOWN
from efeflow.aide.wording import sentences, stated_direction, words

_FORECAST_NAME = re.compile(r"\b[Tt]he ((?:[a-z]+ ){1,2}(?:forecast|outlook|projection))\b")
_ANOTHER_FORECAST = {"previous", "earlier", "last", "prior", "old", "new", "next"}
_NAMES, _NAME_SHARE = 3, 0.03


def stock_sentences(
    entities: Sequence[str], references: Sequence[str], lexicon: Lexicon
) -> Callable[[str], list[str]]:
    """The function that picks from a slotted text the sentences which another entity's report may borrow.

    They give the score or a direction, in ordinary words, and several entities use each pair of them.
    """
    uses = {(e, pair) for e, text in zip(entities, references, strict=True) for pair in pairwise(words(text))}
    users = Counter(pair for _, pair in uses)

    def is_stock(sentence: str) -> bool:
        tokens = words(sentence)
        return (
            ("<score>" in tokens or stated_direction(sentence) != UNKNOWN)
            and all(word[0] == "<" or word in lexicon.ordinary for word in tokens)
            and min((users[pair] for pair in pairwise(tokens)), default=0) >= MIN_ENTITIES
        )

    return lambda text: list(filter(is_stock, sentences(text)))


def forecast_names(references: Sequence[str], lexicon: Lexicon) -> list[str]:
    """What the references commonly call their forecast, such as "sales outlook", for a hedge to refer to."""
    counts = Counter(name for text in references for name in dict.fromkeys(_FORECAST_NAME.findall(text)))
    allowed = lexicon.ordinary - FUNCTION_WORDS - _ANOTHER_FORECAST
    least = max(MIN_ENTITIES, _NAME_SHARE * len(references))
    return [name for name, n in counts.most_common() if n >= least and allowed >= set(name.split())][:_NAMES]
