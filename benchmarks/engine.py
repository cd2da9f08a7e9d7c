"""Time the engine beside pymdp, and print Markdown. Name workloads to run only those: `engine.py tiny loop`.

Every call gets fresh inputs, and ours goes through the public API. A time is the median wall time of the
calls after the first. Set-up is building the model and making that first call, which is when pymdp compiles.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import count
from statistics import median
from typing import Any, NamedTuple

import engine_pymdp as peer
import numpy as np
from threadpoolctl import threadpool_info

import efeflow
from efeflow import AgentSettings, Model
from efeflow.simulation.streams import AGENT, MODEL_WORLD, Uniforms

SECONDS = 1.0
rng = np.random.default_rng(0)


class Timing(NamedTuple):
    call: float
    setup: float
    answer: Any


def timed(build: Callable[[], Callable[[Any], Any]], inputs: Callable[[int], Any]) -> Timing:
    """Time ``build()(inputs(k))`` for k = 0, 1, ...; the answer is that for k = 0."""
    given = inputs(0)
    start = time.perf_counter()
    function = build()
    answer = function(given)
    setup = time.perf_counter() - start
    calls: list[float] = []
    for k in count(1):
        given = inputs(k)
        start = time.perf_counter()
        function(given)
        calls.append(time.perf_counter() - start)
        if k >= 1000 or (sum(calls) > SECONDS and k >= 3) or sum(calls) > 4 * SECONDS:
            break
    return Timing(median(calls), setup, answer)


def stochastic(outcomes: int, *conditions: int) -> np.ndarray:
    return np.moveaxis(rng.dirichlet(np.ones(outcomes), conditions), -1, 0)


def dense(states: int, outcomes: int, actions: int) -> Model:
    return Model(stochastic(outcomes, states), stochastic(states, states, actions), rng.normal(size=outcomes))


def factorised() -> Model:
    """Three factors with a modality each, one of them uncontrolled: here pymdp's mean field is exact."""
    return Model(
        [stochastic(8, 8) for _ in range(3)],
        [stochastic(8, 8, controls) for controls in (3, 3, 1)],
        [rng.normal(size=8) for _ in range(3)],
        A_dependencies=[[0], [1], [2]],
    )


def grid(side: int) -> Model:
    """A grid with five sure moves, whose cell is seen."""
    row, column = np.divmod(np.arange(side * side), side)
    moves = [(0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)]
    ends = [np.clip(row + i, 0, side - 1) * side + np.clip(column + j, 0, side - 1) for i, j in moves]
    cells = np.eye(side * side)
    return Model(cells, np.stack([cells[:, end] for end in ends], axis=-1), rng.normal(size=side * side))


Rows = Iterator[tuple[str, Timing, Timing, str]]
Workload = tuple[str, Callable[[str], Rows]]


def planning(model: Model, horizon: int, batch: int, dtype: str) -> Rows:
    def marginals(k: int) -> list[np.ndarray]:
        return [
            np.random.default_rng([k, f]).dirichlet(np.ones(n), batch) for f, n in enumerate(model.num_states)
        ]

    def joint(k: int) -> np.ndarray:
        return reduce(lambda x, y: (x[:, :, None] * y[:, None]).reshape(batch, -1), marginals(k)).astype(
            dtype
        )

    ours = timed(lambda: partial(efeflow.expected_free_energy, model.replace(), horizon=horizon), joint)
    theirs = min(
        timed(partial(planner, model, horizon, batch), lambda k: peer.on_device(marginals(k)))
        for planner in (peer.functional_planner, peer.agent_planner)
    )
    error = np.abs(ours.answer / peer.as_efe(model, horizon, theirs.answer) - 1).max()
    assert ours.answer.dtype == theirs.answer.dtype == dtype and error < (
        1e-4 if dtype == "float32" else 1e-10
    ), error
    yield "", ours, theirs, f"G within {error:.0e}"


def closed_loop(
    model: Model, settings: AgentSettings, world: Model, runs: int, steps: int, dtype: str
) -> Rows:
    def seeds(k: int) -> range:
        return range(k * runs, (k + 1) * runs)

    def uniforms(k: int) -> Any:
        luck, choices = Uniforms(seeds(k), MODEL_WORLD), Uniforms(seeds(k), AGENT)
        drawn = np.array([[next(luck), next(luck), next(choices)] for _ in range(steps)])
        return peer.on_device([drawn.transpose(2, 0, 1)])[0]

    def simulator() -> Callable[[range], Any]:
        own = model.replace()
        return lambda seeds: efeflow.simulate(
            own, settings, world=world, seeds=seeds, steps=steps, dtype=dtype
        )

    ours = timed(simulator, seeds)
    theirs = timed(partial(peer.scanned_loop, model, settings, world), uniforms)
    same = (ours.answer.actions[:, 0] == np.asarray(theirs.answer[0])).all(axis=1).mean()
    assert same >= (0.97 if dtype == "float32" else 1), same
    yield "", ours, theirs, f"{same:.1%} of runs act alike"
    if not settings.learn:
        yield (
            ", `rollout()`",
            ours,
            timed(partial(peer.rollout_loop, model, settings, runs, steps), int),
            "its own draws",
        )


def workloads() -> dict[str, Workload]:
    """Sizes are states, outcomes, actions, horizon and batch."""
    found: dict[str, Workload] = {
        name: (", ".join(map(str, sizes)), partial(planning, dense(*sizes[:3]), *sizes[3:]))
        for name, sizes in {
            "tiny": (4, 3, 2, 1, 6000),
            "small": (16, 16, 4, 4, 100),
            "medium": (64, 64, 5, 4, 32),
            "large": (256, 64, 4, 5, 4),
        }.items()
    }
    world = dense(16, 16, 4)
    # pymdp's novelty is exact only when the state is known: after sure moves, or one step from a sure sensor.
    sure = world.replace(
        B=np.stack([rng.permutation(np.eye(16)) for _ in range(4)], axis=-1), D=np.eye(16)[0]
    )
    visible = world.replace(A=np.eye(16))

    def loop(model: Model, world: Model, horizon: int, runs: int, steps: int, **options: Any) -> Workload:
        settings = AgentSettings(horizon=horizon, **options)
        return f"16, 16, 4, {horizon}, {runs} × {steps} steps", partial(
            closed_loop, model, settings, world, runs, steps
        )

    return found | {
        "factorised": ("8³, 8³, 9, 3, 100", partial(planning, factorised(), 3, 100)),
        "sparse": ("400, 400, 5, 3, 16", partial(planning, grid(20), 3, 16)),
        "loop": loop(world, world, 3, 1000, 100),
        "learning-A": loop(sure.with_noise(observation=1), sure, 3, 1000, 25, learn="A", concentration=4),
        "learning-B": loop(
            visible.with_noise(transition=1), visible, 1, 1000, 25, learn="B", concentration=4
        ),
        "shallow": ("32, 32, 4, 1, 2000", partial(planning, dense(32, 32, 4), 1, 2000)),
    }


def fresh_process(setup: str, statement: str) -> tuple[float, float]:
    """The seconds that ``statement`` takes in a new interpreter, and that process's peak memory in MB."""
    peak = "[line.split()[1] for line in open('/proc/self/status') if 'VmHWM' in line][0]"
    code = (
        f"import time\n{setup}\nt = time.perf_counter()\n{statement}\nprint(time.perf_counter() - t, {peak})"
    )
    seconds, kilobytes = subprocess.check_output([sys.executable, "-c", code]).split()
    return float(seconds), int(kilobytes) / 1000


def other_figures() -> None:
    model, settings = dense(4, 3, 2), AgentSettings(planner="sophisticated", horizon=3, precision=1)
    agent = efeflow.Agent(model, settings)
    agent.act(0)
    peer.use("float32")
    theirs = peer.sophisticated_posterior(model.replace(D=agent.beliefs), settings)
    error = np.abs(agent.action_probabilities - theirs).max()
    assert error < 1e-5, error
    print(f"\n- Sophisticated inference agrees with pymdp's unpruned float32 search within {error:.0e}.")
    print(f"- `import efeflow` takes {fresh_process('', 'import efeflow')[0] * 1000:.0f} ms.")
    setup = (
        "import efeflow, numpy as np\nr = np.random.default_rng(0)\n"
        "m = efeflow.Model(r.dirichlet(np.ones(64), 64).T, r.dirichlet(np.ones(64), (4, 64)).T)"
    )
    seconds, megabytes = fresh_process(setup, "efeflow.expected_free_energy(m, horizon=10)")
    print(
        f"- 1,048,576 policies (64, 64, 4, 10, 1) take {seconds:.2f} s, in a process of {megabytes:.0f} MB."
    )


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.3g}" if seconds < 0.1 else f"{seconds * 1000:.0f}"


def main(names: list[str]) -> None:
    print(
        "| workload | states, outcomes, actions, horizon, batch | efeflow ms | pymdp ms | speed-up "
        "| our float64 on its float32 | set-up ms, ours / its | agreement |"
    )
    print("|---" * 8 + "|")
    for name, (sizes, measure) in workloads().items():
        if names and name not in names:
            continue
        results = []
        for dtype in ("float32", "float64"):
            peer.use(dtype)
            results.append(list(measure(dtype)))
        for (suffix, ours32, theirs32, _), (_, ours, theirs, agreement) in zip(*results, strict=True):
            cells = [
                name + suffix,
                sizes,
                f"{milliseconds(ours32.call)} / {milliseconds(ours.call)}",
                f"{milliseconds(theirs32.call)} / {milliseconds(theirs.call)}",
                f"{theirs32.call / ours32.call:.1f} / {theirs.call / ours.call:.1f}",
                f"{theirs32.call / ours.call:.1f}",
                f"{milliseconds(ours.setup)} / {milliseconds(theirs.setup)}",
                agreement,
            ]
            print("|", " | ".join(cells), "|", flush=True)
    print("\nPairs are float32 / float64; set-up and agreement are in float64.", end=" ")
    print(f"Cores: {len(os.sched_getaffinity(0))}; BLAS kernels: {threadpool_info()[0].get('architecture')}.")
    if not names:
        other_figures()


if __name__ == "__main__":
    main(sys.argv[1:])
