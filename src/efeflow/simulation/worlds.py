"""The worlds that agents act in: a model, or a user's class. Runs lie along the last axis."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from efeflow.errors import InputError
from efeflow.inference.beliefs import as_observations
from efeflow.inference.maths import softmax, thresholds
from efeflow.model.categorical import Model
from efeflow.model.validation import Array, as_indices, as_numbers
from efeflow.simulation.streams import MODEL_WORLD, OWN_WORLD, Uniforms, generator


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


class PriorWorld(NamedTuple):
    """For each seed, ``model`` with the ``drawn`` tensors' columns from Dirichlet(concentration * column)."""

    model: Model
    drawn: tuple[str, ...] = ()
    concentration: float = 1.0


def _dirichlet(counts: Array, rng: np.random.Generator) -> Array:
    """A draw for each column, by Gamma(a) = Gamma(a + 1) U^(1 / a) in logarithms, as it can underflow."""
    with np.errstate(divide="ignore", over="ignore"):
        return softmax(np.log(rng.gamma(counts + 1)) - rng.exponential(size=counts.shape) / counts, axis=0)


class Sampler:
    """A model's tensors as cumulative sums."""

    def __init__(self, world: PriorWorld) -> None:
        self.world, self.model = world, world.model
        self.controls = self.model.controls(np.arange(self.model.n_actions)).T
        self._shared = {
            name: [_limits(t[..., None]) for t in tables] for name, tables in self.model.learnable.items()
        }

    def limits(self, seeds: Sequence[int]) -> dict[str, list[Array]]:
        """Each tensor as ``[outcome, *conditions, n]``, where n is 1 if the seeds share it."""
        if not self.world.drawn:
            return self._shared
        generators = [generator(seed, OWN_WORLD) for seed in seeds]

        def drawn(table: Array) -> Array:
            return _limits(
                np.stack([_dirichlet(self.world.concentration * table, g) for g in generators], -1)
            )

        return self._shared | {
            name: list(map(drawn, self.model.learnable[name])) for name in sorted(self.world.drawn)
        }


def _limits(table: Array) -> Array:
    return np.ascontiguousarray(thresholds(table, axis=0))


class ModelWorlds:
    """A run of a model for each seed. Each step takes a uniform for each factor, then each modality."""

    def __init__(self, sampler: Sampler, seeds: Sequence[int]) -> None:
        self.model, self._controls, self.limits = sampler.model, sampler.controls, sampler.limits(seeds)
        self._uniforms = Uniforms(seeds, MODEL_WORLD)

    def reset(self) -> tuple[Array, Array]:
        """The first states ``[factors, n]`` and observations ``[modalities, n]`` of an episode."""
        return self._enter([self._draw(limits, []) for limits in self.limits["D"]])

    def step(self, actions: Array) -> tuple[Array, Array]:
        moves = zip(self.limits["B"], self.model.B_dependencies, self._controls, strict=True)
        return self._enter([self._draw(b, [*(self._states[f] for f in d), u[actions]]) for b, d, u in moves])

    def _enter(self, states: list[Array]) -> tuple[Array, Array]:
        self._states = states
        senses = zip(self.limits["A"], self.model.A_dependencies, strict=True)
        return np.array(states), np.array([self._draw(a, [states[f] for f in d]) for a, d in senses])

    def _draw(self, limits: Array, conditions: list[Array]) -> Array:
        """Sample by inverse CDF from each run's column ``limits[:, *conditions, run]``."""
        column = np.ravel_multi_index((*conditions, np.arange(limits.shape[-1])), limits.shape[1:])
        return (limits.reshape(len(limits), -1).take(column, axis=1) <= next(self._uniforms)).sum(axis=0)


class UserWorlds:
    """An instance of a user's class for each seed, with what it returns checked against ``model``."""

    def __init__(self, make: Any, model: Model, seeds: Sequence[int]) -> None:
        self.model, self.generators = model, [generator(seed, OWN_WORLD) for seed in seeds]
        self.name = getattr(make, "__name__", "the world")
        self._state_sizes: set[int] = set()
        self.worlds: list[World] = [make() for _ in seeds]
        if not all(callable(getattr(self.worlds[0], method, None)) for method in ("reset", "step")):
            raise InputError(f"{self.name} needs the methods reset(rng) and step(action)")

    def reset(self) -> tuple[Array | None, Array]:
        return self._read([world.reset(rng) for world, rng in zip(self.worlds, self.generators, strict=True)])

    def step(self, actions: Array) -> tuple[Array | None, Array]:
        return self._read([world.step(a) for world, a in zip(self.worlds, actions.tolist(), strict=True)])

    def _read(self, seen: list[Any]) -> tuple[Array | None, Array]:
        try:
            observations = as_observations(self.model, seen).T
        except InputError as error:
            raise InputError(f"{self.name} returned {seen!r:.80} for its seeds, and {error}") from error
        states: list[Any] = [getattr(world, "state", None) for world in self.worlds]
        self._state_sizes |= {0 if state is None else np.size(state) for state in states}
        if len(self._state_sizes) > 1:
            raise InputError(f"{self.name}.state must have the same number of factors at every step")
        if states[0] is None:
            return None, observations
        indices = as_numbers(states, f"{self.name}.state").reshape(len(states), -1)
        return as_indices(indices, [2**31] * indices.shape[1], f"{self.name}.state").T, observations
