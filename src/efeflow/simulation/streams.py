"""A seed's random numbers. The world's do not depend on the agent, so all agents meet the same luck."""

from collections.abc import Sequence

import numpy as np

from efeflow.model.validation import Array

#: Whose numbers they are. A seed's own world is a user's class, or tensors that are drawn for it.
AGENT, MODEL_WORLD, OWN_WORLD = range(3)
#: Seeding a generator takes as long as a dozen steps of a run, so this many seeds take turns at one.
_SHARING = 50
_AHEAD = 64


def generator(seed: int, purpose: int) -> np.random.Generator:
    """An independent stream for each seed and purpose."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(purpose,)))


class Uniforms:
    """``next`` gives a uniform for each seed. A seed's do not depend on the seeds beside it."""

    def __init__(self, seeds: Sequence[int], purpose: int) -> None:
        groups = {group: k for k, group in enumerate(dict.fromkeys(seed // _SHARING for seed in seeds))}
        self._generators = [generator(group, purpose) for group in groups]
        self._columns = np.array([groups[seed // _SHARING] * _SHARING + seed % _SHARING for seed in seeds])
        self._rows: list[Array] = []

    def __next__(self) -> Array:
        if not self._rows:
            drawn = np.hstack([rng.random((_AHEAD, _SHARING)) for rng in self._generators])
            self._rows = list(drawn.take(self._columns, axis=1))[::-1]
        return self._rows.pop()
