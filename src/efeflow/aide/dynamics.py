"""The state-space model (Algorithm 2, equations 4 to 7).

A GRU filters the observations into the state s_t. Each bootstrapped member Θ has its own transition
s' ~ N(m(s), Σ(s)), with m a GRU step, and its own Gaussian emission of the change of score. The
embedding's emission N(g(s), R) is shared.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus
from torch.nn.utils.rnn import pad_sequence

from efeflow.aide.corpus import positions
from efeflow.aide.features import COMPONENTS, Observations
from efeflow.aide.hardware import device
from efeflow.aide.part import Part
from efeflow.aide.training import Run, train
from efeflow.aide.trend import future_change
from efeflow.settings.aide import Dynamics

_MAX_TRAINED_STEPS = 48
_PATHS = 2
_MIN_BATCHES = 6  # in an epoch, or a small corpus gets too few steps to learn from
_STATE_WEIGHT = 0.05  # beside the scores, whose forecast is what the model is for
_WEIGHT_DECAY = 1.0


class Step(NamedTuple):
    """One step of a rollout: states [members, n, d], and the change of score's moments [members, n]."""

    state: Tensor
    mean: Tensor
    variance: Tensor


class _MemberLinear(nn.Module):
    """A linear map for each member: [members, n, inputs] to [members, n, outputs]."""

    def __init__(self, members: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(members, inputs, outputs) / (2 * inputs**0.5))
        self.bias = nn.Parameter(torch.zeros(members, 1, outputs))

    def forward(self, x: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, x, self.weight)


class StateSpaceModel(Part):
    """With `recurrent` false (the ablation no_dyn) the state is a mean over the history and never moves."""

    def __init__(
        self, channels: tuple[int, int, int], state_size: int, members: int, recurrent: bool
    ) -> None:
        super().__init__(channels=channels, state_size=state_size, members=members, recurrent=recurrent)
        inputs = sum(channels) + len(channels)
        self.direct = nn.Linear(inputs, state_size)
        self.gru = nn.GRU(inputs, state_size, batch_first=True) if recurrent else None
        self.gates = _MemberLinear(members, state_size, 4 * state_size) if recurrent else None
        self.change = _MemberLinear(members, state_size, 2)
        self.embedding = nn.Linear(state_size, COMPONENTS)
        self.embedding_noise = nn.Parameter(torch.zeros(COMPONENTS))

    def filter(self, inputs: Tensor, trust: Tensor) -> Tensor:
        """States [series, time, d] from inputs [series, time, features] scaled by `trust` [series, 3]."""
        widths = torch.tensor(self.config["channels"], device=inputs.device)
        trusted = inputs * trust.repeat_interleave(widths, dim=1)[:, None]
        x = torch.cat([trusted, 1 - trust[:, None].expand(-1, inputs.shape[1], -1)], dim=-1)
        if self.gru is None:
            return torch.tanh(self.direct(x.cumsum(1) / torch.ones_like(x).cumsum(1)))
        return self.gru(x)[0] + self.direct(x)

    def transition(self, state: Tensor) -> tuple[Tensor, Tensor]:
        """m(s) and the standard deviations of Σ(s), for states [members, n, d]."""
        if self.gates is None:
            return state, torch.zeros_like(state)
        update, reset, candidate, spread = self.gates(state).chunk(4, dim=-1)
        mean = torch.lerp(torch.tanh(torch.sigmoid(reset) * candidate), state, torch.sigmoid(update + 1))
        return mean, softplus(spread - 1.5) + 0.01

    def roll_out(self, state: Tensor, noise: Iterator[Tensor]) -> Iterator[Step]:
        """A step for each standard normal draw [members, n, d]."""
        for draw in noise:
            mean, sd = self.transition(state)
            state = torch.addcmul(mean, sd, draw)
            change, spread = self.change(state).unbind(-1)
            yield Step(state, change, softplus(spread + 0.5) + 0.01)


def log_normal(x: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
    """ln N(x; mean, variance)."""
    return -((x - mean) ** 2 / variance + torch.log(2 * math.pi * variance)) / 2


def series_of(records: pd.DataFrame) -> list[np.ndarray]:
    """The row numbers of each entity."""
    return np.split(np.arange(len(records)), np.flatnonzero(positions(records) == 0)[1:])


def filter_series(model: StateSpaceModel, inputs: Tensor, series: list[np.ndarray], trust: Tensor) -> Tensor:
    """The states [rows, d] of whole series, one after the other."""
    padded = pad_sequence([inputs[rows] for rows in series], batch_first=True)
    real = torch.arange(padded.shape[1]) < torch.tensor([len(rows) for rows in series])[:, None]
    return model.filter(padded, trust)[real.to(inputs.device)]


def train_dynamics(
    records: pd.DataFrame,
    observed: Observations,
    horizon: int,
    step: float | None,
    recurrent: bool,
    settings: Dynamics,
    run: Run,
    validate: Callable[[StateSpaceModel], None] | None = None,
) -> StateSpaceModel:
    """Maximise the likelihood of the next state and embedding, and of the changes up to the horizon.

    Each series is seen through a random choice of channels, so that one model serves every policy.
    """
    series = series_of(records)
    steps = min(horizon, _MAX_TRAINED_STEPS)
    changes = np.array([future_change(records, n + 1) / (step or 1) for n in range(steps)])
    has_next = np.append(positions(records)[1:] > 0, False)
    inputs, components, change, follows = (
        torch.as_tensor(x, dtype=torch.float32, device=device())
        for x in (observed.inputs, observed.components, changes, has_next)
    )
    members = settings.members
    entity = np.repeat(np.arange(len(series)), [len(rows) for rows in series])
    # The Bayesian bootstrap: unlike resampling, it leaves no member without data.
    resampled = torch.tensor(np.random.default_rng(run.seed).exponential(size=(members, len(series))))
    resampled = resampled.to(inputs)[:, entity]

    def loss(model: StateSpaceModel, batch: np.ndarray) -> Tensor:
        chosen = [series[i] for i in np.unique(entity[batch])]
        rows = np.concatenate(chosen)
        trust = _random_trust(len(chosen)) if model.training else torch.ones(len(chosen), 3)
        state = filter_series(model, inputs, chosen, trust.to(device()))
        weight = resampled[:, rows] if model.training else 1.0
        mean, sd = model.transition(state.expand(members, -1, -1))
        variance = softplus(model.embedding_noise + 0.5)
        fit = log_normal(components[rows].roll(-1, 0), model.embedding(mean), variance).mean(-1)
        if recurrent:
            fit = fit + log_normal(state.detach().roll(-1, 0), mean, sd**2).mean(-1)
        fit = fit * follows[rows]
        if step is not None:
            fit = _STATE_WEIGHT * model.training * fit + _change_log_likelihood(model, state, change[:, rows])
        return -(weight * fit).mean()

    def batching(rows: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
        """Whole series, in a fixed number of batches of about `size` records."""
        order = rng.permutation(np.unique(entity[rows]))
        groups = np.array_split(order, min(len(order), max(_MIN_BATCHES, math.ceil(len(rows) / size))))
        return [np.concatenate([series[i] for i in group]) for group in groups]

    def build() -> StateSpaceModel:
        return StateSpaceModel(observed.channels, settings.state_size, members, recurrent)

    held_out = (records["split"] == "val").to_numpy()
    rows = np.flatnonzero(~held_out), np.flatnonzero(held_out)
    return train(build, loss, rows, settings, run, batching, _WEIGHT_DECAY, validate).cpu()


def _random_trust(count: int) -> Tensor:
    """Full trust for half of the series; for the others each channel is on, off or in between."""
    trust = (3 * torch.rand(count, 3) - 0.8).clamp(0, 1)
    return torch.where(torch.rand(count, 1) < 0.5, 1.0, trust)


def _change_log_likelihood(model: StateSpaceModel, state: Tensor, change: Tensor) -> Tensor:
    """ln p(change [steps, n] | s, Θ) [members, n]: a mixture over sampled paths. Later steps count more."""
    count = _PATHS if model.training else 4 * _PATHS
    paths = state.repeat(count, 1).expand(model.config["members"], -1, -1)
    mean = variance = total = state.new_zeros(())
    for n, now in enumerate(model.roll_out(paths, (torch.randn_like(paths) for _ in change))):
        mean, variance = mean + now.mean, variance + now.variance
        density = log_normal(change[n].nan_to_num().repeat(count), mean, variance).unflatten(1, (count, -1))
        total = total + (n + 1) * (density.logsumexp(1) - math.log(count)) * change[n].isfinite()
    return total / math.comb(len(change) + 1, 2)
