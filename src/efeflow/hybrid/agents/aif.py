"""Deterministic active inference: one step of expected free energy, from the shared core."""

import numpy as np

from efeflow.hybrid.protocol import REAL, Belief, Floats, Member, Situation, Terms, expected, per_action
from efeflow.inference.information import EfeTerms, efe_terms
from efeflow.settings.hybrid import AifSettings

PREFERENCES = np.array([-1, 1], REAL)  # log-preferences for a dislike and a like; answers are all alike


class ActiveInference(Member):
    """Epistemic: information gain and novelty. Risk: KL[q(o) || p_C]. Ambiguity: E_q H[P(o | class)]."""

    settings: AifSettings

    def score(self, situation: Situation) -> Terms:
        belief = situation.belief
        items = _terms(np.stack([1 - belief.likes, belief.likes]), belief, PREFERENCES)
        questions = _terms(belief.answers, belief, np.zeros(self.problem.answers, REAL))
        gain = per_action(self.problem, items.information_gain, questions.information_gain)
        novelty = per_action(self.problem, expected(belief.classes**2, belief.utility_error))
        usable = 1 - REAL(self.settings.patience) ** situation.horizon
        return Terms(
            epistemic=-usable * (gain + self.settings.novelty * novelty),
            pragmatic=-per_action(self.problem, expected(belief.classes, belief.utility)),
            risk=per_action(self.problem, items.risk, questions.risk),
            ambiguity=per_action(self.problem, items.ambiguity, questions.ambiguity),
        )


def _terms(outcomes: Floats, belief: Belief, preferences: Floats) -> EfeTerms:
    """The core's terms for P(outcome) as [outcome, class, action, run]. The transposes copy nothing."""
    return efe_terms(outcomes.transpose(2, 3, 0, 1), belief.classes.T, preferences)
