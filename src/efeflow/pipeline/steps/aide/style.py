"""Ground the references, and build the space of their latents."""

from pathlib import Path

from efeflow.aide.encoder import SentenceEncoder
from efeflow.aide.hardware import use_threads
from efeflow.aide.targets import learn_style
from efeflow.pipeline.tables import read_table, write_table
from efeflow.settings.aide import Job


def learn(corpus: Path, pretrained: Path, model: Path, targets: Path, max_tokens: int, job: Job) -> None:
    """The untuned encoder embeds the references, so that every variant can share one decoder."""
    use_threads(job.threads)
    style, table = learn_style(read_table(corpus), SentenceEncoder(pretrained, max_tokens).embed, job.seed)
    style.save(model)
    write_table(table, targets)
