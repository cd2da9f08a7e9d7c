"""The end of Algorithm 3: decode each record's latents, and compose its report from the drafts."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from efeflow.aide.composer import Sentence, compose, usable_sentences
from efeflow.aide.decoder import TextDecoder
from efeflow.aide.grounding import filled
from efeflow.aide.planning import Plan
from efeflow.aide.selection import Examples
from efeflow.aide.style import CODES, Style, with_stance
from efeflow.aide.templates import Brief
from efeflow.aide.usage import Usage

_DRAFTS_AT_ONCE = 512  # each holds its keys and values, and larger batches are no faster


class Request(NamedTuple):
    """One strategy's reports. If not `checked`, they are the likeliest drafts just as decoded."""

    briefs: Sequence[Brief]
    plans: Sequence[Plan]
    checked: bool = True


def write_reports(
    sources: Sequence[str], requests: Sequence[Request], decoder: TextDecoder, style: Style
) -> list[list[str]]:
    """Each request's report for each source. Drafts that two requests have in common are decoded once."""
    examples = Examples(style.config["examples"])
    usage = Usage(style.config["examples"], style.example_score.numpy())
    reports: list[list[str]] = [[] for _ in requests]
    codes = [{code for request in requests for code in request.plans[i].codes} for i in range(len(sources))]
    size = max(1, _DRAFTS_AT_ONCE // max(map(len, codes)))
    with tqdm(total=len(sources), desc="reports", unit="record", disable=None) as bar:
        for start in range(0, len(sources), size):
            block = range(start, min(start + size, len(sources)))
            drafts = _decode(decoder, style, sources, [(i, code) for i in block for code in codes[i]])
            for i in block:
                usable: dict[str, list[Sentence]] = {}
                for request, written in zip(requests, reports, strict=True):
                    brief, plan = request.briefs[i], request.plans[i]
                    own = [drafts[i, code] for code in plan.codes]
                    text = own[0]
                    if request.checked:
                        for draft in set(own) - set(usable):
                            fluent = partial(usage.allows, brief.evidence)
                            usable[draft] = usable_sentences(draft, brief, style.grounding, fluent)
                        drafted = (sentence for draft in own for sentence in usable[draft])
                        text = compose(drafted, brief, examples.utility(plan.examples))
                    written.append(filled(text, brief.evidence))
            bar.update(len(block))
    return reports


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
