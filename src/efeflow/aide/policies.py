"""Policies and their expected free energy, by Monte Carlo (Algorithm 3, equations 11 to 13).

A policy says how far each channel of evidence is trusted: the score's level, its moves, the text.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from scipy.signal import lfilter
from torch import Tensor
from torch.quasirandom import SobolEngine
from torch.special import entr, ndtr

from efeflow.aide.dynamics import StateSpaceModel, log_normal

_NAMED = {
    "everything": (1.0, 1.0, 1.0),
    "scores only": (1.0, 1.0, 0.0),
    "text and level": (1.0, 0.0, 1.0),
    "text only": (0.0, 0.0, 1.0),
}
_DISTRUST = 1.5  # nats for each channel that a policy ignores
_DISCOUNT, _RECORD_WEIGHT = 0.9, 0.5
_PATHS_AT_ONCE = 2**14


class Gaussian(NamedTuple):
    """The preference p(r) over the change of score per record."""

    mean: float
    sd: float


class Rollouts(NamedTuple):
    """What M rollouts of each policy give. Every field starts with [records, policies]."""

    trend: Tensor  # [.., 3] P(falling, flat, rising) at the horizon
    change: Tensor  # the expected change of score by then
    information_gain: Tensor
    risk: Tensor
    trajectory: Tensor  # [.., d] the mean state


def candidate_policies(count: int) -> tuple[list[str], Tensor]:
    """Names and trust [count, 3]: four plain views, then evenly spread partial ones."""
    partial = SobolEngine(3).draw(count + 1)[1:].tolist()
    names = [*_NAMED, *("level {:.2f}, moves {:.2f}, text {:.2f}".format(*trust) for trust in partial)]
    return names[:count], torch.tensor([*_NAMED.values(), *partial][:count])


def log_prior(trust: Tensor) -> Tensor:
    """ln p(π), up to a constant: each channel is sound until the entity's record says otherwise."""
    return -_DISTRUST * (1 - trust).sum(dim=1)


def gaussian_kl(mean: Tensor, variance: Tensor, preferred: Gaussian) -> Tensor:
    """KL(N(mean, variance) || preferred)."""
    ratio = variance / preferred.sd**2
    return (ratio + ((mean - preferred.mean) / preferred.sd) ** 2 - 1 - ratio.log()) / 2


def trend_probabilities(mean: Tensor, variance: Tensor, cut: float) -> Tensor:
    """[3, ...]: the mass of N(mean, variance) below -cut, between, and above cut."""
    scale = variance.rsqrt()
    falling, rising = ndtr((-cut - mean) * scale), ndtr((mean - cut) * scale)
    return torch.stack([falling, (1 - falling - rising).clamp(min=0), rising])


def information_gain(probabilities: Tensor) -> Tensor:
    """What the outcome tells of s and Θ: H(E p) - E H(p), for p [outcomes, members, n, paths]."""
    return entr(probabilities.mean((1, 3))).sum(0) - entr(probabilities).sum(0).mean((0, 2))


@torch.no_grad()
def roll_out(
    model: StateSpaceModel,
    states: Tensor,
    steps: int,
    rollouts: int,
    horizon: int,
    cut: float,
    preferred: Gaussian,
    noise_scale: float = 1.0,
) -> Rollouts:
    """Roll all policies' states [records, policies, d] forward together, keeping only running sums.

    Information gain and risk are means over the steps. Every record and policy gets the same draws,
    so that differences between them are not Monte Carlo noise, and no record affects another.
    """
    members, size = model.config["members"], states.shape[-1]
    paths = math.ceil(rollouts / members)
    parts = []
    for start in states.flatten(0, 1).split(max(1, _PATHS_AT_ONCE // (members * paths))):
        shape = members, len(start), paths
        generator = torch.Generator().manual_seed(0)
        draws = (noise_scale * torch.randn(members, paths, size, generator=generator) for _ in range(steps))
        first = start.repeat_interleave(paths, dim=0).expand(members, -1, -1)
        mean = variance = gain = risk = trajectory = torch.zeros(())
        for n, now in enumerate(model.roll_out(first, (draw.repeat(1, len(start), 1) for draw in draws)), 1):
            mean, variance = mean + now.mean.view(shape), variance + now.variance.view(shape)
            probabilities = trend_probabilities(mean, variance, cut)
            gain = gain + information_gain(probabilities) / steps
            risk = risk + gaussian_kl(now.mean, now.variance, preferred).view(shape).mean((0, 2)) / steps
            trajectory = trajectory + now.state.reshape(*shape, size).mean((0, 2)) / steps
            if n == min(horizon, steps):
                outlook = probabilities.mean((1, 3)).T, mean.mean((0, 2))
        parts.append((*outlook, gain, risk, trajectory))
    return Rollouts(*(torch.cat(field).unflatten(0, states.shape[:2]) for field in zip(*parts, strict=True)))


@torch.no_grad()
def track_record(
    model: StateSpaceModel, states: Tensor, change: np.ndarray, series: list[np.ndarray]
) -> Tensor:
    """[records, policies]: half the discounted log likelihood of the entity's past one-step changes.

    This is the preference for small forecast errors. `change` [records] is the one that led to each record.
    """
    members = model.config["members"]
    before = states.roll(1, 0).flatten(0, 1).expand(members, -1, -1)
    now = next(model.roll_out(before, iter([torch.zeros(())])))
    seen = torch.tensor(change, dtype=torch.float32).repeat_interleave(states.shape[1])
    density = log_normal(seen, now.mean, now.variance).logsumexp(0).view(states.shape[:2])
    # Only differences between policies count, and one outlier must not settle the matter.
    relative = (density - density.amax(1, keepdim=True)).nan_to_num().clamp(min=-5).numpy()
    discounted = [lfilter([_RECORD_WEIGHT], [1, -_DISCOUNT], relative[rows], axis=0) for rows in series]
    return torch.tensor(np.concatenate(discounted), dtype=torch.float32)
