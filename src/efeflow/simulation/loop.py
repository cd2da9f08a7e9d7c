"""The closed loop: many seeds of one agent in one world.

Seeds run in blocks whose width depends only on the agent, and a seed always takes the same lane of its block.
So its arithmetic, and with it every result, is the same whichever seeds and however many threads run beside it.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from efeflow.errors import InputError
from efeflow.inference.beliefs import ImpossibleEvidence
from efeflow.inference.maths import sample
from efeflow.inference.threads import single_threaded_blas, spread
from efeflow.model.categorical import Model
from efeflow.model.limits import MAX_ENTRIES, check_size
from efeflow.model.validation import Array, as_count
from efeflow.settings.agent import AgentSettings
from efeflow.simulation.population import Blueprint, Population, StepTerms
from efeflow.simulation.streams import streams
from efeflow.simulation.worlds import ModelWorlds, UserWorlds, World, check_world

#: Array entries that one step of a block should compute: enough to hide the cost of calling numpy.
_BLOCK_WORK = 2**21
#: Round numbers of seeds fill these, and unlike powers of two they do not make rows collide in the cache.
_WIDTHS = (500, 250, 100, 50, 30, 10, 5, 2, 1)


class Trajectories(NamedTuple):
    """What happened, as arrays ``[seed, episode, step, ...]``. In a step the agent sees, updates and chooses."""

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


def _blocks(seeds: list[int], width: int) -> list[list[int]]:
    """Positions in ``seeds``, grouped so that no two in a block have the same lane, seed mod width."""
    taken: Counter[int] = Counter()
    blocks: dict[int, list[int]] = {}
    for position, seed in enumerate(seeds):
        blocks.setdefault(taken[seed % width], []).append(position)
        taken[seed % width] += 1
    return list(blocks.values())


class _Block:
    """Some seeds, each in its lane. Spare lanes repeat the first seed, and are not recorded."""

    def __init__(
        self, blueprint: Blueprint, world: Any, seeds: list[int], width: int, decisions: int
    ) -> None:
        self.seeds = seeds
        self.lanes = np.array([seed % width for seed in seeds])
        self.owners = np.zeros(width, np.intp)
        self.owners[self.lanes] = range(len(seeds))
        self.agents = Population(blueprint, width)
        self.choices, self.generators = streams(seeds, decisions)
        self.world = (
            world if isinstance(world, ModelWorlds) else UserWorlds(world, blueprint.model, len(seeds))
        )

    def _episode(self, choices: Array) -> Iterator[tuple[Array, Array]]:
        """Each step's whole numbers and real numbers, as ``[columns, seeds]``."""
        agents, world = self.agents, self.world
        if isinstance(world, ModelWorlds):
            luck = np.stack([rng.random((len(choices), world.draws)) for rng in self.generators], axis=-1)
        states = actions = None
        for step, choice in enumerate(choices):
            if isinstance(world, ModelWorlds):
                states, seen = world.step(states, actions, luck[step])
            else:
                states, seen = world.reset(self.generators) if actions is None else world.step(actions)
            predicted = agents.predictions()
            try:
                surprise = agents.observe(seen.take(self.owners, axis=1))
            except ImpossibleEvidence as error:
                run = self.owners[error.row]
                raise InputError(
                    f"at step {step} of seed {self.seeds[run]} the world gave the observation "
                    f"{seen[:, run].tolist()}, which the agent's model rules out; give the agent some "
                    "observation_noise, or set impossible to 'ignore'"
                ) from error
            beliefs = agents.marginals()
            chosen = sample(
                agents.blueprint.action_probabilities(agents.costs()), choice[self.owners], axis=0
            )
            terms = agents.advance(chosen)
            actions = chosen[self.lanes]
            yield (
                np.concatenate([actions[None], seen] + ([] if states is None else [states])),
                np.concatenate([[surprise, *terms], *beliefs, *predicted]).take(self.lanes, axis=1),
            )
        agents.reset()

    def run(self, episodes: int) -> list[Array]:
        """The whole numbers and real numbers ``[steps, columns, seeds]``, then all counts ``[..., seeds]``."""
        rows = [row for choices in np.split(self.choices.T, episodes) for row in self._episode(choices)]
        counts = [
            np.moveaxis(table[self.lanes], 0, -1)
            for tables in self.agents.counts().values()
            for table in tables
        ]
        return [*map(np.array, zip(*rows, strict=True)), *counts]


def simulate(
    model: Model,
    settings: AgentSettings | None = None,
    *,
    seeds: int | Iterable[int],
    steps: int,
    episodes: int = 1,
    world: Model | Callable[[], World] | None = None,
    threads: int | None = None,
    dtype: DTypeLike = np.float64,
) -> Trajectories:
    """Run an agent that believes ``model`` once for each seed; a number of seeds means 0, 1, ...

    The ``world`` is the model itself, another model, or a user's class. Each episode starts the world and the
    beliefs afresh, and keeps what was learned. ``threads`` defaults to as many as BLAS may use.
    """
    given = seeds if isinstance(seeds, Iterable) else range(as_count(seeds, "seeds"))
    given = given if isinstance(given, range) else list(given)
    size = trajectory_bytes(model, len(given), as_count(steps, "steps"), as_count(episodes, "episodes")) // 8
    check_size(size, MAX_ENTRIES, "recorded numbers", "run fewer seeds or steps at a time")
    chosen = [as_count(seed, "a seed", least=0) for seed in given]
    as_count(len(chosen), "the number of seeds")
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise InputError(f"dtype must be float32 or float64, not {np.dtype(dtype)}")
    world = model if world is None else world
    if isinstance(world, Model):
        check_world(model, world)
    elif not callable(world):
        raise InputError(
            f"world must be a Model, or a class with reset(rng) and step(action), not {world!r:.80}"
        )

    with single_threaded_blas() as cores:
        blueprint = Blueprint(model, settings or AgentSettings(), dtype)
        shared = ModelWorlds(world) if isinstance(world, Model) else world
        width = next((n for n in _WIDTHS if n * blueprint.size.work <= _BLOCK_WORK), 1)
        blocks = _blocks(chosen, width)
        threads = cores if threads is None else as_count(threads, "threads")
        results = spread(
            lambda block: _Block(blueprint, shared, [chosen[k] for k in block], width, episodes * steps).run(
                episodes
            ),
            blocks,
            threads if isinstance(world, Model) else 1,  # a user's class need not be thread-safe
        )
    order = np.argsort(np.concatenate(blocks))
    whole, real, *counts = (
        np.moveaxis(np.concatenate(arrays, axis=-1).take(order, axis=-1), -1, 0)
        for arrays in zip(*results, strict=True)
    )
    whole, real = (x.reshape(len(chosen), episodes, steps, -1) for x in (whole, real))
    modalities, factors, scalars = len(model.num_obs), len(model.num_states), 1 + len(StepTerms._fields)
    marginals = np.split(real[..., scalars:], np.cumsum([*model.num_states, *model.num_obs])[:-1], axis=-1)
    tables = iter(counts)
    return Trajectories(
        whole[..., 1 + modalities :] if whole.shape[-1] > 1 + modalities else None,
        whole[..., 1 : 1 + modalities],
        whole[..., 0],
        marginals[:factors],
        marginals[factors:],
        *np.moveaxis(real[..., :scalars], -1, 0),
        {
            name: [next(tables) for _ in range(modalities if name == "A" else factors)]
            for name in dict.fromkeys(blueprint.settings.learn)
        },
    )
