"""The encoders whose tables do not learn: the static one, and the oracle that is told the truth."""

import numpy as np

from efeflow.hybrid.filtering import VisitFilter
from efeflow.hybrid.protocol import LIKE, NOTHING, REAL, Belief, Feedback, Floats, Log, Problem, of_action
from efeflow.hybrid.tables import count_log, utility_unit
from efeflow.inference.maths import softmax
from efeflow.settings.hybrid import StaticSettings


def feature_likelihood(features: Floats, means: Floats, precision: Floats) -> Floats:
    """N(x; mean_k, 1 / precision) up to a factor, as [class, run]. No outlier rules a class out for good."""
    return softmax(-0.5 * ((features - means) ** 2 * precision).sum(axis=1), axis=0) + 1e-6


def outcome_likelihood(likes: Floats, answers: Floats, feedback: Feedback) -> tuple[Floats, Floats]:
    """P(outcome | class) as a factor for likes and one for answers, each [class, run] and 1 where silent."""
    items, questions = likes.shape[1], answers.shape[2]
    arrived, is_item = feedback.outcome != NOTHING, feedback.action < items
    like = of_action(likes, feedback.action * is_item)
    of_like = np.where(arrived & is_item, np.where(feedback.outcome == LIKE, like, 1 - like), 1)
    if not questions:
        return of_like, np.ones_like(of_like)
    asked = of_action(answers, (feedback.action - items) * ~is_item)
    answer = of_action(asked.swapaxes(0, 1), np.maximum(feedback.outcome, 0))
    return of_like, np.where(arrived & ~is_item, answer, 1)


class FixedEncoder:
    """A filter over the classes with given tables. `prior.classes` is the belief before any evidence."""

    prior: Belief
    visit: VisitFilter

    def likelihood(self, features: Floats) -> Floats:
        """p(features | class) up to a factor."""
        raise NotImplementedError

    def begin_visit(self) -> None:
        self.visit = VisitFilter(np.ones((1, 1), REAL), self.prior.classes[None], self.prior.drift)

    def perceive(self, features: Floats) -> Belief:
        return self.prior._replace(classes=self.visit.advance(self.likelihood(features))[0])

    def learn(self, feedback: Feedback) -> None:
        of_like, of_answer = outcome_likelihood(self.prior.likes, self.prior.answers, feedback)
        self.visit.revise(feedback.step, of_like * of_answer)

    def end_visit(self) -> Floats:
        return self.visit.smooth()[0][:, 0]


class StaticEncoder(FixedEncoder):
    """Count tables with pseudo-counts and Gaussian features, all from the calibration log."""

    def __init__(self, problem: Problem, log: Log, settings: StaticSettings) -> None:
        counts, strength = count_log(problem, log), settings.pseudo_counts
        likes = counts.likes.shrunk(counts.like_rate, strength)
        answers = counts.answers.shrunk(1 / problem.answers, strength)
        utility = (likes - 0.5) / utility_unit(likes, 0.0)
        self.prior = Belief(counts.classes, likes, answers, utility, np.zeros_like(likes), counts.drift)
        self.means = counts.features.shrunk(counts.centre, strength)
        self.precision = settings.tempering / counts.variance

    def likelihood(self, features: Floats) -> Floats:
        return feature_likelihood(features, self.means, self.precision)
