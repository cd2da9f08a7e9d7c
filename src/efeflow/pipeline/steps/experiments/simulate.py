"""Run every cell of an experiment on one block of seeds."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from efeflow.errors import InputError
from efeflow.pipeline.model_store import load_model
from efeflow.pipeline.tables import read_table, write_parts, write_table
from efeflow.settings.agent import AgentSettings
from efeflow.settings.base import UserCode
from efeflow.studies.experiments.runs import Protocol, run_cell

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
    seeds, cells = range(first, last + 1), read_table(design)
    labels, agents = cells.drop(columns=[*_RECIPE, "metrics"]).to_dict("records"), cells["strategy"].nunique()
    # One digest gives one object, by which run_cell sees that a world is the agent's own model.
    load = cache(partial(load_model, models))
    user_world = world.load() if world else None
    small: dict[Path, list[tuple[int, pd.DataFrame]]] = {replicates: [], alarms: [], beliefs: []}

    def labelled(table: pd.DataFrame, row: int) -> pd.DataFrame:
        return table.assign(**labels[row])[[*labels[row], *table]]

    def all_trials() -> Iterator[pd.DataFrame]:
        recipes = tqdm(cells.groupby(_RECIPE, sort=False), desc=f"seeds {block}", unit="cell", disable=None)
        for (settings, agent, place, base), same in recipes:
            protocol = Protocol(load(base), steps, episodes, alpha, threads)
            agent_settings = AgentSettings.model_validate_json(settings)
            chunks = run_cell(load(agent), agent_settings, user_world or load(place), seeds, protocol)
            try:
                for number, tables in enumerate(chunks):
                    for row in same.index:
                        small[replicates].append((row, labelled(tables.replicates, row)))
                        small[alarms].append((row, labelled(tables.alarms, row)))
                        if number == 0 and row < agents:  # the first seed of the first condition
                            small[beliefs].append((row, labelled(tables.beliefs, row)))
                        yield labelled(tables.trials, row)
            except InputError as error:
                raise InputError(f"agent {same['strategy'].iloc[0]}: {error}") from None

    write_parts(all_trials(), trials)
    for path, parts in small.items():
        write_table(pd.concat(table for _, table in sorted(parts, key=lambda part: part[0])), path)
