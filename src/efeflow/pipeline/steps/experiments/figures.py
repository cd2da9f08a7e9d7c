"""Draw an experiment's figures. All but the sweep show the first condition of the grid."""

from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from efeflow.figures import experiments, experiments_steps
from efeflow.figures.style import save_figures
from efeflow.figures.tensors import draw_tensors
from efeflow.model.files import inspect_model
from efeflow.pipeline.tables import read_table
from efeflow.settings.base import InputFile

_MOST_SEEDS = 1000  # behind a curve; more would cost memory and change nothing that can be seen


def run(
    trials: Path,
    summary: Path,
    alarms: Path,
    beliefs: Path,
    figures: list[Path],
    model: InputFile,
    swept: list[str],
    alpha: float,
) -> None:
    """The model, the agents side by side, and their beliefs, terms, learning and alarms over time."""
    reading, means, posteriors = inspect_model(model.path), read_table(summary), read_table(beliefs)
    condition = posteriors[swept].head(1).to_dict("list")
    filters = [(key, "in", values) for key, values in condition.items()]

    def shown(table: pd.DataFrame) -> pd.DataFrame:
        return table.merge(pd.DataFrame(condition)) if swept else table

    columns = ["strategy", "seed", "episode", "step", *experiments_steps.TERMS, *experiments_steps.CURVES]
    first = posteriors["seed"][0]
    many, one = [*filters, ("seed", "<", first + _MOST_SEEDS)], [*filters, ("seed", "==", first)]
    steps = pq.read_table(trials, columns=columns, filters=many, read_dictionary=["strategy"]).to_pandas()
    first_run = pq.read_table(trials, filters=one).to_pandas()
    agents = list(means["strategy"].unique())
    length = int((steps["episode"].max() + 1) * (steps["step"].max() + 1))
    drawn = {
        "comparison": experiments.draw_comparison(shown(means)),
        "beliefs": experiments_steps.draw_beliefs(posteriors, first_run, reading.factors),
        "efe_terms": experiments_steps.draw_terms(steps, agents),
        "learning": experiments_steps.draw_learning(steps, agents),
        "criticism": experiments.draw_alarms(shown(read_table(alarms)), length, alpha),
    }
    for figure in drawn.values() if swept else ():
        experiments.name_condition(figure, {key: values[0] for key, values in condition.items()})
    save_figures(
        drawn | {"tensors": draw_tensors(reading.model, reading.modalities, reading.factors)}, figures
    )


def sweep(summary: Path, figures: list[Path], swept: list[str], metric: str | None) -> None:
    """The agents over the grid of conditions."""
    save_figures({"sweep": experiments.draw_sweep(read_table(summary), swept, metric)}, figures)
