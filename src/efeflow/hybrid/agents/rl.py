"""Model-free reinforcement learning: values that are linear in the shared belief, and no use of its tables."""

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
        self.base = np.zeros((2, 1), REAL)  # c of an item, on (1, the best reward now)
        self.asking = np.zeros((2, 1), REAL)  # what a question adds to that, on (1, doubt)

    def begin_visit(self) -> None:
        self.states: list[Floats] = []
        self.asked: Floats = np.zeros(1, REAL)

    def forecast(self, situation: Situation) -> Forecast:
        classes = situation.belief.classes
        self.rewards = expected(classes, self.reward)
        best, ones = self.rewards.max(axis=0), np.ones_like(classes[0])
        inputs = np.stack([[ones, best], [ones, 1 - classes.max(axis=0)]])
        if self.states:
            after_item, after_question = self._continuation(inputs)
            target = np.maximum(
                best + self.settings.discount * after_item, self.settings.discount * after_question
            )
            old_item, old_question = self._continuation(self.inputs)
            change = self.settings.value_rate * (target - old_item - self.asked * (old_question - old_item))
            self.base = self.base + change * self.inputs[0]
            self.asking = self.asking + change * self.asked * self.inputs[1]
        self.inputs: Floats = inputs
        self.asked = np.zeros(1, REAL)
        self.states.append(classes)
        return Forecast(classes, as_likes((1 + self.rewards) / 2))

    def score(self, situation: Situation) -> Terms:
        later = per_action(self.problem, *self._continuation(self.inputs)) * bool(situation.horizon.any())
        return Terms(
            epistemic=-self.settings.discount * later,
            pragmatic=-per_action(self.problem, self.rewards),
            risk=per_action(self.problem, (1 - self.rewards) / 2),
            ambiguity=per_action(self.problem, self.error),
        )

    def learn(self, feedback: Feedback) -> None:
        items, arrived = self.problem.items, feedback.outcome != NOTHING
        if feedback.step == len(self.states) - 1:
            self.asked = self.asked + (arrived & (feedback.action >= items))
        state = self.states[feedback.step]
        predicted = (state * of_action(self.reward, np.minimum(feedback.action, items - 1))).sum(axis=0)
        surprise = np.where(feedback.outcome == LIKE, REAL(1), REAL(-1)) - predicted
        step = self.settings.learning_rate * one_hot(feedback.action, items) * arrived
        self.reward = self.reward + state[:, None] * (step * surprise)
        self.error = self.error + step * (surprise**2 - self.error)

    def _continuation(self, inputs: Floats) -> tuple[Floats, Floats]:
        """c after an item and after a question."""
        after_item = (self.base * inputs[0]).sum(axis=0)
        return after_item, after_item + (self.asking * inputs[1]).sum(axis=0)
