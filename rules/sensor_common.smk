# The sensor study's worlds and comparisons.

import re

from efeflow.settings.sensor import SensorWorld

SENSOR = CONFIG.sensor
SENSOR_WORLDS = {"": SensorWorld()} | {f"worlds/{name}/": world for name, world in SENSOR.worlds.items()}
SENSOR_FOLDER = "(?:" + "|".join(map(re.escape, SENSOR_WORLDS)) + ")"  # an empty constraint would mean ".+"
SENSOR_REPORTS = SENSOR.seeds * SENSOR.trials * max(len(SENSOR.reliabilities), 5)
SENSOR_METRICS = ("accuracy", "brier", "log_loss", "observations")


def sensor_world(wildcards):
    return SENSOR_WORLDS[wildcards.world]


def sensor_training_trials(wildcards):
    own = sensor_world(wildcards).training_trials
    return SENSOR.training_trials if own is None else own


def sensor_comparisons(family, pairs, metrics=SENSOR_METRICS):
    return [[family, strategy, baseline, metric] for strategy, baseline in pairs for metric in metrics]


SENSOR_HYPOTHESES = [("metadata", "fixed"), ("adaptive", "metadata"), ("learned", "fixed")]
SENSOR_EXPLORED = [
    ("metadata", "fixed"),
    *((name, "metadata") for name in ("adaptive", "learned", "misleading")),
    *(("adaptive", name) for name in SENSOR.fixed_strategies),
]
SENSOR_ANALYSES = {
    "budgets": [("adaptive", rival) for rival in ("shuffled", "even", "best_first")],
    "revision": [
        (f"{name}_revised", name) for name in ("fixed", "metadata", "misleading", "all_sensors", "learned")
    ],
}
