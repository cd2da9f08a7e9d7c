"""The sensor study's generative models: one binary state, and a modality for each sensor."""

import numpy as np
from numpy.typing import ArrayLike

from efeflow.model.categorical import Model
from efeflow.model.validation import Array

WORLD = "all_sensors"  # every sensor at its true reliability: the model of `adaptive` and the fixed budgets
DECLARED = ("fixed", "metadata", "misleading", WORLD)


def symmetric(right: ArrayLike, wrong: ArrayLike) -> Array:
    """Matrices [..., report, state] with ``right`` on the diagonal and ``wrong`` off it."""
    return np.multiply.outer(right, np.eye(2)) + np.multiply.outer(wrong, 1 - np.eye(2))


def sensor_model(reliabilities: ArrayLike) -> Model:
    """A flat prior, and sensors that each report the state with the given probability."""
    right = np.asarray(reliabilities, dtype=float)
    return Model(list(symmetric(right, 1 - right)))


def reliabilities_of(model: Model) -> Array:
    """The inverse of ``sensor_model``."""
    return np.array([likelihood[0, 0] for likelihood in model.likelihoods])


def learned_name(seed: int) -> str:
    """The key under which a seed's fitted model is stored."""
    return f"learned {seed}"
