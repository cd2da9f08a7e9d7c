"""Generate the seeds, and write every model of one world as GNN, the fitted ones included."""

from pathlib import Path

import numpy as np

from efeflow.pipeline.model_store import store_models
from efeflow.pipeline.seeds import write_seeds
from efeflow.settings.sensor import SensorWorld
from efeflow.studies.sensor.models import WORLD, learned_name, sensor_model
from efeflow.studies.sensor.world import Stream, training_hits


def run(
    models: Path,
    seeds: Path,
    first_seed: int,
    count: int,
    reliabilities: list[float],
    assumed: float,
    misleading: list[float],
    training_trials: int,
    learning_prior: float,
    world: SensorWorld,
) -> None:
    """``misleading`` has a value for each initial sensor."""
    numbers = write_seeds(first_seed, count, seeds)
    initial = np.array(reliabilities[: len(misleading)])
    hits = training_hits(map(Stream.TRAINING.of, numbers), training_trials, initial, world)
    learned = (hits + learning_prior) / (training_trials + 2 * learning_prior)
    claims = {
        "fixed": [assumed] * len(initial),
        "metadata": initial,
        "misleading": misleading,
        WORLD: reliabilities,
        **{learned_name(seed): estimate for seed, estimate in zip(numbers, learned, strict=True)},
    }
    store_models({name: sensor_model(claim) for name, claim in claims.items()}, models)
