"""The end of Algorithm 3: decode each record's latents, and compose its report from the drafts."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from efeflow.aide.composer import Sentence, compose, usable_sentences
from efeflow.aide.decoder import TextDecoder
from efeflow.aide.evidence import Evidence
from efeflow.aide.grounding import filled, without_reasons
from efeflow.aide.planning import Plan
from efeflow.aide.selection import Examples, Utility
from efeflow.aide.style import CODES, Style, with_stance
from efeflow.aide.templates import Brief
from efeflow.aide.trend import UNKNOWN
from efeflow.aide.usage import Usage
from efeflow.aide.wording import words

_DRAFTS_AT_ONCE = 512  # each holds its keys and values, and larger batches are no faster
_PLAN_SHARE = 0.3  # of the weight on likely references; the record's situation has the rest
_BORROWED = 8  # sentences that give the score, and as many outlooks


class Request(NamedTuple):
    """One strategy's reports. If not `checked`, they are the likeliest drafts just as decoded."""

    briefs: Sequence[Brief]
    plans: Sequence[Plan]
    checked: bool = True


def write_reports(
    sources: Sequence[str], requests: Sequence[Request], decoder: TextDecoder, style: Style
) -> list[list[str]]:
    """Each request's report for each source. Drafts that two requests have in common are decoded once."""
    editor = _Editor(style)
    reports: list[list[str]] = [[] for _ in requests]
    codes = [{code for request in requests for code in request.plans[i].codes} for i in range(len(sources))]
    size = max(1, _DRAFTS_AT_ONCE // max(map(len, codes)))
    with tqdm(total=len(sources), desc="reports", unit="record", disable=None) as bar:
        for start in range(0, len(sources), size):
            block = range(start, min(start + size, len(sources)))
            drafts = _decode(decoder, style, sources, [(i, code) for i in block for code in codes[i]])
            for i in block:
                cases = [(r.briefs[i], r.plans[i], r.checked) for r in requests]
                own = {code: drafts[i, code] for code in codes[i]}
                for text, written in zip(editor.reports(cases, own), reports, strict=True):
                    written.append(text)
            bar.update(len(block))
    return reports


class _Editor:
    """Composes reports from drafts and from the stock sentences of the references near their plans."""

    def __init__(self, style: Style) -> None:
        self.style = style
        self.examples = Examples(style.config["examples"])
        self.usage = Usage(style.config["examples"], style.example_score.numpy())
        self.said_with: dict[int, set[str]] = defaultdict(set)  # the words of the examples of each direction
        for example, stance in zip(style.config["examples"], style.example_direction.tolist(), strict=True):
            self.said_with[stance].update(example.lower().split())
        stock = {text for texts in style.config["stock"] for text in texts}
        self.direction = {text: style.grounding.direction(text) for text in stock}

    def reports(self, cases: Sequence[tuple[Brief, Plan, bool]], drafts: dict[int, str]) -> Iterator[str]:
        """One record's report for each (brief, plan, checked), from its draft for each code."""
        evidence = cases[0][0].evidence
        situated, fluent = self.style.likely_examples(evidence), partial(self._is_in_use, evidence)
        usable = cache(lambda text: usable_sentences(text, evidence, self.style.grounding, fluent))
        for brief, plan, checked in cases:
            text = drafts[plan.codes[0]]
            if checked:
                planned = np.bincount(plan.examples, minlength=len(situated)) / len(plan.examples)
                utility = self.examples.utility(_PLAN_SHARE * planned + (1 - _PLAN_SHARE) * situated)
                borrowed = self._borrowed(plan, brief.direction, utility, usable)
                drafted = (sentence for code in plan.codes for sentence in usable(drafts[code]))
                text = compose([*borrowed, *drafted], brief, utility, self.style.config["forecast_names"])
            yield filled(text, evidence)

    def _is_in_use(self, evidence: Evidence, sentence: str) -> bool:
        """People wrote its words at this level, and gave its reason for this direction, not another."""
        grounding = self.style.grounding
        reason = (
            set(words(sentence)).difference(words(without_reasons(sentence))) & grounding.lexicon.ordinary
        )
        return self.usage.allows(evidence, sentence) and (
            not reason
            or (stated := grounding.direction(sentence)) == UNKNOWN
            or reason <= self.said_with[stated]
        )

    def _borrowed(
        self, plan: Plan, direction: int, utility: Utility, usable: Callable[[str], list[Sentence]]
    ) -> Iterator[Sentence]:
        """The best stock sentences that pass the same checks as a draft."""
        stock = sorted({text for i in plan.lenders.tolist() for text in self.style.config["stock"][i]})
        for wanted in dict.fromkeys((UNKNOWN, direction)):
            if texts := [text for text in stock if self.direction[text] == wanted]:
                ranking = np.argsort(-utility(texts), kind="stable")
                yield from islice((s for i in ranking for s in usable(texts[i])), _BORROWED)


def _decode(
    decoder: TextDecoder, style: Style, sources: Sequence[str], wanted: Iterable[tuple[int, int]]
) -> dict[tuple[int, int], str]:
    """The draft for each (source, code)."""
    pairs = sorted(wanted)
    source, code = np.array(pairs).T
    distinct, source = np.unique(source, return_inverse=True)
    latents = with_stance(style.codebook.flatten(0, 1).numpy()[code], code // CODES)
    texts = decoder.write([sources[i] for i in distinct], source, latents)
    return dict(zip(pairs, texts, strict=True))
