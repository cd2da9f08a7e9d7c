"""From a forecast to the latents of its report (Algorithm 3, steps 8 and 9)."""

import zlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from efeflow.aide.diffusion import Planner
from efeflow.aide.style import CODES, CONTENT, STANCES, Style
from efeflow.aide.trend import UNKNOWN, likeliest

# Latents for the forecast's direction, for no direction, and for those that an author might state instead.
_OWN, _NONE, _OTHER = 48, 24, 24
_NEIGHBOURS = 20
_RECORDS_AT_ONCE = 64


class Plan(NamedTuple):
    """The codebook entries to decode, likeliest first, and the examples near the latents.

    A report should resemble `examples`, and may borrow from `lenders`, which state its direction or none.
    """

    codes: list[int]
    examples: np.ndarray  # int16, as a study holds thousands for each record and strategy
    lenders: np.ndarray


def plan_reports(
    planner: Planner,
    style: Style,
    condition: np.ndarray,
    probabilities: np.ndarray,
    texts: Sequence[str],
    drafts: int,
    diffuse: bool = True,
) -> list[Plan]:
    """Sample latents, round them to the codebook, and find the training references near them.

    A record's noise is seeded by its own text, so its plan is the same whatever else is assessed.
    Without `diffuse`, each stance has the one latent that the regression gives.
    """
    plans = []
    for rows in torch.arange(len(texts)).split(_RECORDS_AT_ONCE):
        stance = _stances(probabilities[rows.tolist()])
        given = torch.tensor(condition[rows.tolist(), None])
        context = planner.context(given.expand(-1, stance.shape[1], -1), stance)
        if diffuse:
            seeded = (torch.Generator().manual_seed(zlib.crc32(texts[i].encode())) for i in rows.tolist())
            noise = torch.stack([torch.randn(stance.shape[1], CONTENT, generator=g) for g in seeded])
            content = planner.sample(context, noise)
        else:
            content = planner.predict(context)
        distance = torch.cdist(content, style.codebook.flatten(0, 1)[None]).unflatten(-1, (STANCES, CODES))
        codes = stance * CODES + distance.argmin(-1).gather(-1, stance[..., None])[..., 0]
        nearest = _nearest(content, stance, style)
        for drawn, near, own in zip(codes.tolist(), nearest, stance[:, 0].tolist(), strict=True):
            ranked = _commonest(drawn[:_OWN], drafts) + _commonest(drawn[_OWN : _OWN + _NONE], drafts // 3)
            lenders = np.unique(near[: _OWN + _NONE])
            lenders = lenders[np.isin(style.example_direction.numpy()[lenders], (own, UNKNOWN % STANCES))]
            plans.append(Plan(list(dict.fromkeys(ranked)), near.ravel(), lenders))
    return plans


def _nearest(content: Tensor, stance: Tensor, style: Style) -> np.ndarray:
    """[records, samples, neighbours]: the examples of each latent's stance, or of any if it has none.

    They are nearest by cosine, because the plain distance favours a bland few. Too few are repeated.
    """
    nearest = torch.empty(*stance.shape, _NEIGHBOURS, dtype=torch.int16)
    for wanted in stance.unique():
        own = style.example_direction == wanted
        members = (own if own.any() else style.example_direction != UNKNOWN).nonzero()[:, 0]
        similarity = content[stance == wanted] @ normalize(style.example_content[members], dim=1).T
        best = similarity.topk(min(_NEIGHBOURS, len(members))).indices
        nearest[stance == wanted] = members[best[:, torch.arange(_NEIGHBOURS) % best.shape[1]]].short()
    return nearest.numpy()


def _stances(probabilities: np.ndarray) -> Tensor:
    """[records, samples]: the stance of each latent. The last ones follow the forecast's probabilities."""
    cumulative = np.nan_to_num(probabilities, nan=1 / 3).cumsum(axis=1)
    possible = ((np.arange(_OTHER)[:, None] + 0.5) / _OTHER > cumulative[:, None]).sum(axis=-1)
    parts = (
        likeliest(probabilities)[:, None].repeat(_OWN, axis=1),
        np.full((len(possible), _NONE), UNKNOWN),
        possible,
    )
    return torch.tensor(np.hstack(parts) % STANCES)


def _commonest(codes: list[int], count: int) -> list[int]:
    return [code for code, _ in Counter(codes).most_common(count)]
