"""VAE augmentation (Algorithm 1, equation 1).

The VAE models a record's bag of words. A rewrite keeps the record's frame and draws some of its
content words anew from p(x | z), with z from q(z | x).
"""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor, nn

from efeflow.aide.evidence import FUNCTION_WORDS, is_number
from efeflow.aide.hardware import device
from efeflow.aide.training import Run, train
from efeflow.aide.wording import WORD, sentences, statements
from efeflow.settings.aide import Augmentation

_VOCABULARY = 3000
_HIDDEN, _LATENT = 64, 16


class WordVAE(nn.Module):
    """Two fully connected layers each way, a standard Gaussian prior, and a multinomial over words."""

    def __init__(self, frequencies: Tensor) -> None:
        super().__init__()
        size = len(frequencies)
        self.encoder = nn.Sequential(nn.Linear(size, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, 2 * _LATENT))
        self.decoder = nn.Sequential(nn.Linear(_LATENT, _HIDDEN), nn.ReLU(), last := nn.Linear(_HIDDEN, size))
        last.bias.data = frequencies.log()

    def forward(self, counts: Tensor) -> tuple[Tensor, Tensor]:
        """ln p(word | z) for one z ~ q(z | x), and KL(q(z | x) || p(z))."""
        mean, log_variance = self.encoder(counts.log1p()).chunk(2, dim=-1)
        z = mean + (log_variance / 2).exp() * torch.randn_like(mean)
        return self.decoder(z).log_softmax(-1), (mean**2 + log_variance.exp() - 1 - log_variance).sum(-1) / 2

    def evidence_bound(self, counts: Tensor) -> Tensor:
        """Equation 1, for each bag of words."""
        log_probabilities, divergence = self(counts)
        return (counts * log_probabilities).sum(-1) - divergence


def _content_words(text: str) -> list[str]:
    """Words that may be replaced: no names, numbers or function words."""
    return [w for w in WORD.findall(text) if w.islower() and w not in FUNCTION_WORDS and not is_number(w)]


def _directions(text: str) -> list[int]:
    return [said.direction for sentence in sentences(text) for said in statements(sentence)]


def augment(
    texts: Sequence[str],
    rows: tuple[np.ndarray, np.ndarray],
    embed: Callable[[Sequence[str]], np.ndarray],
    settings: Augmentation,
    run: Run,
) -> pd.DataFrame:
    """A table (row, text, similarity, kept) with one rewrite each for a sample of the rows.

    The semantic check keeps a rewrite that differs from its original, has a close embedding, and states
    the same directions clause by clause.
    """
    bags = [_content_words(text) for text in texts]
    used = Counter(word for row in rows[0] for word in bags[row]).most_common(_VOCABULARY) or [("", 1)]
    vocabulary = [word for word, _ in used]
    index = {word: i for i, word in enumerate(vocabulary)}
    columns = [[index[word] for word in bag if word in index] for bag in bags]
    starts = np.cumsum([0, *map(len, columns)])
    entries = np.ones(starts[-1], np.float32), [i for row in columns for i in row], starts
    counts = sparse.csr_array(entries, shape=(len(texts), len(index)))

    def dense(batch: np.ndarray) -> Tensor:
        return torch.tensor(counts[batch].toarray(), device=device())

    def build() -> WordVAE:
        return WordVAE(torch.tensor([float(count) for _, count in used]))

    vae = train(build, lambda model, batch: -model.evidence_bound(dense(batch)).mean(), rows, settings, run)
    rng = np.random.default_rng(run.seed)
    torch.manual_seed(run.seed)

    @torch.no_grad()
    def rewrite(row: int) -> str:
        draws = iter(
            vae(dense(np.array([row])))[0][0].exp().multinomial(len(columns[row]) + 1, True).tolist()
        )
        return WORD.sub(
            lambda word: (
                vocabulary[next(draws)] if word[0] in index and rng.random() < settings.replaced else word[0]
            ),
            texts[row],
        )

    # Validation records are rewritten too, so that the encoder can stop early on the same task.
    sizes = settings.texts, max(2, settings.texts // 8)
    chosen = np.concatenate([np.sort(rng.permutation(part)[:n]) for part, n in zip(rows, sizes, strict=True)])
    originals, rewrites = [texts[row] for row in chosen], [rewrite(row) for row in chosen]
    similarity = (embed(originals) * embed(rewrites)).sum(axis=1)
    agrees = [a != b and _directions(a) == _directions(b) for a, b in zip(originals, rewrites, strict=True)]
    kept = (similarity >= settings.min_similarity) & agrees
    return pd.DataFrame({"row": chosen, "text": rewrites, "similarity": similarity, "kept": kept})
