"""The closed loop: many seeds of one agent in one world.

Seeds run in blocks whose width does not depend on the seeds, and a seed always takes the same lane.
So its arithmetic is the same whichever seeds, and however many threads, run beside it.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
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
from efeflow.simulation.streams import streams
from efeflow.simulation.trajectories import Recorder, Trajectories, trajectory_bytes
from efeflow.simulation.worlds import ModelWorlds, Sampler, UserWorlds, World, check_world

#: Array entries that one step of a block should compute: enough to hide the cost of calling numpy.
_BLOCK_WORK = 2**21
#: Round numbers of seeds fill these, and unlike powers of two they do not make rows collide in the cache.
_WIDTHS = (500, 250, 100, 50, 30, 10, 5, 2, 1)


def _width(blueprint: Blueprint, steps: int) -> int:
    # To learn D, every lane keeps the beliefs of a whole episode.
    kept = steps * sum(part.model.n_states for part in blueprint.parts) * ("D" in blueprint.settings.learn)
    return next((n for n in _WIDTHS if n * max(blueprint.size.work, kept // 8) <= _BLOCK_WORK), 1)


def _blocks(seeds: list[int], width: int) -> list[list[int]]:
    """Positions in ``seeds``, grouped so that no two in a block have the same lane, seed mod width."""
    taken: Counter[int] = Counter()
    blocks: dict[int, list[int]] = {}
    for position, seed in enumerate(seeds):
        blocks.setdefault(taken[seed % width], []).append(position)
        taken[seed % width] += 1
    return list(blocks.values())


def _index(places: list[int]) -> Array | slice:
    """``places`` as a slice where possible, which numpy copies several times faster."""
    span = range(places[0], places[0] + len(places))
    return slice(span.start, span.stop) if places == list(span) else np.array(places)


def _steps(
    agents: Population, worlds: ModelWorlds | UserWorlds, seeds: list[int], choices: Array, threads: int
) -> Iterator[dict[str, Any]]:
    """One episode: each step's fields, for every lane. Spare lanes repeat the first seed."""
    lanes = np.array([seed % agents.runs for seed in seeds])
    owners = np.zeros(agents.runs, np.intp)
    owners[lanes] = range(len(seeds))
    states, seen = worlds.reset(len(choices))
    for step, uniforms in enumerate(choices):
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
            agents.blueprint.action_probabilities(agents.costs(threads)), uniforms[owners], axis=0
        )
        yield agents.advance(actions)._asdict() | {
            "states": None if states is None else states.take(owners, axis=1),
            "observations": observations,
            "actions": actions,
            "beliefs": beliefs,
            "predicted": predicted,
            "surprise": surprise,
        }
        if step + 1 < len(choices):
            states, seen = worlds.step(actions[lanes])
    agents.reset()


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
    settings = settings or AgentSettings()
    tensors = {"A": model.likelihoods, "B": model.transitions, "D": model.priors}
    size += len(given) * sum(table.size for name in settings.learn for table in tensors[name])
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
        threads = cores if threads is None else as_count(threads, "threads")
        blueprint = Blueprint(model, settings, dtype)
        sampler = Sampler(world) if isinstance(world, Model) else None
        width = _width(blueprint, steps)
        blocks = _blocks(chosen, width)
        side_by_side = min(threads, len(blocks)) if sampler else 1  # a user's class need not be thread-safe
        recorder = Recorder(len(chosen), episodes, steps)

        def run(block: list[int]) -> None:
            own = [chosen[position] for position in block]
            places = _index([seed % width for seed in own]), _index(block)
            agents = Population(blueprint, width)
            choices, generators = streams(own, episodes * steps)
            worlds = ModelWorlds(sampler, generators) if sampler else UserWorlds(world, model, generators)
            for episode, uniforms in enumerate(np.split(choices.T, episodes)):
                for step, fields in enumerate(_steps(agents, worlds, own, uniforms, threads // side_by_side)):
                    recorder.write(fields, (episode, step), *places)
            recorder.write(agents.counts(), (), *places)

        spread(run, blocks, side_by_side)
    return recorder.finish()
