"""Train the latent diffusion model."""

from pathlib import Path

from efeflow.aide.diffusion import train_planner
from efeflow.aide.storage import write_config
from efeflow.pipeline.steps.aide.common import as_matrix, resumable, training_rows
from efeflow.pipeline.tables import read_table
from efeflow.settings.aide import Diffusion, Job


def train(targets: Path, conditions: Path, model: Path, settings: Diffusion, job: Job) -> None:
    """Without references there is nothing to train, and the folder says so."""
    table = read_table(targets)
    if table.empty:
        return write_config(None, model)
    table = table.merge(read_table(conditions), on="row")
    condition, content = (as_matrix(table[name]) for name in ("condition", "content"))
    direction, rows = table["direction"].to_numpy(), training_rows(table["split"])
    with resumable(
        "aide.diffusion:train", job, targets=targets, conditions=conditions, settings=settings
    ) as run:
        return train_planner(condition, direction, content, rows, settings, run).save(model)
