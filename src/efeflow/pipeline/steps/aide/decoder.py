"""Fine-tune the pretrained decoder: on grounded references with latents, and on raw ones for TRANS-SEQ."""

from pathlib import Path

from efeflow.aide.decoder import source_texts, train_decoder
from efeflow.aide.storage import write_config
from efeflow.aide.style import with_stance
from efeflow.pipeline.steps.aide.common import as_matrix, resumable, training_rows
from efeflow.pipeline.tables import read_table
from efeflow.settings.aide import Decoder, Job


def train(corpus: Path, targets: Path, pretrained: Path, model: Path, settings: Decoder, job: Job) -> None:
    """Without references there is nothing to train, and the folder says so."""
    table = read_table(targets)
    if table.empty:
        return write_config(None, model)
    sources = source_texts(read_table(corpus), table["row"].to_numpy())
    latents = with_stance(as_matrix(table["content"]), table["direction"].to_numpy())
    given = {"corpus": corpus, "targets": targets, "pretrained": pretrained, "settings": settings}
    with resumable("aide.decoder:train", job, **given) as run:
        rows, texts = training_rows(table["split"]), table["target"].tolist()
        return train_decoder(pretrained, sources, texts, latents, rows, settings, run).save(model)
