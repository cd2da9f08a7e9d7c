"""Score what a strategy did against the truth that it never saw."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, product
from typing import NamedTuple

import numpy as np

from efeflow.hybrid.protocol import Floats, Mask
from efeflow.hybrid.simulation import Record, simulate
from efeflow.hybrid.world import Batch, draw_batch
from efeflow.settings.hybrid import Scenario, Strategy, World

CELLS_PER_BATCH = 4e7  # numbers that the runs of a batch may hold together
# Each step of a batch costs as much as some 60 runs do, so long runs get more memory, not smaller batches.
LONG_RUN, MOST_GROWTH = 7500, 8  # decisions; times CELLS_PER_BATCH


class Scores(NamedTuple):
    """One run."""

    scenario: str
    seed: int
    visits: dict[str, Floats]  # each metric, [user]
    confidence: Floats  # [user, step]: the probability of the likeliest class
    correct: Mask  # [user, step]: whether that was the class


def visit_metrics(record: Record, batch: Batch) -> dict[str, Floats]:
    """Each metric of each visit, [user, run]. All but cumulative_efe are means over the steps."""
    classes, regimes, phase = batch.truth
    items, run = batch.problem.items, np.arange(classes.shape[-1])
    of_class = phase[:, None], classes
    asked = record.action >= items
    utility = regimes.utility[(*of_class, np.minimum(record.action, items - 1), run)] * ~asked
    favourite = regimes.utility.argmax(axis=2)[(*of_class, run)]
    wavered = (np.diff(record.best_item, axis=1) != 0) & (np.diff(classes, axis=1) == 0)
    by_step = {
        "utility": utility,
        "regret": regimes.utility.max(axis=2)[(*of_class, run)] - utility,
        "accuracy": record.best_item == favourite,
        "decision_accuracy": record.action == favourite,
        "class_accuracy": record.likeliest_class == classes,
        "ask_rate": asked,
        "stability": ~wavered,
        "policy_entropy": record.policy_entropy,
        "cumulative_efe": record.efe * batch.problem.steps,
    }
    return {metric: values.mean(axis=1, dtype=np.float64) for metric, values in by_step.items()}


def batches(
    world: World, scenarios: Mapping[str, Scenario], seeds: Sequence[int]
) -> Iterator[tuple[list, Batch]]:
    """Every (scenario name, seed), in as few batches as delays and memory allow."""
    actions = world.items + world.questions
    longest_log = max(scenario.log_users for scenario in scenarios.values())
    drawn = world.steps * (
        (longest_log + world.users) * (world.features + world.classes) + world.users * actions
    )
    # A visit's filter, and the planner's second layer of beliefs.
    working = (
        16 * world.steps * world.classes**2 + world.classes * actions * world.questions * world.answers**2 * 4
    )
    cells = CELLS_PER_BATCH * np.clip(world.users * world.steps / LONG_RUN, 1, MOST_GROWTH)
    size = max(int(cells // (drawn + working)), 2)
    for _, names in groupby(
        sorted(scenarios, key=lambda n: scenarios[n].delay), key=lambda n: scenarios[n].delay
    ):
        runs = list(product(names, seeds))
        parts = -(-len(runs) // size)
        for part in (runs[i * len(runs) // parts : (i + 1) * len(runs) // parts] for i in range(parts)):
            # numpy adds in another order once the run axis has length 1, so a lone run is run twice.
            padded = part * 2 if len(part) == 1 else part
            yield part, draw_batch(world, [(scenarios[name], seed) for name, seed in padded])


def score_runs(
    strategy: Strategy, world: World, scenarios: Mapping[str, Scenario], seeds: Sequence[int]
) -> Iterator[Scores]:
    """Run the strategy on each scenario and seed. No run's numbers depend on the other runs."""
    for runs, batch in batches(world, scenarios, seeds):
        record = simulate(strategy, batch)
        metrics, correct = visit_metrics(record, batch), record.likeliest_class == batch.truth.classes
        for r, (scenario, seed) in enumerate(runs):
            visits = {metric: values[:, r] for metric, values in metrics.items()}
            yield Scores(scenario, seed, visits, record.confidence[..., r], correct[..., r])
