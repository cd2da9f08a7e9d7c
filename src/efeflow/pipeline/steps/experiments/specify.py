"""Write an experiment's models and its grid of cells, refusing at once whatever could not run."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from efeflow.errors import InputError
from efeflow.inference.sizes import plan_size
from efeflow.model.categorical import Model
from efeflow.model.files import read_model
from efeflow.pipeline.model_store import store_model
from efeflow.pipeline.tables import write_table
from efeflow.settings.base import InputFile
from efeflow.settings.experiments import ExperimentAgent
from efeflow.simulation.worlds import check_world
from efeflow.studies.experiments.design import default_agents, fitting_metrics, lay_out


def run(
    models: Path,
    design: Path,
    model: InputFile,
    world: InputFile | None,
    agents: dict[str, ExperimentAgent],
    sweep: dict[str, list[Any]],
    world_noise: tuple[float, float],
) -> None:
    """``world`` is None for a user's class. Agents' and worlds' noise is written into the stored models."""
    files = {model, world, *(agent.model for agent in agents.values())}
    read = {file: read_model(file.path) for file in files if file}
    agents = agents or default_agents(read[model])
    stored: dict[tuple[InputFile, float, float], tuple[Model, str]] = {}

    def noisy(file: InputFile, observation: float = 0, transition: float = 0) -> tuple[Model, str]:
        if (key := (file, observation, transition)) not in stored:
            variant = read[file].with_noise(observation, transition)
            stored[key] = variant, store_model(variant, models)
        return stored[key]

    rows = []
    for strategy, condition, settings, noise in lay_out(agents, sweep, world_noise):
        own = agents[strategy].model or model
        believed, digest = noisy(own, settings.observation_noise, settings.transition_noise)
        rest = settings.model_copy(update={"observation_noise": 0.0, "transition_noise": 0.0})
        try:
            check_world(believed, read[world or model])
            check_world(believed, read[model])
            plan_size(believed, rest)
        except InputError as error:
            raise InputError(f"agent {strategy} with the model {own.name}: {error}") from None
        rows.append(
            {
                "strategy": strategy,
                **condition,
                "settings": rest.model_dump_json(exclude_defaults=True),
                "agent_model": digest,
                "world_model": noisy(world, *noise)[1] if world else "",
                "base_model": noisy(model)[1],
                "metrics": " ".join(fitting_metrics(read[model])),
            }
        )
    write_table(pa.Table.from_pylist(rows), design)
