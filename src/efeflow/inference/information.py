"""One step of expected free energy, on plain arrays whose leading axes broadcast.

``A[..., o, s]`` is a likelihood, ``q[..., s]`` the predicted states and ``C[..., o]`` log-preferences.
"""

from typing import NamedTuple

import numpy as np

from efeflow.inference.maths import entropy, log_softmax
from efeflow.model.validation import Array


class EfeTerms(NamedTuple):
    """Both decompositions, in nats: G = risk + ambiguity = -information_gain - utility."""

    risk: Array
    ambiguity: Array
    information_gain: Array
    utility: Array

    @classmethod
    def of(cls, outcome_entropy: Array, ambiguity: Array, utility: Array) -> "EfeTerms":
        """The terms from H(q(o)), E[H(A[:, s])] and E[ln p_C(o)]."""
        return cls(-outcome_entropy - utility, ambiguity, outcome_entropy - ambiguity, utility)

    @property
    def total(self) -> Array:
        """The expected free energy G."""
        return self.risk + self.ambiguity


def predict_outcomes(A: Array, q: Array) -> Array:
    """q(o) = sum_s A[o, s] q(s)."""
    return q @ A.T if A.ndim == 2 else np.einsum("...os,...s->...o", A, q)


def ambiguity(A: Array, q: Array) -> Array:
    """E_q[H(A[:, s])]."""
    return np.einsum("...s,...s->...", entropy(A, axis=-2), q)


def information_gain(A: Array, q: Array) -> Array:
    """I(s; o) = H(q(o)) - E_q[H(A[:, s])]."""
    return entropy(predict_outcomes(A, q)) - ambiguity(A, q)


def efe_terms(A: Array, q: Array, C: Array) -> EfeTerms:
    """Risk KL[q(o) || p_C], ambiguity, information gain and utility E[ln p_C(o)], with p_C = softmax(C)."""
    outcomes = predict_outcomes(A, q)
    return EfeTerms.of(entropy(outcomes), ambiguity(A, q), (outcomes * log_softmax(C)).sum(axis=-1))
