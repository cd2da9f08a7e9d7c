"""Explain a sample of one run's decisions."""

from pathlib import Path

import numpy as np
import pandas as pd

from efeflow.hybrid.explanation import explain
from efeflow.hybrid.scoring import batches
from efeflow.hybrid.simulation import decisions
from efeflow.pipeline.tables import write_table
from efeflow.settings.hybrid import Scenario, Strategy, World


def run(
    explanations: Path,
    traces: Path,
    strategy: Strategy,
    world: World,
    label: str,
    scenario: Scenario,
    seed: int,
    count: int,
) -> None:
    """The sampled decisions are the very ones that the study scored for this scenario and seed."""
    ((_, batch),) = batches(world, {label: scenario}, [seed])
    # Early steps are sampled more densely, because that is where questions are weighed against items.
    odds = np.tile(1 / np.arange(1, world.steps + 1), world.users)
    rng = np.random.default_rng(seed)
    sampled = set(rng.choice(odds.size, min(count, odds.size), replace=False, p=odds / odds.sum()).tolist())
    actions = [f"item {i}" for i in range(world.items)] + [f"question {q}" for q in range(world.questions)]
    rows, terms = [], []
    for number, decision in zip(range(max(sampled) + 1), decisions(strategy, batch), strict=False):
        if number in sampled:
            summary = explain(decision, 0, actions, list(strategy.agents.present()))._asdict()
            terms.append(pd.DataFrame(summary.pop("trace")).assign(decision=number))
            user, step = divmod(number, world.steps)
            rows.append(
                {"decision": number, "scenario": label, "seed": seed, "user": user, "step": step, **summary}
            )
    write_table(pd.DataFrame(rows), explanations)
    write_table(pd.concat(terms), traces)
