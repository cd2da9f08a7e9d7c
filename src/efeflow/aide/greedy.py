"""Greedy decoding of many drafts from few sources, with a T5 decoder's weights.

transformers' `generate` projects and caches a source once for each draft, which is most of the work
when drafts are short. Here the drafts of a source share its keys and values, and leave when they end.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers.models.t5.modeling_t5 import T5Attention, T5Stack

START, END = 0, 1


class Memory(NamedTuple):
    """Draft i attends to [states[source[i]], prefix[i]] + shift[i]. `source` is sorted."""

    states: Tensor  # [sources, tokens, d]
    mask: Tensor  # [sources, tokens]
    source: Tensor  # [drafts]
    prefix: Tensor  # [drafts, vectors, d]
    shift: Tensor  # [drafts, 1, d]


class _CrossAttention:
    """One layer's attention, with the drafts of a source seated as its queries.

    A shift of all keys cancels in the softmax, and a shift of all values comes through unchanged. Sums are
    in float64, so that their order, which follows the number of seats, cannot change a word.
    """

    def __init__(self, attention: T5Attention, memory: Memory) -> None:
        states, mask, self.source, prefix, shift = memory
        self.attention = attention
        first = torch.searchsorted(self.source, self.source)
        self.seat = torch.arange(len(first), device=mask.device) - first
        self.keys, self.values = (
            _heads(attention, p(states)).double().contiguous() for p in (attention.k, attention.v)
        )
        self.own_keys, self.own_values = (_heads(attention, p(prefix)) for p in (attention.k, attention.v))
        self.bias = mask.double().log()[:, None]
        self.shifted = attention.v(shift)[:, 0]

    def __call__(self, x: Tensor, drafts: Tensor) -> Tensor:
        source, seat = self.source[drafts], self.seat[drafts]

        def times_source(rows: Tensor, matrices: Tensor) -> Tensor:
            """Each draft's rows [drafts, heads, m] times its source's matrices [sources, heads, m, n]."""
            seated = rows.new_zeros(*matrices.shape[:2], int(seat.max()) + 1, rows.shape[-1])
            seated[source, :, seat] = rows
            return (seated @ matrices)[source, :, seat]

        query = self.attention.q(x).unflatten(-1, (self.attention.n_heads, -1)).double()
        shared = times_source(query, self.keys.mT) + self.bias[source]
        own = (self.own_keys[drafts] * query[:, :, None]).sum(-1)
        shared, own = torch.cat([shared, own], dim=-1).softmax(-1).tensor_split([shared.shape[-1]], dim=-1)
        mixed = times_source(shared, self.values) + (own[..., None] * self.own_values[drafts]).sum(2)
        return self.attention.o(mixed.flatten(1).to(x) + self.shifted[drafts])


@torch.no_grad()
def decode_greedily(decoder: T5Stack, head: nn.Linear, memory: Memory, shortest: int, longest: int) -> Tensor:
    """Tokens [drafts, longest], padded with END, with no trigram repeated."""
    layers: list[Any] = [block.layer for block in decoder.block]
    crossings = [_CrossAttention(layer[1].EncDecAttention, memory) for layer in layers]
    position_bias = layers[0][0].SelfAttention.compute_bias(longest, longest)
    past: list[list[Tensor]] = [[] for _ in layers]
    written = memory.source.new_full((len(memory.source), longest + 1), END)
    written[:, 0] = START
    going = torch.arange(len(written), device=written.device)
    for step in range(longest):
        x = decoder.embed_tokens(written[going, step])
        for (own, cross, feed_forward), crossing, cache in zip(layers, crossings, past, strict=True):
            attention, y = own.SelfAttention, own.layer_norm(x)[:, None]
            query, *new = (_heads(attention, p(y)) for p in (attention.q, attention.k, attention.v))
            cache[:] = [torch.cat(pair, dim=2) for pair in zip(cache, new, strict=True)] if cache else new
            x = x + attention.o(
                _attend(query, cache[0], cache[1], position_bias[:, :, step, None, : step + 1]).flatten(1)
            )
            x = feed_forward(x + crossing(cross.layer_norm(x), going))
        logits = head(decoder.final_layer_norm(x)).float()
        logits[:, : END + (step < shortest)] = -torch.inf
        so_far = written[going, : step + 1]
        repeats = (so_far[:, :-2] == so_far[:, -2:-1]) & (so_far[:, 1:-1] == so_far[:, -1:])
        draft, place = repeats.nonzero().T
        logits[draft, so_far[draft, place + 2]] = -torch.inf
        written[going, step + 1] = chosen = logits.argmax(-1)
        if not (unfinished := chosen != END).all():
            going, past = going[unfinished], [[x[unfinished] for x in cache] for cache in past]
            if not len(going):
                break
    return written[:, 1:]


def _heads(attention: T5Attention, x: Tensor) -> Tensor:
    """[n, tokens, heads * size] as [n, heads, tokens, size]."""
    return x.unflatten(-1, (attention.n_heads, -1)).transpose(1, 2)


def _attend(query: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    """[n, queries, heads, size]. T5 does not scale its scores."""
    return nn.functional.scaled_dot_product_attention(query, keys, values, bias, scale=1.0).transpose(1, 2)
