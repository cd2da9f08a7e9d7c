"""Settings of the one statistics step that serves every study."""

from pydantic import Field

from efeflow.settings.base import Seed, Settings


class StatisticsSettings(Settings):
    """Intervals and tests. The unit of resampling is a seed (for AIDE, an entity)."""

    bootstrap_resamples: int = Field(default=5000, ge=1, le=1_000_000)
    """Resamples behind each percentile interval."""
    confidence: float = Field(default=0.95, gt=0, lt=1)
    """Coverage of each interval."""
    bootstrap_seed: Seed = 42
    """Seed of the intervals of summaries and primary contrasts."""
    exploratory_seed: Seed = 314159
    """Seed of the intervals of exploratory analyses."""
    sign_flip_resamples: int = Field(default=10000, ge=1, le=1_000_000)
    """Random sign patterns behind each p-value. If this covers all 2^(seeds - 1), p is exact."""
    sign_flip_seed: Seed = 2718
    """Seed of the sign patterns."""
