"""Two diagnostics. Neither can show that a model or a belief is free of tampering."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from efeflow.errors import InputError
from efeflow.inference.beliefs import check_rows
from efeflow.inference.maths import kl_divergence
from efeflow.model.categorical import Model
from efeflow.model.validation import Array, as_beliefs, as_distribution, as_positive


class Anomaly(NamedTuple):
    """A smoothed KL divergence in nats, whether it passes the threshold, and the smoothing that was used."""

    divergence: Array
    anomalous: Array
    epsilon: float


class Integrity(NamedTuple):
    """Whether tensors form a model, and if not, why. A valid model may still have been tampered with."""

    valid: bool
    problem: str | None
    tamper_absence_verified: bool = False


def detect_anomaly(
    beliefs: ArrayLike, baseline: ArrayLike, threshold: float, epsilon: float = 1e-10
) -> Anomaly:
    """KL[q || p] of ``beliefs[..., s]`` from ``baseline``, after adding ``epsilon`` to both and normalising.

    The smoothing keeps it finite where the baseline is zero. The threshold is not a false-alarm rate.
    """
    p = as_distribution(baseline, "baseline", axis=-1)
    q = as_beliefs(beliefs, p.shape[-1]).astype(np.float64)
    check_rows(q, p, "baselines")
    total = 1 + as_positive(epsilon, "epsilon") * p.shape[-1]
    divergence = kl_divergence((q + epsilon) / total, (p + epsilon) / total)
    return Anomaly(divergence, divergence > as_positive(threshold, "threshold"), epsilon)


def check_integrity(*tensors: Any, **named: Any) -> Integrity:
    """Check the shapes, finiteness, signs and sums of the arguments of ``Model``, without raising."""
    try:
        Model(*tensors, **named)
    except InputError as error:
        return Integrity(False, str(error))
    return Integrity(True, None)
