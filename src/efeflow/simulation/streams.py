"""A seed's random numbers. The world's do not depend on the agent, so all agents meet the same luck."""

from collections.abc import Sequence

import numpy as np

from efeflow.model.validation import Array

#: The distance of ``PCG64.jumped``, which itself takes longer than seeding does.
_JUMP = 0x9E3779B97F4A7C15F39CC0605CEDC835


def agent_stream(seed: int | None) -> np.random.Generator:
    """One uniform from this stream decides each action."""
    return np.random.Generator(np.random.PCG64(seed))


def streams(seeds: Sequence[int], decisions: int) -> tuple[Array, list[np.random.Generator]]:
    """Each seed's uniforms ``[n, decisions]`` for its agent, and its world's generator, a jump further on."""
    generators = [agent_stream(seed) for seed in seeds]
    uniforms = np.empty((len(seeds), decisions))
    for rng, row in zip(generators, uniforms, strict=True):
        rng.random(out=row)
        rng.bit_generator.advance(_JUMP - decisions)  # type: ignore[attr-defined]
    return uniforms, generators
