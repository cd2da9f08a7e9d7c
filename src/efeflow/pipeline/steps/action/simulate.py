"""Write the action study's model and seeds, play the three strategies, and evaluate the policy surface."""

from itertools import product
from pathlib import Path

import pandas as pd

from efeflow.pipeline.model_store import load_models, store_models
from efeflow.pipeline.seeds import read_seeds, write_seeds
from efeflow.pipeline.tables import write_parts, write_table
from efeflow.studies import action
from efeflow.studies.tidy import long_table, replicate_table


def specify(
    models: Path, seeds: Path, first_seed: int, count: int, reliability: float, preference: float
) -> None:
    """One model serves as both the world and the agent."""
    write_seeds(first_seed, count, seeds)
    store_models({"active sensing": action.sensing_model(reliability, preference)}, models)


def run(
    models: Path, seeds: Path, trials: Path, replicates: Path, exact: Path, length: int, precision: float
) -> None:
    """All strategies share each trial's uniforms."""
    (model,), numbers = load_models(models).values(), read_seeds(seeds)
    uniforms = action.draw_uniforms(numbers, length)
    played = {name: action.play(model, p, uniforms) for name, p in action.policies(model, precision).items()}
    forecasts, scores = action.context_forecasts(model), action.event_scores(model)
    parts = (
        long_table(
            {"strategy": [name], "seed": numbers, "trial": range(length)},
            action=events.action,
            context=action.CONTEXT[events.state],
            outcome=events.outcome,
            probability=forecasts[events.action, events.outcome, 1],
            preference=scores["preference"][events],
            efe=scores["efe"][events],
        )
        for name, events in played.items()
    )
    write_parts(parts, trials)
    means = {name: {m: x[events].mean(axis=1) for m, x in scores.items()} for name, events in played.items()}
    write_table(replicate_table(means, numbers), replicates)
    expected = action.expected_scores(model, model, precision)
    values = [list(metrics.values()) for metrics in expected.values()]
    write_table(long_table({"strategy": expected, "metric": scores}, value=values), exact)


def surface(
    models: Path, cells: Path, reliabilities: list[float], preferences: list[float], precision: float
) -> None:
    """Each action's expected free energy and the probability of inspecting, from each cell's GNN file."""
    grid = {
        f"reliability {r}, preference {c}": (r, c)
        for r, c in product(sorted(reliabilities), sorted(preferences))
    }
    digests = store_models({name: action.sensing_model(*cell) for name, cell in grid.items()}, models)
    rows = [
        (*grid[name], *action.action_costs(m), action.policies(m, precision)["sampled_efe"][1], digests[name])
        for name, m in load_models(models).items()
    ]
    columns = ["reliability", "preference", "efe_blind", "efe_inspect", "inspect_probability", "model"]
    write_table(pd.DataFrame(rows, columns=columns), cells)
