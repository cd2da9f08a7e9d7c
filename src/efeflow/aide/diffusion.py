"""Latent diffusion (equations 14 and 15): from a trajectory and a direction to the content of a report.

The network predicts v rather than the noise: under a cosine schedule the last step has almost no
signal, and a predicted noise is then divided by nearly zero.
"""

from typing import Any

import numpy as np
import torch
from diffusers import DDIMScheduler
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from efeflow.aide.hardware import device
from efeflow.aide.part import Part
from efeflow.aide.style import CONTENT, STANCES
from efeflow.aide.training import Run, train
from efeflow.settings.aide import Diffusion

_LEVELS = 1000
_SAMPLING_STEPS = 10
_FREQUENCIES = 8
_RIDGE = 0.3


def scheduler() -> Any:
    """The noise schedule, for both directions."""
    return DDIMScheduler(
        _LEVELS,
        beta_schedule="squaredcos_cap_v2",
        prediction_type="v_prediction",
        clip_sample=False,
        timestep_spacing="trailing",
    )


class Planner(Part):
    """A residual denoiser, beside the ridge regression that replaces it in the ablation no_diff."""

    centre: Tensor
    scale: Tensor
    regression: Tensor

    def __init__(self, condition_size: int, width: int) -> None:
        super().__init__(condition_size=condition_size, width=width)
        context = condition_size + STANCES
        self.register_buffer("centre", torch.zeros(condition_size))
        self.register_buffer("scale", torch.ones(condition_size))
        self.register_buffer("regression", torch.zeros(context, CONTENT))
        self.entry = nn.Linear(CONTENT + context + 2 * _FREQUENCIES, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, width))
            for _ in range(2)
        )
        self.exit = nn.Linear(width, CONTENT)

    def context(self, condition: Tensor, direction: Tensor) -> Tensor:
        """The standardised condition, and the direction one-hot."""
        return torch.cat([(condition - self.centre) / self.scale, 3 * torch.eye(STANCES)[direction]], dim=-1)

    def forward(self, noisy: Tensor, level: Tensor, context: Tensor) -> Tensor:
        angle = level[:, None] / _LEVELS * 2.0 ** torch.arange(_FREQUENCIES, device=level.device)
        hidden = self.entry(torch.cat([noisy, context, angle.sin(), angle.cos()], dim=-1))
        for block in self.blocks:
            hidden = hidden + block(hidden)
        return self.exit(hidden)

    def predict(self, context: Tensor) -> Tensor:
        """The regression's content [n, CONTENT]."""
        return context @ self.regression

    @torch.no_grad()
    def sample(self, context: Tensor, noise: Tensor) -> Tensor:
        """Reverse diffusion by DDIM, from noise [n, samples, CONTENT] and as many contexts."""
        schedule = scheduler()
        schedule.set_timesteps(_SAMPLING_STEPS)
        content, given = noise.flatten(0, 1), context.flatten(0, 1)
        for level in schedule.timesteps:
            velocity = self(content, level.expand(len(content)), given)
            content = schedule.step(velocity, level, content).prev_sample
        return content.view(noise.shape)


def train_planner(
    conditions: np.ndarray,
    directions: np.ndarray,
    contents: np.ndarray,
    rows: tuple[np.ndarray, np.ndarray],
    settings: Diffusion,
    run: Run,
) -> Planner:
    """Minimise |v - v_ψ(h_τ, τ, s)|^2 at random noise levels τ."""
    condition, direction, content = map(torch.tensor, (conditions, directions, contents))
    fitted = np.concatenate(rows) if settings.refit else rows[0]

    def build() -> Planner:
        planner = Planner(condition.shape[1], settings.width)
        planner.centre[:], planner.scale[:] = condition[fitted].mean(0), condition[fitted].std(0) + 0.01
        x = planner.context(condition[fitted], direction[fitted])
        penalty = _RIDGE * len(x) * torch.eye(x.shape[1])
        planner.regression[:] = torch.linalg.solve(x.T @ x + penalty, x.T @ content[fitted])
        return planner

    context = build().context(condition, direction).to(device())
    clean_rows, schedule = content.to(device()), scheduler()

    def loss(planner: Planner, batch: np.ndarray) -> Tensor:
        clean = clean_rows[batch]
        noise, level = torch.randn_like(clean), torch.randint(_LEVELS, (len(batch),), device=device())
        given = context[batch]
        if planner.training:  # or it learns each record's reference by heart
            given = given + 0.5 * torch.randn_like(given)
        predicted = planner(schedule.add_noise(clean, noise, level), level, given)
        return mse_loss(predicted, schedule.get_velocity(clean, noise, level))

    return train(build, loss, rows, settings, run).cpu()
