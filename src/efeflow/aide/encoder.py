"""The sentence encoder (equation 2) and its contrastive fine-tuning (equation 3)."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from efeflow.aide.hardware import device, fast_dtype, mixed_precision
from efeflow.aide.pretrained import load_pretrained
from efeflow.aide.storage import read_config, write_config
from efeflow.aide.training import Run, batches_by_length, train
from efeflow.errors import InputError
from efeflow.settings.aide import Encoder

_BATCH = 32
_PAD_TO = 16


class SentenceEncoder(nn.Module):
    """The normalised mean of a transformer's token states."""

    def __init__(self, folder: Path, max_tokens: int) -> None:
        super().__init__()
        self.transformer, self.tokenizer = load_pretrained(folder, "AutoModel")
        self.max_tokens = max_tokens

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        """Token ids, cut to length."""
        return self.tokenizer(list(texts), truncation=True, max_length=self.max_tokens)["input_ids"]

    def forward(self, tokens: Sequence[list[int]]) -> Tensor:
        width = -(-max(map(len, tokens)) // _PAD_TO) * _PAD_TO
        ids = torch.tensor([row + [self.tokenizer.pad_token_id] * (width - len(row)) for row in tokens])
        mask = (torch.arange(width) < torch.tensor([len(row) for row in tokens])[:, None]).to(device())
        states = self.transformer(input_ids=ids.to(device()), attention_mask=mask.long()).last_hidden_state
        return normalize((states.float() * mask[..., None]).sum(1), dim=-1)

    @torch.no_grad()
    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Embeddings [texts, d]. Padding follows a text's own length, so no other text affects it."""
        self.to(device(), fast_dtype()).eval()
        distinct, inverse = np.unique(np.array(texts, dtype=object), return_inverse=True)
        tokens = self.tokens(distinct.tolist()) if len(distinct) else []
        widths = np.array([-(-len(row) // _PAD_TO) for row in tokens])
        embeddings = np.empty((len(tokens), self.transformer.config.hidden_size), np.float32)
        for width in np.unique(widths):
            rows = np.flatnonzero(widths == width)
            for batch in np.split(rows, range(_BATCH, len(rows), _BATCH)):
                embeddings[batch] = self([tokens[i] for i in batch]).cpu().numpy()
        return embeddings[inverse]

    def save(self, folder: Path) -> None:
        """Write a folder that transformers can read too."""
        write_config({"max_tokens": self.max_tokens}, folder)
        self.transformer.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    @classmethod
    def load(cls, folder: Path) -> "SentenceEncoder":
        """Read what `save` wrote."""
        return cls(folder, **(read_config(folder) or {}))


def contrastive_loss(anchors: Tensor, positives: Tensor, temperature: float) -> Tensor:
    """-ln softmax_k(cos(e_i, e_k) / temperature) at the anchor's own positive; the others are negatives."""
    return cross_entropy(
        anchors @ positives.T / temperature, torch.arange(len(anchors), device=anchors.device)
    )


def fine_tune(
    pretrained: Path,
    pairs: Sequence[tuple[str, str]],
    rows: tuple[np.ndarray, np.ndarray],
    settings: Encoder,
    run: Run,
) -> SentenceEncoder:
    """Tune the top layers on positive pairs. A text paired with itself differs only by dropout."""

    def build() -> SentenceEncoder:
        encoder = SentenceEncoder(pretrained, settings.max_tokens).requires_grad_(False)
        depth = encoder.transformer.config.num_hidden_layers
        layers = [m for m in encoder.modules() if isinstance(m, nn.ModuleList) and len(m) == depth]
        if not layers:
            raise InputError(f"aide.encoder.pretrained: {settings.pretrained} is not a BERT-like model")
        top = layers[0][-settings.tuned_layers :].requires_grad_(True)
        for module in set(encoder.modules()) - set(top.modules()):
            if isinstance(module, nn.Dropout):
                module.p = 0.0  # on a CPU the masks cost as much as the frozen layers do
        return encoder

    def loss(encoder: SentenceEncoder, batch: np.ndarray) -> Tensor:
        with mixed_precision():
            embeddings = encoder(encoder.tokens([pairs[i][side] for side in (0, 1) for i in batch]))
        anchors, positives = embeddings.chunk(2)
        return contrastive_loss(anchors, positives, settings.temperature)

    lengths = np.array([len(text) for text, _ in pairs])
    return train(build, loss, rows, settings, run, batches_by_length(lengths))
