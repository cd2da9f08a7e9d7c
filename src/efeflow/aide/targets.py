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
from efeflow.aide.phrases import forecast_names, stock_sentences
from efeflow.aide.situations import common_terms, fit_affinity
from efeflow.aide.style import CODES, CONTENT, STANCES, Style
from efeflow.aide.trend import UNKNOWN
from efeflow.aide.wording import find_reversed_cues, tokens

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
    references = _grounded_references(known, grounding)
    targets = references.loc[references["target"] != "", ["row", "split", "target", "direction"]]
    log.info("%d of %d references have a supported part", len(targets), len(references))
    if (targets["split"] == "train").sum() < MIN_REFERENCES:
        log.warning("too few references to train a decoder on: reports will be templated")
        return _style(references[:0], grounding), targets[:0]
    examples = references.sample(min(len(references), MAX_EXAMPLES), random_state=seed % 2**32)
    style = _style(examples, grounding)
    embeddings = embed(targets["target"].tolist())
    centre, axes = whitening(embeddings, CONTENT)
    content = (embeddings - centre) @ axes
    direction = targets["direction"].to_numpy() % STANCES
    for stance in range(STANCES):
        members = content[direction == stance] if (direction == stance).any() else content
        style.codebook[stance] = torch.as_tensor(_centroids(members, seed))
    latent = targets.index.get_indexer(examples.index)
    style.example_content[:] = torch.as_tensor(content[latent] * (latent >= 0)[:, None])
    style.example_direction[:] = torch.as_tensor(np.where(latent >= 0, direction[latent], UNKNOWN))
    style.example_score[:] = torch.tensor(
        [facts.score for facts in examples["evidence"]], dtype=torch.float64
    )
    situations = np.array([style.situation(facts) for facts in examples["evidence"]])
    style.affinity[:] = torch.as_tensor(fit_affinity(situations))
    return style, targets.assign(content=list(content)).reset_index(drop=True)


def _grounded_references(known: pd.DataFrame, grounding: Grounding) -> pd.DataFrame:
    """A row for each reference. Its target is empty if no part of it is supported."""
    found = []
    columns = known.index, known["entity"], known["split"], known["reference"]
    for *record, reference, facts in zip(*columns, gather_evidence(known, grounding.lexicon), strict=True):
        if reference:
            slotted = with_slots(reference, facts)
            found.append((*record, facts, slotted, *grounded_target(slotted, facts, grounding)))
    return pd.DataFrame(
        found, columns=["row", "entity", "split", "evidence", "slotted", "target", "direction"]
    )


def _style(examples: pd.DataFrame, grounding: Grounding) -> Style:
    """The style's words, with its tensors still zero."""
    lexicon, slotted = grounding.lexicon, examples["slotted"].tolist()
    public = lexicon.ordinary | {*map(str, range(100))}

    def blanked(text: str) -> str:
        return " ".join(t if t.lower() in public or not t[0].isalnum() else "_" for t in tokens(text))

    stock = stock_sentences(examples["entity"].tolist(), slotted, lexicon)
    return Style(
        ordinary=sorted(lexicon.ordinary),
        shared_names=sorted(lexicon.shared_names),
        reversed_cues=sorted(grounding.reversed_cues),
        tolerance=grounding.tolerance,
        examples=list(map(blanked, slotted)),
        stock=list(map(stock, examples["target"])),
        forecast_names=forecast_names(slotted, lexicon),
        terms=common_terms(examples["evidence"].tolist(), lexicon),
    )


def _centroids(points: np.ndarray, seed: int) -> np.ndarray:
    """CODES k-means centres, repeated if there are too few distinct points."""
    clusters = min(CODES, len(np.unique(points.round(1), axis=0)))
    centres = KMeans(clusters, n_init=3, random_state=seed % 2**32).fit(points).cluster_centers_
    return np.resize(centres, (CODES, points.shape[1]))
