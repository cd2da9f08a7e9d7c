"""The closed loop: many seeds of one agent in one world.

A seed always takes the same lane of a block of the same width, however many lanes that leaves spare.
So its arithmetic is the same whichever seeds, and however many threads, run beside it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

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
from efeflow.simulation.population import Blueprint, Population
from efeflow.simulation.streams import AGENT, Uniforms
from efeflow.simulation.trajectories import Recorder, Trajectories, trajectory_bytes
from efeflow.simulation.worlds import ModelWorlds, PriorWorld, Sampler, UserWorlds, World, check_world

#: Array entries that one step of a block should compute: enough to hide the cost of calling numpy.
_BLOCK_WORK = 2**21
#: With fewer entries in a block's plans, numpy's calls are so short that threads only queue for the GIL.
_OVERLAP = 2**18
#: Round numbers of seeds fill these, and unlike powers of two they do not make rows collide in the cache.
_WIDTHS = (500, 250, 100, 50, 30, 10, 5, 2, 1)
#: Most studies use only the seeds below this, so those have a block that they can fill.
_FIRST_SEEDS = 30


def _width(blueprint: Blueprint, steps: int) -> int:
    # To learn D, every lane keeps the beliefs of a whole episode.
    kept = steps * sum(part.model.n_states for part in blueprint.parts) * ("D" in blueprint.settings.learn)
    work = max(blueprint.size.planning + blueprint.size.learning, kept // 8)
    return next((n for n in _WIDTHS if n * work <= _BLOCK_WORK), 1)


def _blocks(seeds: list[int], widest: int) -> list[tuple[int, list[int]]]:
    """Each block's width and its positions in ``seeds``. No two of these have one lane, seed mod width."""
    taken: dict[tuple[int, int], int] = {}
    blocks: dict[tuple[int, int], list[int]] = {}
    narrow = min(widest, _FIRST_SEEDS)
    for position, seed in enumerate(seeds):
        width = narrow if seed < _FIRST_SEEDS else widest
        lane = width, seed % width
        taken[lane] = turn = taken.get(lane, 0) + 1
        blocks.setdefault((width, turn), []).append(position)
    return [(width, blocks[width, turn]) for width, turn in sorted(blocks, reverse=True)]


def _index(places: list[int]) -> Array | slice:
    """``places`` as a slice where possible, which numpy copies several times faster."""
    span = range(places[0], places[0] + len(places))
    return slice(span.start, span.stop) if places == list(span) else np.array(places)


def _steps(
    agents: Population,
    worlds: ModelWorlds | UserWorlds,
    seeds: list[int],
    choices: Uniforms,
    steps: int,
    threads: int,
) -> Iterator[dict[str, Any]]:
    """One episode: each step's fields, for every lane. Spare lanes repeat the first seed."""
    lanes = np.array([seed % agents.runs for seed in seeds])
    owners = np.zeros(agents.runs, np.intp)
    owners[lanes] = range(len(seeds))
    states, seen = worlds.reset()
    for step in range(steps):
        observations, predicted = seen.take(owners, axis=1), agents.predictions()
        try:
            surprise = agents.observe(observations)
        except ImpossibleEvidence as error:
            raise InputError(
                f"at step {step} of seed {seeds[owners[error.row]]} the world gave the observation "
                f"{observations[:, error.row].tolist()}, which the agent's model rules out; give the agent "
                "some observation_noise, or set impossible to 'ignore'"
            ) from error
        beliefs = agents.marginals()
        actions = sample(
            agents.blueprint.action_probabilities(agents.costs(threads)), next(choices)[owners], axis=0
        )
        yield agents.advance(actions)._asdict() | {
            "states": None if states is None else states.take(owners, axis=1),
            "observations": observations,
            "actions": actions,
            "beliefs": beliefs,
            "predicted": predicted,
            "surprise": surprise,
        }
        if step + 1 < steps:
            states, seen = worlds.step(actions[lanes])
    agents.reset()


def simulate(
    model: Model,
    settings: AgentSettings | None = None,
    *,
    seeds: int | Iterable[int],
    steps: int,
    episodes: int = 1,
    world: Model | PriorWorld | Callable[[], World] | None = None,
    counts: Mapping[str, Any] | None = None,
    threads: int | None = None,
    dtype: DTypeLike = np.float64,
) -> Trajectories:
    """Run an agent that believes ``model`` once for each seed; a number of seeds means 0, 1, ...

    The ``world`` is the model itself, another model, or a user's class. Each episode starts the world and the
    beliefs afresh, and keeps what was learned. Every run starts from the same ``counts``, as in ``Agent``.
    ``threads`` defaults to as many as BLAS may use.
    """
    given = seeds if isinstance(seeds, Iterable) else range(as_count(seeds, "seeds"))
    given = given if isinstance(given, range) else list(given)
    size = trajectory_bytes(model, len(given), as_count(steps, "steps"), as_count(episodes, "episodes")) // 8
    settings = settings or AgentSettings()
    size += len(given) * sum(table.size for name in settings.learn for table in model.learnable[name])
    check_size(size, MAX_ENTRIES, "recorded numbers", "run fewer seeds or steps at a time")
    chosen = [as_count(seed, "a seed", least=0) for seed in given]
    as_count(len(chosen), "the number of seeds")
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise InputError(f"dtype must be float32 or float64, not {np.dtype(dtype)}")
    world = model if world is None else world
    world = PriorWorld(world) if isinstance(world, Model) else world
    if isinstance(world, PriorWorld):
        check_world(model, world.model)
    elif not callable(world):
        raise InputError(
            f"world must be a Model, or a class with reset(rng) and step(action), not {world!r:.80}"
        )

    with single_threaded_blas() as cores:
        threads = cores if threads is None else as_count(threads, "threads")
        blueprint = Blueprint(model, settings, dtype, counts)
        sampler = Sampler(world) if isinstance(world, PriorWorld) else None
        blocks = _blocks(chosen, _width(blueprint, steps))
        # A user's class need not be thread-safe.
        overlap = sampler and blocks[0][0] * blueprint.size.planning > _OVERLAP
        side_by_side = min(threads, len(blocks)) if overlap else 1
        recorder = Recorder(len(chosen), episodes, steps)

        def run(job: tuple[int, list[int]]) -> None:
            width, block = job
            own = [chosen[position] for position in block]
            places = _index([seed % width for seed in own]), _index(block)
            agents = Population(blueprint, width)
            choices = Uniforms(own, AGENT)
            worlds = ModelWorlds(sampler, own) if sampler else UserWorlds(world, model, own)
            for episode in range(episodes):
                record = _steps(agents, worlds, own, choices, steps, threads // side_by_side)
                for step, fields in enumerate(record):
                    recorder.write(fields, (episode, step), *places)
            recorder.keep_counts(agents.counts(), *places)

        spread(run, blocks, side_by_side)
    return recorder.finish()
