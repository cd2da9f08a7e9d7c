"""Algorithm 1: augment the records, tune the encoder, and embed every record."""

import logging
from pathlib import Path

import pandas as pd

from efeflow.aide import augmentation
from efeflow.aide.encoder import SentenceEncoder, fine_tune
from efeflow.pipeline.steps.aide.common import resumable, training_rows
from efeflow.pipeline.tables import read_table, write_table
from efeflow.settings.aide import Augmentation, Encoder, Job

log = logging.getLogger(__name__)


def augment(
    corpus: Path, pretrained: Path, rewrites: Path, settings: Augmentation, max_tokens: int, job: Job
) -> None:
    """Write the VAE's rewrites, with the verdict of the semantic check."""
    records = read_table(corpus)
    with resumable("aide.representation:augment", job, corpus=corpus, settings=settings) as run:
        embed = SentenceEncoder(pretrained, max_tokens).embed
        table = augmentation.augment(
            records["text"].tolist(), training_rows(records["split"]), embed, settings, run
        )
        log.info("%d of %d rewrites pass the semantic check", table["kept"].sum(), len(table))
        write_table(table, rewrites)


def encoder(
    corpus: Path,
    rewrites: Path,
    pretrained: Path,
    model: Path,
    embeddings: Path,
    augmented: bool,
    settings: Encoder,
    job: Job,
) -> None:
    """Tune on (record, rewrite) pairs. Without augmentation, the same records are paired with themselves."""
    records, table = read_table(corpus), read_table(rewrites)
    originals = records.iloc[table["row"]]
    positives = table["text"].where(table["kept"] & augmented, originals["text"].to_numpy())
    pairs = list(zip(originals["text"], positives, strict=True))
    given = {"pairs": pairs, "corpus": corpus, "pretrained": pretrained, "settings": settings}
    with resumable("aide.representation:encoder", job, **given) as run:
        tuned = fine_tune(pretrained, pairs, training_rows(originals["split"]), settings, run)
        write_table(pd.DataFrame({"embedding": list(tuned.embed(records["text"].tolist()))}), embeddings)
        tuned.save(model)
