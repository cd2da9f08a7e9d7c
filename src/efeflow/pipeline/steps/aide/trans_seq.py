"""The baseline TRANS-SEQ: the same pretrained decoder, tuned end to end on the references as they are."""

from pathlib import Path

import numpy as np
import pandas as pd

from efeflow.aide.corpus import MIN_REFERENCES, rows_of
from efeflow.aide.decoder import source_texts, train_decoder
from efeflow.pipeline.steps.aide.common import resumable, training_rows
from efeflow.pipeline.tables import read_table, write_table
from efeflow.settings.aide import Decoder, Job

_AT_ONCE = 96


def run(corpus: Path, pretrained: Path, reports: Path, settings: Decoder, job: Job) -> None:
    """Write its report for each test record; none if there are too few references."""
    records = read_table(corpus)
    known = records[(records["split"] != "test") & (records["reference"] != "")]
    rows = training_rows(known["split"])
    written: list[str] = []
    if len(rows[0]) >= MIN_REFERENCES:
        with resumable(
            "aide.trans_seq:run", job, corpus=corpus, pretrained=pretrained, settings=settings
        ) as fit:
            sources, targets = source_texts(records, known.index.to_numpy()), known["reference"].tolist()
            model = train_decoder(pretrained, sources, targets, None, rows, settings, fit)
            sources = source_texts(records, rows_of(records, "test"))
            for batch in (sources[i : i + _AT_ONCE] for i in range(0, len(sources), _AT_ONCE)):
                written += model.write(batch, np.arange(len(batch)))
    write_table(pd.DataFrame({"report": pd.Series(written, dtype=str)}), reports)
