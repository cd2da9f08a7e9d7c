"""Finding the numbers and names in a finished report that its entity's history does not support."""

from collections.abc import Collection

from efeflow.aide.evidence import Evidence, Lexicon, is_number
from efeflow.aide.wording import WORD, sentences


def unsupported_claims(
    report: str, evidence: Evidence, lexicon: Lexicon, allowed: Collection[str] = ()
) -> list[str]:
    """Numbers and names that are in neither the history (texts, scores, changes of score) nor `allowed`.

    A name is a word with a capital where none is due, or one that the corpus always treats as a name.
    """
    found = []
    for sentence in sentences(report):
        for index, word in enumerate(WORD.findall(sentence)):
            token = word.lower()
            marked = word not in (token, "I") and (index > 0 or token not in lexicon.ordinary)
            if is_number(token) or marked or token in lexicon.shared_names:
                spellings = {
                    token,
                    token.replace(",", ""),
                    token.rstrip("0").rstrip(".") if "." in token else token,
                }
                if token not in allowed and not any(map(evidence.mentions, spellings)):
                    found.append(word)
    return found
