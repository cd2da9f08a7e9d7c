"""Whether a candidate model replaces its parent, and the ledger that records why."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit


class Decision(NamedTuple):
    """The held-out evidence about a candidate, in nats per item, and what follows from it."""

    held_out: int
    parent_score: float
    child_score: float
    gain_low: float  # one-sided lower confidence bound on child_score - parent_score
    accepted: bool
    reason: str


def decide(
    parent_scores: NDArray[np.float64],
    child_scores: NDArray[np.float64],
    alpha: float = 0.05,
    objection: str = "",
) -> Decision:
    """Accept the child if the paired t bound on its mean gain, at level ``alpha``, is above zero.

    The scores are the log probabilities of items that neither model was fitted to. An ``objection``, such as
    parameters that the data cannot identify, keeps the parent whatever the scores, and becomes the reason.
    """
    n = len(parent_scores)
    if n < 2:
        return Decision(n, np.nan, np.nan, np.nan, False, objection or "too few held-out items to compare")
    parent, child = float(parent_scores.mean()), float(child_scores.mean())
    if child == -np.inf:
        gain_low = -np.inf
    elif parent == -np.inf:
        gain_low = np.inf
    else:
        gains = child_scores - parent_scores
        gain_low = float(gains.mean() - stdtrit(n - 1, 1 - alpha) * gains.std(ddof=1) / np.sqrt(n))
    better = gain_low > 0
    verdict = "better on held-out data" if better else "not shown to be better on held-out data"
    return Decision(n, parent, child, gain_low, better and not objection, objection or verdict)


def ledger_row(parent: str, child: str, decision: Decision, **conditions: Any) -> dict[str, Any]:
    """A row of ``ledger.parquet``: the conditions, both GNN files' SHA-256, the evidence and the decision."""
    return {**conditions, "parent": parent, "child": child, **decision._asdict()}
