"""The whole config: one section for each study, and the statistics that they share."""

from pydantic import Field

from efeflow.settings.action import ActionSettings, MismatchSettings
from efeflow.settings.aide import AideSettings
from efeflow.settings.base import Named, Settings
from efeflow.settings.experiments import Experiment
from efeflow.settings.hybrid import HybridSettings
from efeflow.settings.sensor import SensorSettings
from efeflow.settings.sources import SourceSet
from efeflow.settings.statistics import StatisticsSettings


class Config(Settings):
    """efeflow's configuration. A study's section set to `null` switches the study off."""

    statistics: StatisticsSettings = StatisticsSettings()
    sensor: SensorSettings | None = None
    action: ActionSettings | None = None
    mismatch: MismatchSettings | None = None
    sources: Named[SourceSet] = Field(default_factory=dict)
    experiments: Named[Experiment] = Field(default_factory=dict)
    hybrid: HybridSettings | None = None
    aide: AideSettings | None = None
