"""Settings of the action study, and of the mismatch study that puts its agent in other worlds."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from efeflow.settings.base import Probability, Seed, Settings
from efeflow.settings.criticism import CriticismSettings

MAX_TRIALS = 10_000_000
Preference = Annotated[float, Field(ge=-100, le=100)]


class SensingSettings(Settings):
    """An agent either inspects a hidden binary context or stays blind and gets an outcome that it likes."""

    seeds: int = Field(default=30, ge=1, le=10_000)
    """Independent replicates of the sampled trials."""
    first_seed: Seed = 10_000
    """The replicates' seeds count up from this one."""
    trials: int = Field(default=200, ge=1, le=1_000_000)
    """Sampled trials on each seed."""
    preference: Preference = 0.15
    """Log-preference for the blind outcome; that of both informative outcomes is 0."""
    precision: float = Field(default=4.0, gt=0, le=1_000_000)
    """γ in the policy posterior softmax(-γ G)."""

    @model_validator(mode="after")
    def _not_too_large(self) -> Self:
        if self.seeds * self.trials > MAX_TRIALS:
            raise ValueError(f"seeds x trials may be at most {MAX_TRIALS:,}")
        return self


class ActionSettings(SensingSettings):
    """Actions sampled by expected free energy, in a world that matches the agent's model."""

    reliability: Probability = 0.85
    """The probability that an inspection shows the true context."""
    surface_reliabilities: tuple[Probability, ...] = Field(
        default=tuple(step / 20 for step in range(10, 21)), min_length=1, max_length=200
    )
    """Reliabilities of the exact policy surface."""
    surface_preferences: tuple[Preference, ...] = Field(
        default=tuple(step / 20 for step in range(17)), min_length=1, max_length=200
    )
    """Preferences of the exact policy surface."""


class MismatchSettings(SensingSettings):
    """One fixed agent, scored exactly in worlds of other reliabilities. Only criticism samples trials."""

    assumed_reliability: float = Field(default=0.85, gt=0, lt=1)
    """The reliability of an inspection in the agent's model."""
    reliabilities: tuple[Probability, ...] = Field(
        default=tuple(step / 40 for step in range(20, 41)), min_length=1, max_length=1000
    )
    """The true reliability of each world."""
    criticism: CriticismSettings = CriticismSettings()
    """Testing the agent's forecasts against contexts revealed afterwards, and revising its model."""

    @model_validator(mode="after")
    def _refit_not_too_large(self) -> Self:
        if self.seeds * max(self.criticism.refit_trials, self.criticism.held_out_trials) > MAX_TRIALS:
            raise ValueError(
                f"seeds x refit_trials and seeds x held_out_trials may be at most {MAX_TRIALS:,}"
            )
        return self
