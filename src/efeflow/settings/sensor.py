"""Settings of the sensor study, its harder worlds and the identity checks."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from efeflow.settings.base import Named, Probability, Seed, Settings
from efeflow.settings.criticism import CriticismSettings

MAX_SENSORS = 20
MAX_REPORTS = 50_000_000
Claim = Annotated[float, Field(gt=0, lt=1)]
SensorCount = Annotated[int, Field(ge=1, le=MAX_SENSORS)]


class SensorWorld(Settings):
    """How a world differs from the base design. No strategy is told."""

    correlation: Probability = 0.0
    """Share of trials on which the sensors share their noise. Each keeps its own reliability."""
    drift: float = Field(default=0.0, ge=0, le=2)
    """Share of its edge over chance that a sensor has lost by the last trial; 2 turns it upside down."""
    sensors: tuple[SensorCount, ...] | None = Field(default=None, min_length=1)
    """The sensors, numbered from 1, that are correlated or drift. Default: all."""
    training_trials: int | None = Field(default=None, ge=0, le=1_000_000)
    """Labelled trials for `learned`. Default: as in the base design."""
    poisoned_labels: Probability = 0.0
    """Share of training labels that are flipped."""


class IdentitySettings(Settings):
    """Numerical checks of the free-energy identities, and the curve of figure 8."""

    models: int = Field(default=50, ge=1, le=10_000)
    """Random models, each with two states, three outcomes and two actions."""
    seed: Seed = 1729
    """Seed of the random models."""
    horizon: int = Field(default=2, ge=1, le=6)
    """Steps in each policy that is checked."""
    curve_points: int = Field(default=26, ge=2, le=1000)
    """Reliabilities from 0.5 to 1 at which expected free energy is decomposed."""


class SensorSettings(Settings):
    """A binary state is reported by unreliable sensors, and strategies differ in what they assume."""

    seeds: int = Field(default=30, ge=1, le=10_000)
    """Independent replicates."""
    first_seed: Seed = 0
    """The replicates' seeds count up from this one."""
    trials: int = Field(default=400, ge=1, le=1_000_000)
    """Test trials on each seed."""
    reliabilities: tuple[Probability, ...] = Field(
        default=(0.55, 0.65, 0.85, 0.80, 0.80), min_length=1, max_length=MAX_SENSORS
    )
    """Each sensor's true probability of reporting the state, in the order in which they are read."""
    initial_sensors: SensorCount = 3
    """Sensors that every strategy reads (all of them, if there are fewer)."""
    assumed_reliability: Claim = 0.8
    """What `fixed` assumes of every sensor."""
    misleading_reliabilities: tuple[Claim, ...] = Field(default=(0.95, 0.85, 0.55), max_length=MAX_SENSORS)
    """What `misleading` is told about the initial sensors."""
    training_trials: int = Field(default=200, ge=0, le=1_000_000)
    """Labelled trials on each seed from which `learned` estimates the initial sensors."""
    learning_prior: float = Field(default=1.0, gt=0, le=1_000_000)
    """`learned` starts from Beta(this, this) for each reliability."""
    threshold: float = Field(default=0.9, ge=0.5, le=1)
    """`adaptive` reads another sensor while its larger posterior is below this."""
    fixed_budgets: tuple[SensorCount, ...] = (4, 5)
    """Each gives a strategy such as `fixed_four`, if there are that many sensors."""
    sweep_thresholds: tuple[Annotated[float, Field(ge=0.5, le=1)], ...] = Field(
        default=(0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1.0), min_length=1, max_length=1000
    )
    """Thresholds with which `adaptive` is run again on the same trials."""
    calibration_bins: tuple[Annotated[int, Field(ge=1, le=1000)], ...] = Field(
        default=(5, 10, 20), min_length=1, max_length=20
    )
    """Numbers of equal-width calibration bins. Figure 4 shows the middle one."""
    worlds: Named[SensorWorld] = Field(default={})
    """Harder worlds, each run like the base design in `results/sensor/worlds/NAME/`."""
    criticism: CriticismSettings = CriticismSettings()
    """Testing each strategy's model without labels, and revising it."""
    identities: IdentitySettings = IdentitySettings()
    """The identity checks."""

    @property
    def initial(self) -> int:
        """The number of sensors that every strategy reads."""
        return min(self.initial_sensors, len(self.reliabilities))

    @property
    def fixed_strategies(self) -> dict[str, int]:
        """The fixed-budget strategies that the sensors allow, with the number that each reads."""
        words = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
        return {
            f"fixed_{words[budget - 1] if budget <= len(words) else budget}": budget
            for budget in sorted(self.fixed_budgets)
            if budget <= len(self.reliabilities)
        }

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        sensors = len(self.reliabilities)
        if len(self.misleading_reliabilities) < self.initial:
            raise ValueError(
                f"misleading_reliabilities needs a value for each of {self.initial} initial sensors"
            )
        for name, world in self.worlds.items():
            if world.sensors and max(world.sensors) > sensors:
                raise ValueError(
                    f"worlds.{name}.sensors names sensor {max(world.sensors)}, of only {sensors}"
                )
        if self.seeds * self.trials * max(sensors, 5) > MAX_REPORTS:
            raise ValueError(f"seeds x trials x sensors (at least 5) may be at most {MAX_REPORTS:,}")
        return self
