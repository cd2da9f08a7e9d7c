"""The meta-policy: G_mix(a) = sum_m w_m G_m(a) - beta B(s, a), and a softmax or greedy choice on it."""

from typing import NamedTuple

import numpy as np

from efeflow.errors import InputError
from efeflow.hybrid.agents.aif import ActiveInference
from efeflow.hybrid.agents.contrastive import Contrastive
from efeflow.hybrid.agents.pomdp import BeliefPlanner
from efeflow.hybrid.agents.rl import QLearner
from efeflow.hybrid.protocol import (
    LIKE,
    NOTHING,
    REAL,
    Encoder,
    Feedback,
    Floats,
    Integers,
    Log,
    Mask,
    Member,
    Problem,
    Situation,
    Terms,
    of_action,
    one_hot,
    per_action,
)
from efeflow.hybrid.tables import as_likes
from efeflow.inference.maths import entropy, sample, softmax
from efeflow.settings.hybrid import AgentWeights, CustomSettings, Strategy

BUILT_IN: dict[str, type[Member]] = {
    "aif": ActiveInference,
    "pomdp": BeliefPlanner,
    "contrastive": Contrastive,
    "rl": QLearner,
}
CONFIDENCE_CUTS = (0.5, 0.8)


class Decision(NamedTuple):
    """One step of every run. `score` is the sum of `terms` over agents and terms, plus `bias`."""

    action: Integers  # [run]
    probabilities: Floats  # [action, run]
    score: Floats  # [action, run]: G_mix
    terms: Floats  # [agent, term, action, run], weighted
    bias: Floats  # [action, run]: -beta B
    weights: Floats  # [agent, run]
    classes: Floats  # [class, run]: the agents' weighted belief
    available: Mask  # [action, run]


class BiasMemory:
    """B(s, a) <- (1 - alpha) B(s, a) + alpha Delta, with s = (likeliest class, confidence band)."""

    def __init__(self, problem: Problem, alpha: float, runs: int) -> None:
        self.alpha = alpha
        self.table = np.zeros((runs, problem.classes * (len(CONFIDENCE_CUTS) + 1), problem.actions), REAL)

    @staticmethod
    def context(classes: Floats) -> Integers:
        """s, for each run."""
        return classes.argmax(axis=0) * (len(CONFIDENCE_CUTS) + 1) + np.digitize(
            classes.max(axis=0), CONFIDENCE_CUTS
        )

    def recall(self, context: Integers) -> Floats:
        """B(s, .) as [action, run]."""
        return np.ascontiguousarray(self.table[np.arange(len(context)), context].T)

    def update(self, context: Integers, action: Integers, signal: Floats, where: Mask) -> None:
        """Move the cells of the runs in `where` towards the signal."""
        cell = np.arange(len(context)), context, action
        self.table[cell] += self.alpha * where * (signal - self.table[cell])


class Mixer:
    """A strategy at work in a batch of runs. It sees only observations. A lone agent is a mixture of one."""

    def __init__(self, problem: Problem, log: Log, strategy: Strategy, encoder: Encoder, runs: int) -> None:
        self.problem, self.strategy, self.encoder = problem, strategy, encoder
        agents = strategy.agents.present()
        self.members = {name: _build(name, problem, log, settings) for name, settings in agents.items()}
        self.lambdas = np.array([[getattr(a, term) for term in Terms._fields] for a in agents.values()], REAL)
        self.log_shares = np.log(np.array([[a.share] for a in agents.values()], REAL))
        self.unreliability = np.zeros((len(agents), runs), REAL)
        self.memory = BiasMemory(problem, strategy.alpha, runs)

    def begin_visit(self) -> None:
        """Meet a new user."""
        self.contexts: list[Integers] = []
        self.forecasts: list[Floats] = []
        self.entropies: list[Floats] = []
        self.answered: list[Feedback] = []
        self.encoder.begin_visit()
        for member in self.members.values():
            member.begin_visit()

    def act(self, features: Floats, uniforms: Floats, available: Mask | None = None) -> Decision:
        """Choose among the available actions [action, run], given features [feature, run]."""
        strategy, runs = self.strategy, len(uniforms)
        if available is None:
            available = np.ones((self.problem.actions, runs), bool)
        step, belief = len(self.contexts), self.encoder.perceive(features)
        situation = Situation(step, features, belief, self._horizon(step), available)
        forecasts = [member.forecast(situation) for member in self.members.values()]
        self._credit_answers(belief.classes)
        self.contexts.append(self.memory.context(belief.classes))

        weights = self.weights()
        terms = np.zeros((len(weights), len(Terms._fields), *available.shape), REAL)
        for own, weight, lambdas, member in zip(
            terms, weights, self.lambdas, self.members.values(), strict=True
        ):
            if weight.any():
                for row, term, strength in zip(own, member.score(situation), lambdas, strict=True):
                    np.multiply(term, strength, out=row)
                if strategy.normalise == "zscore":
                    _standardise(own, available)
                own *= weight
        bias = -strategy.beta * self.memory.recall(self.contexts[-1])
        score = terms.sum(axis=(0, 1)) + bias
        if not np.isfinite(score).all():
            culprits = [
                name for name, own in zip(self.members, terms, strict=True) if not np.isfinite(own).all()
            ]
            raise InputError(f"the agent {culprits[0]} gave a score that is not a finite number")
        if strategy.choice == "greedy":
            action = np.where(available, score, np.inf).argmin(axis=0)
            probabilities = one_hot(action, len(score))
        else:
            probabilities = softmax(np.where(available, -strategy.gamma * score, -np.inf), axis=0)
            action = sample(probabilities, uniforms, axis=0)
        item = np.minimum(action, self.problem.items - 1)
        self.forecasts.append(as_likes(np.stack([of_action(forecast.likes, item) for forecast in forecasts])))
        classes = np.einsum("mr,mkr->kr", weights, np.stack([forecast.classes for forecast in forecasts]))
        return Decision(action, probabilities, score, terms, bias, weights, classes, available)

    def learn(self, feedback: Feedback) -> None:
        """Hand an outcome to everyone, and credit it to the step that caused it."""
        self.encoder.learn(feedback)
        for member in self.members.values():
            member.learn(feedback)
        responded = (feedback.outcome != NOTHING) & (feedback.action < self.problem.items)
        liked, forecast = feedback.outcome == LIKE, self.forecasts[feedback.step]
        loss = -np.log(np.where(liked, forecast, 1 - forecast))
        self.unreliability += self.strategy.reliability_rate * responded * (loss - self.unreliability)
        self.memory.update(
            self.contexts[feedback.step], feedback.action, 2 * liked.astype(REAL) - 1, responded
        )
        self.answered.append(feedback)

    def end_visit(self) -> None:
        """The user has left."""
        hindsight = self.encoder.end_visit()
        for member in self.members.values():
            member.end_visit(hindsight)

    def weights(self) -> Floats:
        """w_m as [agent, run]: equal, or softmax(ln share - eta U) without the agents that the gate skips."""
        if self.strategy.weighting == "uniform":
            return np.full_like(self.unreliability, 1 / len(self.members))
        weights = softmax(self.log_shares - self.strategy.eta * self.unreliability, axis=0)
        weights *= weights >= np.minimum(self.strategy.gate, weights.max(axis=0))
        return weights / weights.sum(axis=0)

    def _horizon(self, step: int) -> Floats:
        left = self.problem.steps - 1 - step
        if left < 0:  # a user who outstays the usual visit may well stay on
            left = self.problem.steps // 2
        return per_action(self.problem, max(left - self.problem.delay, 0), left)

    def _credit_answers(self, classes: Floats) -> None:
        """A question's signal is the fall in the belief's entropy that followed it, over ln K."""
        self.entropies.append(entropy(classes, axis=0) / REAL(np.log(len(classes))))
        for step, action, outcome in self.answered:
            asked = (outcome != NOTHING) & (action >= self.problem.items)
            self.memory.update(self.contexts[step], action, self.entropies[-2] - self.entropies[-1], asked)
        self.answered = []


def _build(name: str, problem: Problem, log: Log, settings: AgentWeights) -> Member:
    if not isinstance(settings, CustomSettings):
        return BUILT_IN[name](problem, log, settings)
    kind = settings.code.load()
    if not (isinstance(kind, type) and issubclass(kind, Member)) or kind.__abstractmethods__:
        raise InputError(
            f"{settings.code.root} must be a subclass of efeflow.hybrid.protocol.Member with a `score`"
        )
    return kind(problem, log, settings)


def _standardise(terms: Floats, available: Mask) -> None:
    """Give the sum of [term, action, run] mean 0 and variance 1 over the available actions."""
    share = available / available.sum(axis=0, dtype=REAL)
    terms -= (terms * share).sum(axis=1, keepdims=True)
    terms /= np.sqrt((terms.sum(axis=0) ** 2 * share).sum(axis=0)) + 1e-6
