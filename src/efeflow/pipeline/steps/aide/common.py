"""What the training steps share."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from efeflow.aide.hardware import use_threads
from efeflow.aide.training import Run
from efeflow.pipeline.fingerprint import fingerprint, sha256
from efeflow.pipeline.provenance import files_in
from efeflow.settings.aide import Job


@contextmanager
def resumable(step: str, job: Job, **given: Any) -> Iterator[Run]:
    """A run whose checkpoints outlive a kill, but not a change of input, settings or code."""
    use_threads(job.threads)
    content = {
        name: [sha256(file) for file in files_in(value)] if isinstance(value, Path) else value
        for name, value in given.items()
    }
    folder = Path(job.checkpoints, fingerprint(step, {**content, "job": job})[:16])
    for stale in set(folder.parent.glob("*")) - {folder}:
        shutil.rmtree(stale)
    yield Run(job.seed, folder)
    shutil.rmtree(folder.parent, ignore_errors=True)


def training_rows(split: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the training and of the validation rows."""
    return np.flatnonzero(split == "train"), np.flatnonzero(split == "val")


def as_matrix(column: pd.Series) -> np.ndarray:
    """A column of equally long vectors, as [rows, size]."""
    return np.stack(column.tolist())
