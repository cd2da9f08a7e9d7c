"""Why an action was chosen: the terms that add up to its score, and a sentence against the runner-up."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from efeflow.hybrid.mixer import Decision
from efeflow.hybrid.protocol import Terms

ADVANTAGES = {
    "epistemic": "more to learn from its outcome",
    "pragmatic": "a higher expected utility",
    "risk": "a more favourable risk term",
    "ambiguity": "a more favourable ambiguity term",
    "bias": "a better record in this context",
}


class TraceRow(NamedTuple):
    """One term of one action's score G_mix. An action's values add up to its score; less is better."""

    action: str
    agent: str
    term: str
    weight: float  # the agent's, already applied to `value`
    value: float


class Explanation(NamedTuple):
    """One decision. There is no runner-up if only one action was available."""

    action: str
    probability: float
    score: float
    runner_up: str | None
    sentence: str
    trace: list[TraceRow]


def explain(decision: Decision, run: int, actions: Sequence[str], agents: Sequence[str]) -> Explanation:
    """Explain one run's decision from the numbers that made it."""
    chosen, score = int(decision.action[run]), decision.score[:, run]
    ranked = [int(a) for a in np.argsort(score, kind="stable") if decision.available[a, run]]
    trace = []
    for a in ranked:
        for agent, weight, terms in zip(
            agents, decision.weights[:, run], decision.terms[:, :, a, run], strict=True
        ):
            trace += [
                TraceRow(actions[a], agent, term, float(weight), float(value))
                for term, value in zip(Terms._fields, terms, strict=True)
            ]
        trace.append(TraceRow(actions[a], "mixer", "bias", 1.0, float(decision.bias[a, run])))
    probability = float(decision.probabilities[chosen, run])
    rival = next((a for a in ranked if a != chosen), None)
    if rival is None:
        sentence = f"Chose {actions[chosen]}, the only action available."
        return Explanation(actions[chosen], probability, float(score[chosen]), None, sentence, trace)

    leads = decision.terms[:, :, rival, run] - decision.terms[:, :, chosen, run]
    bias_lead = decision.bias[rival, run] - decision.bias[chosen, run]
    by_term = dict(zip(Terms._fields, leads.sum(axis=0), strict=True)) | {"bias": bias_lead}
    lead = score[rival] - score[chosen]
    opening = f"Chose {actions[chosen]} (probability {probability:.2f}) over {actions[rival]}"
    margin = f"by {lead:.3f} in G" if lead >= 0 else f"by chance, {-lead:.3f} behind it in G"
    reasons = []
    for name, sign in ((actions[chosen], 1), (actions[rival], -1)):
        size, term = max((sign * value, term) for term, value in by_term.items())
        if size >= 5e-4:
            reasons.append(f"{name} has {ADVANTAGES[term]} ({size:.3f})")
    sentence = f"{opening}, {margin}: {', while '.join(reasons) or 'no term tells them apart'}"
    support = leads.sum(axis=1)
    if len(agents) > 1 and support.max() > 0:
        sentence += f"; most support came from {agents[support.argmax()]}"
    return Explanation(
        actions[chosen], probability, float(score[chosen]), actions[rival], sentence + ".", trace
    )
