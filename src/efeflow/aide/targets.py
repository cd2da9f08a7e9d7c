"""From references to what the decoder and the diffusion model learn: grounded texts and their latents."""

import logging
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import torch
from sklearn.cluster import KMeans

from efeflow.aide.components import whitening
from efeflow.aide.corpus import MIN_REFERENCES
from efeflow.aide.evidence import Evidence, build_lexicon, gather_evidence
from efeflow.aide.grounding import Grounding, with_slots
from efeflow.aide.style import CODES, CONTENT, STANCES, Style
from efeflow.aide.trend import UNKNOWN
from efeflow.aide.wording import find_reversed_cues, words

log = logging.getLogger(__name__)
MAX_EXAMPLES = 4000


def learn_grounding(known: pd.DataFrame) -> Grounding:
    """The rules of support, from records outside the test set."""
    step = known.groupby("entity", sort=False)["score"].diff().to_numpy()
    moves = np.abs(step[np.abs(step) > 0])
    tolerance = float(np.median(moves)) / 3 if len(moves) else 0.0
    return Grounding(build_lexicon(known), find_reversed_cues(known), tolerance)


def grounded_target(reference: str, evidence: Evidence, grounding: Grounding) -> tuple[str, int]:
    """The supported part of a slotted reference, keeping to the first direction that it states."""
    kept = {s: grounding.direction(s) for s in grounding.supported_sentences(reference, evidence)}
    direction = next((d for d in kept.values() if d != UNKNOWN), UNKNOWN)
    return " ".join(s for s, d in kept.items() if d in (direction, UNKNOWN)), direction


def learn_style(
    records: pd.DataFrame, embed: Callable[[Sequence[str]], np.ndarray], seed: int
) -> tuple[Style, pd.DataFrame]:
    """The style, and a table (row, split, target, direction, content), empty with too few references."""
    known = records[records["split"] != "test"]
    grounding = learn_grounding(known)
    public = grounding.lexicon.ordinary | {*map(str, range(100))}
    found = []
    evidence = gather_evidence(known, grounding.lexicon)
    for row, split, reference, facts in zip(
        known.index, known["split"], known["reference"], evidence, strict=True
    ):
        slotted = with_slots(reference, facts)
        target, direction = grounded_target(slotted, facts, grounding)
        if target:
            example = " ".join(w if w in public or w[0] == "<" else "_" for w in words(slotted))
            found.append((row, split, target, direction, example))
    targets = pd.DataFrame(found, columns=["row", "split", "target", "direction", "example"])
    log.info("%d of %d references have a supported part", len(targets), (known["reference"] != "").sum())
    if (targets["split"] == "train").sum() < MIN_REFERENCES:
        log.warning("too few references to train a decoder on: reports will be templated")
        targets = targets[:0]
    examples = targets.sample(min(len(targets), MAX_EXAMPLES), random_state=seed % 2**32).index
    style = Style(
        ordinary=sorted(grounding.lexicon.ordinary),
        shared_names=sorted(grounding.lexicon.shared_names),
        reversed_cues=sorted(grounding.reversed_cues),
        tolerance=grounding.tolerance,
        examples=targets["example"][examples].tolist(),
    )
    if targets.empty:
        return style, targets.drop(columns="example")
    embeddings = embed(targets["target"].tolist())
    centre, axes = whitening(embeddings, CONTENT)
    content = (embeddings - centre) @ axes
    direction = targets["direction"].to_numpy() % STANCES
    for stance in range(STANCES):
        members = content[direction == stance] if (direction == stance).any() else content
        style.codebook[stance] = torch.as_tensor(_centroids(members, seed))
    style.example_content[:] = torch.as_tensor(content[examples])
    style.example_direction[:] = torch.as_tensor(direction[examples])
    style.example_score[:] = torch.tensor(records["score"][targets["row"][examples]].to_numpy())
    return style, targets.drop(columns="example").assign(content=list(content))


def _centroids(points: np.ndarray, seed: int) -> np.ndarray:
    """CODES k-means centres, repeated if there are too few distinct points."""
    clusters = min(CODES, len(np.unique(points.round(1), axis=0)))
    centres = KMeans(clusters, n_init=3, random_state=seed % 2**32).fit(points).cluster_centers_
    return np.resize(centres, (CODES, points.shape[1]))
