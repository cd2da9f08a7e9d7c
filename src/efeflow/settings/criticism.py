"""Settings for testing and revising the models of the sensor and mismatch studies."""

from pydantic import Field

from efeflow.settings.base import Settings


class CriticismSettings(Settings):
    """The sequential test of each model, and the revision that may follow."""

    alpha: float = Field(default=0.05, ge=0.001, le=0.5)
    """The most probability of a false alarm, and of accepting a revision that is no better."""
    matched_runs: int = Field(default=1000, ge=1, le=100_000)
    """Further runs in which the model is right, to count false alarms."""
    refit_trials: int = Field(default=1000, ge=1, le=100_000)
    """Separate trials on each seed to which a candidate model is fitted."""
    held_out_trials: int = Field(default=400, ge=2, le=100_000)
    """Separate trials on each seed on which the candidate must beat its parent."""
