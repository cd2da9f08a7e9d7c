"""What has changed since calibration: a belief that is carried from one visit to the next."""

import numpy as np

from efeflow.hybrid.protocol import REAL, TINY, Floats
from efeflow.hybrid.switching import Switching

FEATURES, LIKES, ANSWERS, NO_CHANGE = KINDS = range(4)
KIND_PRIOR = np.array([1, 1, 1, 3]) / 6
SWEEPS = 10


class Changes:
    """Which kind of change holds, [kind, run], and each class's source under it, [kind, class, source, run].

    A source is a calibrated row or, last, the class's own relearned row. No two classes follow the same
    calibrated row, so finding that one class is unchanged also rules its row out for the others.

    The sources are kept twice, as in an interacting multiple-model filter: given that their kind of change
    holds now, and given that it does not. The first learns in full from each visit, however unlikely the
    change still is. The second is the memory from which a regime that returns is recognised.
    """

    def __init__(self, classes: int, runs: int, remap: float) -> None:
        own, source = np.indices((classes, classes + 1))
        weights = np.select([source == own, source == classes], [0.3, 0.03], 0.67 / (classes - 1))
        self.prior, self.remap = weights.astype(REAL)[..., None], remap
        self.kind = Switching(KIND_PRIOR, runs)
        self.active = self.dormant = np.tile(self.prior, (len(KINDS), 1, 1, runs))

    def begin_visit(self) -> None:
        """Allow for a switch, and work out `sources`, P(source | kind, class), for the next user."""
        before, stayed = self.kind.posterior, self.kind.begin_visit()
        just_begun = np.clip(1 - stayed / self.kind.posterior, 0, 1)[:, None, None]
        just_ended = np.clip((before - stayed) / np.maximum(1 - self.kind.posterior, TINY), 0, 1)[
            :, None, None
        ]
        active = self.active + just_begun * (self.dormant - self.active)
        dormant = self.dormant + just_ended * (self.active - self.dormant)
        self.active, self.dormant = (x + self.remap * (self.prior - x) for x in (active, dormant))
        self.sources = matching_marginals(self.active)

    def update(self, kind: Floats, draws: Floats) -> None:
        """Take in the visit's posterior over kinds, and how often it drew each (kind, class, source).

        A class's source is what the visit says if the class was met, and the old belief if not.
        """
        draws = draws / (kind[:, None, None] + TINY)
        unmet = np.maximum(1 - draws.sum(axis=2, keepdims=True), 0)
        active = self.active * (draws / (self.sources + TINY) + unmet)
        self.active = active / active.sum(axis=2, keepdims=True)
        self.kind.update(kind / self.kind.posterior)


def matching_marginals(potentials: Floats) -> Floats:
    """Marginals of p(matching) ∝ prod_k potentials[..., k, source(k), run], by belief propagation.

    Each source but the last serves at most one class.
    """
    potentials = potentials.astype(np.float64)  # the messages are differences of nearly equal sums
    weighted = potentials.copy()
    for _ in range(SWEEPS):
        claims = potentials[..., :-1, :] / (weighted.sum(axis=-2, keepdims=True) - weighted[..., :-1, :])
        weighted[..., :-1, :] = potentials[..., :-1, :] / (1 + claims.sum(axis=-3, keepdims=True) - claims)
    return (weighted / weighted.sum(axis=-2, keepdims=True)).astype(REAL)
