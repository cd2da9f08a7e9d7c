"""An example of a user's agent: it asks until it is sure of the class, and then recommends."""

from efeflow.hybrid.protocol import Member, Situation, Terms, expected, per_action


class Cautious(Member):
    def score(self, situation: Situation) -> Terms:
        belief = situation.belief  # the last axis of every array is the run
        unsure = belief.classes.max(axis=0) < self.settings.options["sure_at"]
        return Terms(
            epistemic=per_action(self.problem, questions=-1.0 * unsure),
            pragmatic=per_action(self.problem, items=-expected(belief.classes, belief.utility)),
            risk=per_action(self.problem),
            ambiguity=per_action(self.problem),
        )
