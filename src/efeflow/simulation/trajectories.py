"""The record of a closed loop."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from efeflow.model.categorical import Model
from efeflow.model.validation import Array


class Trajectories(NamedTuple):
    """What happened, as arrays ``[seed, episode, step, ...]``. In a step the agent sees, then chooses."""

    states: Array | None
    """``[..., factor]`` of the world; None if a user's world has no ``state``."""
    observations: Array
    """``[..., modality]``."""
    actions: Array
    beliefs: list[Array]
    """For each factor, the posterior ``[..., s]`` after the observation."""
    predicted: list[Array]
    """For each modality, the distribution ``[..., o]`` that was expected before the observation."""
    surprise: Array
    """-ln p(o), which is infinite if the agent had ruled the observation out."""
    risk: Array
    """This and the next four are the terms of the chosen action, one step ahead."""
    ambiguity: Array
    information_gain: Array
    utility: Array
    novelty: Array
    counts: dict[str, list[Array]]
    """The final Dirichlet counts ``[seed, ...]`` of each learned tensor."""


def trajectory_bytes(model: Model, seeds: int, steps: int, episodes: int = 1) -> int:
    """The memory that the trajectories take in float64, without any counts."""
    return 8 * seeds * episodes * steps * sum(n + 1 for n in (*model.num_states, *model.num_obs, 6))


class Recorder:
    """Trajectories under construction. Seeds lie along the last axis; threads may write different ones."""

    def __init__(self, seeds: int, episodes: int, steps: int) -> None:
        self._seeds, self._time = seeds, (episodes, steps)
        self._arrays: dict[tuple[str, int], Array] = {}
        self._counts: dict[str, list[Array]] = {}

    def write(
        self, fields: Mapping[str, Any], time: tuple[int, int], lanes: Array | slice, seeds: Array | slice
    ) -> None:
        """Keep the ``lanes`` of each field as ``seeds``, at a ``time`` (episode, step)."""
        for name, values in fields.items():
            for k, value in enumerate(values if isinstance(values, list) else [values]):
                if value is not None:
                    if (name, k) not in self._arrays:
                        shape = (*self._time, *value.shape[:-1], self._seeds)
                        self._arrays.setdefault((name, k), np.empty(shape, value.dtype))
                    self._arrays[name, k][time][..., seeds] = value[..., lanes]

    def keep_counts(
        self, counts: Mapping[str, list[Array]], lanes: Array | slice, seeds: Array | slice
    ) -> None:
        """Keep the ``lanes`` of each tensor's counts ``[n, ...]`` as ``seeds``."""
        for name, tables in counts.items():
            if name not in self._counts:
                empty = [np.empty_like(table, shape=(self._seeds, *table.shape[1:])) for table in tables]
                self._counts.setdefault(name, empty)
            for kept, table in zip(self._counts[name], tables, strict=True):
                kept[seeds] = table[lanes]

    def finish(self) -> Trajectories:
        found: dict[str, list[Array]] = {}
        for name, k in sorted(self._arrays):
            found.setdefault(name, []).append(np.moveaxis(self._arrays[name, k], -1, 0))
        fields: dict[str, Any] = {"states": None, "counts": dict(sorted(self._counts.items()))}
        fields |= {name: x if name in ("beliefs", "predicted") else x[0] for name, x in found.items()}
        return Trajectories(**fields)
