"""The whole config: one section for each study, and the statistics that they share."""

from efeflow.settings.base import Settings
from efeflow.settings.statistics import StatisticsSettings


class Config(Settings):
    """efeflow's configuration. A study's section set to `null` switches the study off."""

    statistics: StatisticsSettings = StatisticsSettings()
