"""The worlds that agents act in: a model, or a user's class. Runs lie along the last axis."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from efeflow.errors import InputError
from efeflow.inference.beliefs import as_observations
from efeflow.inference.maths import thresholds
from efeflow.model.categorical import Model
from efeflow.model.validation import Array, as_indices, as_numbers


class World(Protocol):
    """A user's world. It may also have a ``state``: the true state, as an index for each factor."""

    def reset(self, rng: np.random.Generator) -> Any:
        """Start an episode and return the first observation. All chance must come from ``rng``."""

    def step(self, action: int) -> Any:
        """Take a joint action and return the next observation, an index for each modality."""


def check_world(model: Model, world: Model) -> None:
    """Refuse a world whose outcomes or actions are not the agent's. Its states may differ."""
    if world.num_obs != model.num_obs or world.n_actions != model.n_actions:
        raise InputError(
            f"the world has outcomes {list(world.num_obs)} and {world.n_actions} actions, but the agent's "
            f"model has outcomes {list(model.num_obs)} and {model.n_actions} actions"
        )


def _draw(limits: Array, conditions: Sequence[Array], uniforms: Array) -> Array:
    """Sample by inverse CDF from the columns ``limits[:, *conditions]``."""
    column = np.ravel_multi_index(tuple(conditions), limits.shape[1:]) if len(conditions) else [0]
    return (limits.reshape(len(limits), -1).take(column, axis=1) <= uniforms).sum(axis=0)


class ModelWorlds:
    """Runs of a model. Each step takes one uniform for each factor and one for each modality."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.A, self.B, self.D = (
            [np.ascontiguousarray(thresholds(table, axis=0)) for table in tables]
            for tables in (model.likelihoods, model.transitions, model.priors)
        )
        self.controls = model.controls(np.arange(model.n_actions)).T
        self.draws = len(self.B) + len(self.A)

    def step(self, states: Array | None, actions: Array | None, uniforms: Array) -> tuple[Array, Array]:
        """The next states ``[factors, n]``, or the first if there are no ``actions``, and their outcomes."""
        if states is None or actions is None:
            states = np.array([_draw(limits, [], u) for limits, u in zip(self.D, uniforms, strict=False)])
        else:
            moves = zip(self.B, self.model.B_dependencies, self.controls, uniforms, strict=False)
            states = np.array(
                [
                    _draw(b, [*(states[f] for f in parents), control[actions]], u)
                    for b, parents, control, u in moves
                ]
            )
        senses = zip(self.A, self.model.A_dependencies, uniforms[len(self.B) :], strict=True)
        return states, np.array([_draw(a, [states[f] for f in parents], u) for a, parents, u in senses])


class UserWorlds:
    """An instance of a user's class for each run, with what it returns checked against the agent's model."""

    def __init__(self, make: Callable[[], World], model: Model, runs: int) -> None:
        self.model = model
        self.name = getattr(make, "__name__", "the world")
        self.worlds = [make() for _ in range(runs)]
        if not all(callable(getattr(self.worlds[0], method, None)) for method in ("reset", "step")):
            raise InputError(f"{self.name} needs the methods reset(rng) and step(action)")

    def reset(self, generators: Sequence[np.random.Generator]) -> tuple[Array | None, Array]:
        return self._read([world.reset(rng) for world, rng in zip(self.worlds, generators, strict=True)])

    def step(self, actions: Array) -> tuple[Array | None, Array]:
        return self._read([world.step(a) for world, a in zip(self.worlds, actions.tolist(), strict=True)])

    def _read(self, seen: list[Any]) -> tuple[Array | None, Array]:
        states = [getattr(world, "state", None) for world in self.worlds]
        try:
            observations = as_observations(self.model, seen).T
            if states[0] is None:
                return None, observations
            indices = as_numbers(states, "state").reshape(len(states), -1)
            return as_indices(indices, [2**31] * indices.shape[1], "state").T, observations
        except InputError as error:
            raise InputError(f"{self.name} returned {seen[0]!r:.80} in its first run, and {error}") from error
