"""Run every cell of an experiment on one block of seeds."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from efeflow.errors import InputError
from efeflow.pipeline.model_store import load_model
from efeflow.pipeline.tables import read_table, write_parts, write_table
from efeflow.settings.agent import AgentSettings
from efeflow.settings.base import UserCode
from efeflow.simulation.loop import trajectory_bytes
from efeflow.studies.experiments.runs import Protocol, run_cell

_CHUNK_BYTES = 2**26
_RECIPE = ["settings", "agent_model", "world_model", "base_model"]


def run(
    models: Path,
    design: Path,
    trials: Path,
    replicates: Path,
    alarms: Path,
    beliefs: Path,
    block: str,
    world: UserCode | None,
    steps: int,
    episodes: int,
    alpha: float,
    threads: int,
) -> None:
    """Trials are written as they come. Cells with one recipe, such as chance at any precision, run once."""
    first, last = map(int, block.split("-"))
    cells = read_table(design)
    labels = cells.drop(columns=_RECIPE)
    # One digest gives one object, by which run_cell sees that a world is the agent's own model.
    load = cache(partial(load_model, models))
    user_world = world.load() if world else None
    small: dict[Path, list[pd.DataFrame]] = {replicates: [], alarms: [], beliefs: []}

    def labelled(table: pd.DataFrame, row: Any) -> pd.DataFrame:
        return table.assign(**labels.loc[[row]].to_dict("records")[0])[[*labels, *table]]

    def all_trials() -> Iterator[pd.DataFrame]:
        recipes = tqdm(cells.groupby(_RECIPE, sort=False), desc=f"seeds {block}", unit="cell", disable=None)
        for (settings, agent, place, base), same in recipes:
            protocol = Protocol(load(base), steps, episodes, alpha, threads)
            chunk = max(1, _CHUNK_BYTES // trajectory_bytes(load(agent), 1, steps, episodes))
            for start in range(first, last + 1, chunk):
                seeds = range(start, min(start + chunk, last + 1))
                try:
                    tables = run_cell(
                        load(agent),
                        AgentSettings.model_validate_json(settings),
                        user_world or load(place),
                        seeds,
                        protocol,
                    )
                except InputError as error:
                    raise InputError(f"agent {same['strategy'].iloc[0]}: {error}") from None
                for row in same.index:
                    small[replicates].append(labelled(tables.replicates, row).assign(cell=row))
                    small[alarms].append(labelled(tables.alarms, row).assign(cell=row))
                    if start == first and row < cells["strategy"].nunique():  # the first condition
                        small[beliefs].append(labelled(tables.beliefs, row).assign(cell=row))
                    yield labelled(tables.trials, row)

    write_parts(all_trials(), trials)
    for path, parts in small.items():
        write_table(pd.concat(parts).sort_values("cell", kind="stable").drop(columns="cell"), path)
