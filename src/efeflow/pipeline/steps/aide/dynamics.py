"""Algorithm 2: the state-space model and the preference model."""

from pathlib import Path

import numpy as np
import pandas as pd

from efeflow.aide.corpus import rows_of
from efeflow.aide.forecast import train_forecaster
from efeflow.pipeline.steps.aide.common import as_matrix, resumable
from efeflow.pipeline.tables import read_table, write_table
from efeflow.settings.aide import Dynamics, Job, Outlook, Policies, Preference


def train(
    corpus: Path,
    embeddings: Path,
    model: Path,
    conditions: Path,
    outlook: Outlook,
    recurrent: bool,
    settings: Dynamics,
    job: Job,
) -> None:
    """Write the model, and the pooled trajectories on which the diffusion model learns."""
    records = read_table(corpus)
    rows = rows_of(records, "train", "val")
    known, vectors = records.iloc[rows].reset_index(drop=True), as_matrix(read_table(embeddings)["embedding"])
    given = {"corpus": corpus, "embeddings": embeddings, "outlook": outlook, "settings": settings}
    with resumable("aide.dynamics:train", job, **given) as run:
        forecaster, observed = train_forecaster(known, vectors[rows], outlook, recurrent, settings, run)
        forecaster.save(model)
        forecast = forecaster.forecast(
            known, observed, np.arange(len(rows)), Policies(rollouts=50), Preference()
        )
        write_table(pd.DataFrame({"row": rows, "condition": list(forecast.condition)}), conditions)
