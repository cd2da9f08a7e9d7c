"""Bayesian averaging over hypotheses that may replace each other between two users, at an unknown rate."""

import numpy as np

from efeflow.hybrid.protocol import REAL, Floats

HAZARDS = np.array([0.003, 0.04, 0.2], REAL)[:, None, None]  # chances of a switch before each user
HAZARD_CHANGE = 1e-3  # so that no hazard is ever ruled out
RETURN_WEIGHT = 0.2  # pseudo-counts that a hypothesis earns, per user served, as the target of a switch


class Switching:
    """A posterior over (hazard, hypothesis). A switch goes more readily to what has held before."""

    def __init__(self, prior: Floats, runs: int) -> None:
        self.held = np.tile(prior.astype(REAL)[:, None], runs)
        self.joint = np.stack([self.held / len(HAZARDS)] * len(HAZARDS))
        self.posterior = self.held

    def begin_visit(self) -> Floats:
        """Allow for a switch. Gives the chance that a hypothesis held and still holds, [hypothesis, run]."""
        self.held = self.held + RETURN_WEIGHT * self.posterior
        target = HAZARDS * (self.held / self.held.sum(axis=0))
        joint = self.joint + HAZARD_CHANGE * (self.joint.mean(axis=0) - self.joint)
        self.joint = (1 - HAZARDS) * joint + target * joint.sum(axis=1, keepdims=True)
        self.posterior = self.joint.sum(axis=0)
        return (joint * (1 - HAZARDS + target)).sum(axis=0)

    def update(self, likelihood: Floats) -> None:
        """Bayes' rule, with p(observation | hypothesis) as [hypothesis, run]."""
        joint = self.joint * likelihood
        self.joint = joint / joint.sum(axis=(0, 1))
        self.posterior = self.joint.sum(axis=0)


class NoiseLevel(Switching):
    """The hypotheses are factors by which deployment differs from the calibration log: most likely 1."""

    def __init__(self, levels: Floats, runs: int) -> None:
        super().__init__(0.7 * (levels == 1) + 0.3 / len(levels), runs)
        self.levels = levels.astype(REAL)[:, None]

    def mean(self) -> Floats:
        """The posterior mean of the factor, [run]."""
        return (self.posterior * self.levels).sum(axis=0)
