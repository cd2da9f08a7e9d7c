"""The exact filter. It is the only encoder that is given anything of the truth."""

import numpy as np

from efeflow.hybrid.encoders import FixedEncoder, feature_likelihood
from efeflow.hybrid.protocol import Belief, Floats
from efeflow.hybrid.world import Truth


class OracleEncoder(FixedEncoder):
    """Knows the tables and utilities of the current regime, but not the user's class."""

    def __init__(self, truth: Truth) -> None:
        self.truth, self.user = truth, 0

    def begin_visit(self) -> None:
        self.regime = regime = self.truth.regime(self.user)
        self.user += 1
        uniform = np.full_like(regime.likes[:, 0], 1 / len(regime.likes))
        no_error = np.zeros_like(regime.utility)
        self.prior = Belief(uniform, regime.likes, regime.answers, regime.utility, no_error, regime.drift)
        super().begin_visit()

    def likelihood(self, features: Floats) -> Floats:
        own = feature_likelihood(features, self.regime.means, self.regime.spread**-2)
        return (1 - self.regime.mismatch) * own + self.regime.mismatch * np.roll(own, -1, axis=0)
