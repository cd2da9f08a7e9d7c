"""What the training references teach about reports: their vocabulary, and the space of their latents.

A latent is the whitened principal components of a grounded reference's embedding, followed by its
stated direction. Sampled latents are rounded to a codebook, so that equal ones are decoded once.
"""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from efeflow.aide.evidence import Evidence, Lexicon
from efeflow.aide.grounding import Grounding
from efeflow.aide.part import Part
from efeflow.aide.situations import NUMBERS, situation
from efeflow.aide.usage import ranked

CONTENT = 24
STANCES = 4  # falling, flat, rising, and none (UNKNOWN, the last)
CODES = 24


def with_stance(content: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """Whole latents from their content [n, CONTENT] and stated direction [n]."""
    return np.hstack([content, 3 * np.eye(STANCES)[direction]], dtype=np.float32)


class Style(Part):
    """`examples` are references as tokens, in which names, rare words and numbers above 99 are blank.

    Each has its `stock` sentences. One without a supported part has no latent, and the direction UNKNOWN.
    """

    codebook: Tensor
    example_content: Tensor
    example_direction: Tensor
    example_score: Tensor
    affinity: Tensor

    def __init__(
        self,
        ordinary: list[str],
        shared_names: list[str],
        reversed_cues: list[str],
        tolerance: float,
        examples: list[str],
        stock: list[list[str]],
        forecast_names: list[str],
        terms: list[tuple[str, float]],
    ) -> None:
        super().__init__(
            ordinary=ordinary,
            shared_names=shared_names,
            reversed_cues=reversed_cues,
            tolerance=tolerance,
            examples=examples,
            stock=stock,
            forecast_names=forecast_names,
            terms=terms,
        )
        self.register_buffer("codebook", torch.zeros(STANCES, CODES, CONTENT))
        self.register_buffer("example_content", torch.zeros(len(examples), CONTENT))
        self.register_buffer("example_direction", torch.zeros(len(examples), dtype=torch.long))
        self.register_buffer("example_score", torch.zeros(len(examples), dtype=torch.float64))
        self.register_buffer("affinity", torch.zeros(1 + NUMBERS + len(terms), len(examples)))

    @cached_property
    def grounding(self) -> Grounding:
        """The corpus's rules of support."""
        lexicon = Lexicon(frozenset(self.config["ordinary"]), frozenset(self.config["shared_names"]))
        return Grounding(lexicon, frozenset(self.config["reversed_cues"]), self.config["tolerance"])

    @cached_property
    def _ranking(self) -> np.ndarray:
        return ranked(self.example_score.numpy())

    def situation(self, evidence: Evidence) -> np.ndarray:
        """A record's features, as `affinity` takes them."""
        return situation(evidence, self.config["terms"], self._ranking)

    def likely_examples(self, evidence: Evidence) -> np.ndarray:
        """Each example's weight as a guess at this record's reference."""
        affinity, features = self.affinity.numpy(), self.situation(evidence)
        present = np.flatnonzero(features)
        return affinity[0] + features[present] @ affinity[1 + present]
