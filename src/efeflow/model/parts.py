"""Splitting a model into parts that share no factor, and so can be inferred and planned apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from efeflow.model.categorical import Model
from efeflow.model.validation import Array


@dataclass(frozen=True, eq=False)
class Part:
    """Some factors and modalities of a model, as a model; ``actions[a]`` is its share of joint action a."""

    model: Model
    factors: Sequence[int]
    modalities: Sequence[int]
    actions: Array


def whole(model: Model) -> Part:
    """The model as a single part."""
    return Part(model, range(len(model.num_states)), range(len(model.num_obs)), np.arange(model.n_actions))


def independent_parts(model: Model) -> list[Part]:
    """The connected components of the dependencies. Beliefs that are a product over them stay one."""
    groups: list[set[int]] = []
    for link in [*map(set, model.A_dependencies), *({f, *d} for f, d in enumerate(model.B_dependencies))]:
        groups = [g for g in groups if not g & link] + [link.union(*(g for g in groups if g & link))]
    seen = set().union(*model.A_dependencies)
    groups = sorted((g for g in groups if g & seen), key=min)
    if len(groups) < 2:
        return [whole(model)]
    # A model needs a modality and a factor, so the first part adopts those that have no partner.
    groups[0] = set(range(len(model.num_states))).difference(*groups[1:])
    homes = [next(k for k, g in enumerate(groups) if g.issuperset(d)) for d in model.A_dependencies]
    return [
        _part(model, sorted(g), [m for m, home in enumerate(homes) if home == k])
        for k, g in enumerate(groups)
    ]


def _part(model: Model, factors: list[int], modalities: list[int]) -> Part:
    part = Model(
        [model.likelihoods[m] for m in modalities],
        [model.transitions[f] for f in factors],
        [model.preferences[m] for m in modalities],
        [model.priors[f] for f in factors],
        A_dependencies=[[factors.index(f) for f in model.A_dependencies[m]] for m in modalities],
        B_dependencies=[[factors.index(g) for g in model.B_dependencies[f]] for f in factors],
    )
    controls = model.controls(np.arange(model.n_actions))[:, factors]
    return Part(part, factors, modalities, np.ravel_multi_index(tuple(controls.T), part.num_controls))
