"""Test an agent's predicted observations as they come, and make the worlds in which they are right."""

from math import ceil

import numpy as np

from efeflow.model.categorical import Model
from efeflow.model.validation import Array
from efeflow.settings.agent import AgentSettings
from efeflow.simulation.loop import Trajectories
from efeflow.simulation.worlds import PriorWorld
from efeflow.stats.sequential import log_evidence


def evidence_against(run: Trajectories) -> Array:
    """ln E ``[seed, episodes * steps]`` against the predictions: the mean of two e-processes per modality.

    One looks for errors that follow an action, and one for errors that follow an action and an outcome.
    A mean stays valid however the modalities depend on each other, which a product would not.
    """
    seeds = len(run.actions)

    def previous(values: Array) -> Array:
        """One more than the value a step earlier, and 0 at the start of an episode."""
        return np.pad(values[..., :-1] + 1, [(0, 0), (0, 0), (1, 0)]).reshape(seeds, -1)

    each, action = [], previous(run.actions)
    for p, seen in zip(run.predicted, np.moveaxis(run.observations, -1, 0), strict=True):
        predicted, observed = p.reshape(seeds, -1, p.shape[-1]), seen.reshape(seeds, -1)
        for context in (action, action * (p.shape[-1] + 1) + previous(seen)):
            each.append(log_evidence(predicted, observed, context))
    ruled_out = np.logical_or.accumulate(np.isinf(run.surprise).reshape(seeds, -1), axis=1)
    return np.where(ruled_out, np.inf, np.logaddexp.reduce(each, axis=0) - np.log(len(each)))


def matched_world(model: Model, settings: AgentSettings) -> Model | PriorWorld:
    """The world that the agent believes in: its model or, for a learner, a draw from its Dirichlet prior."""
    return PriorWorld(model, settings.learn, settings.concentration) if settings.learn else model


def calibration_seeds(alpha: float) -> range:
    """25 / alpha seeds that no experiment can use."""
    return range(2**63, 2**63 + ceil(25 / alpha))


def learner_margin(peaks: Array, alpha: float) -> float:
    """How far past ln(1 / alpha) a learner's ln E must go to raise an alarm.

    Its counts only approximate the posterior, so Ville's inequality does not bind its evidence. ``peaks`` are
    the highest ln E on each calibration seed, in a world drawn from its prior. Passing the 16th highest has
    probability 0.64 alpha on average, and at most alpha with 97% confidence: P(Poisson(25) <= 15) < 0.03.
    """
    return float(np.clip(np.sort(peaks)[-16] + np.log(alpha) + 1e-9, 0, np.finfo(float).max))
