"""Model-free reinforcement learning: values that are linear in the shared belief, without its tables."""

import numpy as np

from efeflow.hybrid.protocol import (
    LIKE,
    NOTHING,
    REAL,
    Feedback,
    Floats,
    Forecast,
    Log,
    Member,
    Problem,
    Situation,
    Terms,
    expected,
    of_action,
    one_hot,
    per_action,
)
from efeflow.hybrid.tables import as_likes, count_log
from efeflow.settings.hybrid import RlSettings

PSEUDO_COUNTS = 10
RECENCY = 0.7


class QLearner(Member):
    """Q(s, a) = r(s, a) + discount c(s, a), where r learns from the +-1 of likes and c from max_a' Q(s', a').

    Two heads let the value of the next state be learned at once, while the reward is still on its way.
    Pragmatic: r. Epistemic: discount c. Risk: the chance of a dislike that r implies. Ambiguity: the running
    squared error of r.
    """

    settings: RlSettings

    def __init__(self, problem: Problem, log: Log, settings: RlSettings) -> None:
        super().__init__(problem, log, settings)
        counts = count_log(problem, log)
        self.reward = 2 * counts.likes.shrunk(counts.like_rate, PSEUDO_COUNTS) - 1
        self.error = 1 - (self.reward**2).mean(axis=0)
        # c is linear in: 1, the best reward now, and for a question also 1, the doubt about the class, and
        # how lately it was asked. The last starts below zero, or a tie would pick one question for ever.
        self.weights = np.array([[0], [0], [0], [0], [-0.1]], REAL)

    def begin_visit(self) -> None:
        self.states: list[Floats] = []
        self.lately = self.asked = np.zeros((self.problem.questions, 1), REAL)

    def forecast(self, situation: Situation) -> Forecast:
        classes = situation.belief.classes
        self.rewards = expected(classes, self.reward)
        self.lately = RECENCY * self.lately + self.asked
        summary = np.stack([self.rewards.max(axis=0), 1 - classes.max(axis=0)])
        if self.states:
            now = per_action(self.problem, self.rewards) + self.settings.discount * self._continuation(
                summary
            )
            best, doubt = self.summary
            asked = self.asked.sum(axis=0)
            repeated = (self.asked * (self.lately - self.asked)).sum(axis=0) / RECENCY
            inputs = np.stack(np.broadcast_arrays(REAL(1), best, asked, asked * doubt, repeated))
            error = now.max(axis=0) - (self.weights * inputs).sum(axis=0)
            self.weights = self.weights + self.settings.value_rate * error * inputs / (inputs**2).sum(axis=0)
        self.summary: Floats = summary
        self.asked = np.zeros_like(self.asked)
        self.states.append(classes)
        return Forecast(classes, as_likes((1 + self.rewards) / 2))

    def score(self, situation: Situation) -> Terms:
        later = self._continuation(self.summary) * bool(situation.horizon.any())
        return Terms(
            epistemic=-self.settings.discount * later,
            pragmatic=-per_action(self.problem, self.rewards),
            risk=per_action(self.problem, (1 - self.rewards) / 2),
            ambiguity=per_action(self.problem, self.error),
        )

    def learn(self, feedback: Feedback) -> None:
        items, arrived = self.problem.items, feedback.outcome != NOTHING
        if feedback.step == len(self.states) - 1:
            self.asked = self.asked + one_hot(feedback.action - items, self.problem.questions) * arrived
        state = self.states[feedback.step]
        predicted = (state * of_action(self.reward, np.minimum(feedback.action, items - 1))).sum(axis=0)
        surprise = np.where(feedback.outcome == LIKE, REAL(1), REAL(-1)) - predicted
        step = self.settings.learning_rate * one_hot(feedback.action, items) * arrived
        self.reward = self.reward + state[:, None] * (step * surprise)
        self.error = self.error + step * (surprise**2 - self.error)

    def _continuation(self, summary: Floats) -> Floats:
        """c(s, .) as [action, run], from the best reward and the doubt."""
        (best, doubt), w = summary, self.weights
        after_item = w[0] + w[1] * best
        return per_action(self.problem, after_item, after_item + w[2] + w[3] * doubt + w[4] * self.lately)
