"""The pretrained decoder (equation 16): a T5 that reads the recent history and, if given, a latent.

Its encoder is frozen, so each source is encoded once, and its output vocabulary is cut down to the
training tokens. Without latents it is the baseline TRANS-SEQ.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers import T5Config
from transformers.models.t5.modeling_t5 import T5Stack

from efeflow.aide.corpus import positions
from efeflow.aide.greedy import END, START, Memory, decode_greedily
from efeflow.aide.hardware import device, fast_dtype, mixed_precision
from efeflow.aide.part import Part
from efeflow.aide.pretrained import load_pretrained
from efeflow.aide.training import Run, batches_by_length, train
from efeflow.errors import InputError
from efeflow.settings.aide import Decoder

# In our own vocabulary the slots follow START and END. Each begins as a word that could stand in its place.
SLOTS = {"<score>": "50", "<previous>": "40", "<change>": "5", "<name>": "it"}
_SLOT = re.compile(f"({'|'.join(SLOTS)})")
_FIRST_WORD = 2 + len(SLOTS)
_PREFIX = 4
_LATENT_NOISE = 0.4
_RECENT = 5


def source_texts(records: pd.DataFrame, rows: np.ndarray) -> list[str]:
    """The last move, the last five scores and the last records, newest first."""
    texts, scores, position = records["text"].tolist(), records["score"].to_numpy(), positions(records)
    sources = []
    for row in rows:
        recent = range(row, row - min(position[row] + 1, _RECENT), -1)
        known = [scores[i] for i in recent if not np.isnan(scores[i])]
        move = ("lower", "same", "higher")[int(np.sign(known[0] - known[1])) + 1] if known[1:] else "first"
        head = f"{move}: {', '.join(f'{x:g}' for x in known)}. " if known else ""
        sources.append(head + " Earlier: ".join(texts[i][:4000] for i in recent))
    return sources


class TextDecoder(Part):
    """`vocabulary` lists the pretrained ids that can be written; `lengths` bounds a text, in tokens."""

    def __init__(
        self,
        t5: dict[str, Any],
        tokenizer: str,
        vocabulary: list[int],
        latent_size: int,
        source_tokens: int,
        lengths: tuple[int, int],
    ) -> None:
        super().__init__(
            t5=t5,
            tokenizer=tokenizer,
            vocabulary=vocabulary,
            latent_size=latent_size,
            source_tokens=source_tokens,
            lengths=lengths,
        )
        size, width = _FIRST_WORD + len(vocabulary), t5["d_model"]
        self.encoder = _stack(t5, is_decoder=False).requires_grad_(False)
        self.decoder = _stack(t5, is_decoder=True, vocab_size=size, num_layers=t5["num_decoder_layers"])
        self.head = nn.Linear(width, size, bias=False)
        self.latent = nn.Linear(latent_size, (1 + _PREFIX) * width) if latent_size else None

    @cached_property
    def tokenizer(self) -> Tokenizer:
        """The pretrained tokenizer."""
        return Tokenizer.from_str(self.config["tokenizer"])

    @torch.no_grad()
    def read(self, sources: Sequence[str]) -> tuple[Tensor, Tensor]:
        """Encoder states [sources, tokens, d] and their mask, always padded to the same length."""
        width, end = self.config["source_tokens"], self.config["t5"]["eos_token_id"]
        ids = torch.zeros(len(sources), width, dtype=torch.long)
        mask = torch.zeros_like(ids)
        for i, encoding in enumerate(self.tokenizer.encode_batch(list(sources), add_special_tokens=False)):
            tokens = [*encoding.ids[: width - 1], end]
            ids[i, : len(tokens)], mask[i, : len(tokens)] = torch.tensor(tokens), 1
        self.encoder.to(device(), fast_dtype())
        ids, mask = ids.to(device()), mask.to(device())
        states = torch.empty(*ids.shape, self.head.in_features, dtype=fast_dtype(), device=device())
        for part, keep, out in zip(ids.split(16), mask.split(16), states.split(16), strict=True):
            out.copy_(self.encoder(input_ids=part, attention_mask=keep).last_hidden_state)
        return states, mask

    def conditioning(self, latents: Tensor | np.ndarray | None, count: int) -> tuple[Tensor, Tensor]:
        """Prefix vectors [count, prefix, d] to join the encoder's states, and a shift [count, 1, d]."""
        if self.latent is None or latents is None:
            vectors = self.head.weight.new_zeros(count, 1, self.head.in_features)
        else:
            given = torch.as_tensor(latents).to(self.latent.weight)
            vectors = self.latent(given).unflatten(1, (1 + _PREFIX, -1))
        return vectors[:, 1:], vectors[:, :1]

    def forward(self, tokens: Tensor, states: Tensor, mask: Tensor, latents: Tensor | None) -> Tensor:
        """Hidden states [texts, tokens, d] under teacher forcing."""
        prefix, shift = self.conditioning(latents, len(tokens))
        return self.decoder(
            input_ids=tokens,
            encoder_hidden_states=torch.cat([states, prefix], dim=1) + shift,
            encoder_attention_mask=torch.cat([mask, mask.new_ones(prefix.shape[:2])], dim=1),
        ).last_hidden_state

    @torch.no_grad()
    def write(
        self, sources: Sequence[str], source: np.ndarray, latents: np.ndarray | None = None
    ) -> list[str]:
        """A text for each entry of `source`, a sorted index into `sources`, and its latent."""
        self.to(device(), fast_dtype()).eval()
        index = torch.tensor(source, device=device())
        memory = Memory(*self.read(sources), index, *self.conditioning(latents, len(source)))
        tokens = decode_greedily(self.decoder, self.head, memory, *self.config["lengths"])
        return [self._text(row) for row in tokens.tolist()]

    def _text(self, tokens: list[int]) -> str:
        pieces: list[str] = []
        run: list[int] = []
        for token in [*tokens, END]:
            if token >= _FIRST_WORD:
                run.append(self.config["vocabulary"][token - _FIRST_WORD])
                continue
            pieces.append(self.tokenizer.decode(run))
            if token == END:
                break
            pieces.append(list(SLOTS)[token - 2])
            run = []
        return re.sub(r" (?=[.,;:%)](?!\d)|'s\b)|(?<=[($]) ", "", " ".join(" ".join(pieces).split()))


def _stack(t5: dict[str, Any], **changes: Any) -> T5Stack:
    activation = {"gelu_new": "gelu_pytorch_tanh"}.get(t5["dense_act_fn"], t5["dense_act_fn"])  # one kernel
    config = T5Config(**{key: value for key, value in t5.items() if key != "dense_act_fn"})
    for key, value in {
        "dense_act_fn": activation,
        "use_cache": False,
        "dropout_rate": 0.1,
        **changes,
    }.items():
        setattr(config, key, value)
    config._attn_implementation = "eager"
    return T5Stack(config)


_T5_KEYS = (
    *("vocab_size", "d_model", "d_kv", "d_ff", "num_layers", "num_decoder_layers", "num_heads"),
    *("relative_attention_num_buckets", "relative_attention_max_distance", "layer_norm_epsilon"),
    *("feed_forward_proj", "dense_act_fn", "eos_token_id"),
)


def _pieces(tokenizer: Tokenizer, text: str) -> list[int | str]:
    """Pretrained token ids, with the slots left as they are."""
    pieces: list[int | str] = []
    for part in filter(None, map(str.strip, _SLOT.split(text))):
        pieces += [part] if part in SLOTS else tokenizer.encode(part, add_special_tokens=False).ids
    return pieces


def _from_t5(t5: Any, tokenizer: Tokenizer, vocabulary: list[int], **config: Any) -> TextDecoder:
    """A copy of the pretrained weights, with embeddings and head cut down to the vocabulary and untied."""
    sizes = {key: getattr(t5.config, key) for key in _T5_KEYS}
    with torch.device("meta"):
        model = TextDecoder(sizes, tokenizer.to_str(), vocabulary, **config)
    like = [tokenizer.encode(word, add_special_tokens=False).ids[-1] for word in SLOTS.values()]
    ids = [t5.config.pad_token_id, t5.config.eos_token_id, *like, *vocabulary]
    scaled = getattr(t5.config, "scale_decoder_outputs", t5.config.tie_word_embeddings)
    state = {f"encoder.{key}": x for key, x in t5.encoder.state_dict().items()}
    state |= {f"decoder.{key}": x.clone() for key, x in t5.decoder.state_dict().items()}
    state["decoder.embed_tokens.weight"] = t5.shared.weight.detach()[ids]
    state["head.weight"] = t5.lm_head.weight.detach()[ids] * (t5.config.d_model**-0.5 if scaled else 1)
    if model.latent is not None:
        state["latent.weight"] = 0.01 * torch.randn(model.latent.weight.shape)
        state["latent.bias"] = torch.zeros(model.latent.bias.shape)
    model.load_state_dict(state, assign=True)
    return model


def train_decoder(
    pretrained: Path,
    sources: Sequence[str],
    targets: Sequence[str],
    latents: np.ndarray | None,
    rows: tuple[np.ndarray, np.ndarray],
    settings: Decoder,
    run: Run,
) -> TextDecoder:
    """Maximum likelihood of the targets. Latents get noise, as sampled ones will not be exact."""
    t5, wrapped = load_pretrained(pretrained, "AutoModelForSeq2SeqLM")
    if t5.config.model_type != "t5":
        raise InputError(f"aide.decoder.pretrained: {settings.pretrained} is not a T5 model")
    tokenizer = wrapped.backend_tokenizer
    pieces = [_pieces(tokenizer, text)[: settings.target_tokens] for text in targets]
    seen = {piece for row in pieces for piece in row if isinstance(piece, int)}
    vocabulary = sorted(seen - set(wrapped.all_special_ids))
    index = {piece: i for i, piece in enumerate([*SLOTS, *vocabulary], start=2)}
    labels = [torch.tensor([START, *(index[p] for p in row if p in index), END]) for row in pieces]
    lengths = np.array([len(row) for row in pieces])
    # Greedy decoding stops too soon for a whole report. Drafts may be short, as several are combined.
    shortest = int(np.quantile(lengths[rows[0]], 0.4)) if latents is None else 1
    bounds = shortest, int(np.quantile(lengths[rows[0]], 0.9)) + 8

    def build() -> TextDecoder:
        size = 0 if latents is None else latents.shape[1]
        sizes = {"latent_size": size, "source_tokens": settings.source_tokens, "lengths": bounds}
        model = _from_t5(t5, tokenizer, vocabulary, **sizes)
        model.encoder.to(fast_dtype())
        return model

    states, mask = build().eval().read(sources)

    def loss(model: TextDecoder, batch: np.ndarray) -> Tensor:
        tokens = pad_sequence([labels[i] for i in batch], batch_first=True, padding_value=START).to(device())
        given = None if latents is None else torch.as_tensor(latents[batch], device=device())
        if given is not None and model.training:
            given = given + _LATENT_NOISE * torch.randn_like(given)
        with mixed_precision():
            hidden = model(tokens[:, :-1], states[batch], mask[batch], given)
            real = tokens[:, 1:] != START
            logits = model.head(hidden[real])
        return cross_entropy(logits.float(), tokens[:, 1:][real])

    return train(build, loss, rows, settings, run, batches_by_length(lengths)).to(fast_dtype())
