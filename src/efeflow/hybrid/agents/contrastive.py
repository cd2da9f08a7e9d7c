"""A linear encoder of the recent history, trained with InfoNCE against class prototypes."""

import numpy as np

from efeflow.hybrid.protocol import (
    NOTHING,
    REAL,
    TINY,
    Feedback,
    Floats,
    Forecast,
    Integers,
    Log,
    Member,
    Problem,
    Situation,
    Terms,
    expected,
    one_hot,
    per_action,
)
from efeflow.inference.maths import entropy, softmax
from efeflow.settings.hybrid import ContrastiveSettings

MINIBATCH_USERS = 10


class Contrastive(Member):
    """q(k) = softmax_k(prototype_k . encoder(history)) takes the place of the shared belief.

    Epistemic: 1 - max q for the question whose answers differ most between the likely classes, and less in
    proportion for the others. Risk: the chance of a dislike. Ambiguity: H(q), for items.
    Parameters have runs first, so that each run's products are one BLAS call.
    """

    settings: ContrastiveSettings

    def __init__(self, problem: Problem, log: Log, settings: ContrastiveSettings) -> None:
        super().__init__(problem, log, settings)
        present = (log.classes != NOTHING).astype(REAL)
        steps = present.sum(axis=(0, 1))
        self.centre = np.einsum("utr,utdr->dr", present, log.features) / steps
        squares = np.einsum("utr,utdr,utdr->dr", present, log.features, log.features) / steps
        self.scale = np.sqrt((1 - settings.decay**2) / (np.maximum(squares - self.centre**2, 0) + 1e-6))
        self.encoder, self.prototypes = self._train(log)

    def begin_visit(self) -> None:
        self.history: Floats = np.zeros((1, 1), REAL)
        self.histories: list[Floats] = []
        self.weights = np.ascontiguousarray((self.prototypes @ self.encoder).transpose(2, 1, 0))

    def forecast(self, situation: Situation) -> Forecast:
        self.history = self.history * self.settings.decay + self._seen(situation.features)
        self.histories.append(self.history)
        self.classes = softmax(expected(self.history, self.weights), axis=0)
        self.likes = expected(self.classes, situation.belief.likes)
        return Forecast(self.classes, self.likes)

    def score(self, situation: Situation) -> Terms:
        answers = situation.belief.answers
        average = np.einsum("kr,okqr->oqr", self.classes, answers)
        contrast = expected(self.classes, ((answers - average[:, None]) ** 2).sum(axis=0))
        relative = contrast / contrast.max(axis=0, initial=TINY)
        doubt = per_action(self.problem, questions=(1 - self.classes.max(axis=0)) * relative)
        return Terms(
            epistemic=-doubt * (situation.horizon > 0),
            pragmatic=-per_action(self.problem, expected(self.classes, situation.belief.utility)),
            risk=per_action(self.problem, 1 - self.likes),
            ambiguity=per_action(self.problem, entropy(self.classes, axis=0)),
        )

    def learn(self, feedback: Feedback) -> None:
        age = len(self.histories) - 1 - feedback.step
        heard = self._heard(feedback.action, feedback.outcome) * self.settings.decay**age
        self.history = self.history + np.concatenate(
            [np.zeros((len(self.centre), heard.shape[-1]), REAL), heard]
        )

    def end_visit(self, hindsight: Floats) -> None:
        histories, targets = _by_run(np.stack(self.histories, axis=1)), _by_run(hindsight.swapaxes(0, 1))
        slopes = info_nce_gradients(self.encoder, self.prototypes, histories, targets)
        self.encoder = self.encoder - self.settings.online_rate * slopes[0]
        self.prototypes = self.prototypes - self.settings.online_rate * slopes[1]

    def _seen(self, features: Floats) -> Floats:
        """[feature, run] as an addition to the history."""
        silent = np.zeros(
            (self.problem.items + self.problem.questions * self.problem.answers, features.shape[-1]), REAL
        )
        return np.concatenate([(features - self.centre) * self.scale, silent])

    def _heard(self, action: Integers, outcome: Integers) -> Floats:
        """+-1 at the item, or 1 at the answer less chance at its alternatives, as [..., entry, run]."""
        items, answers = self.problem.items, self.problem.answers
        taken = one_hot(np.where(outcome == NOTHING, NOTHING, action), self.problem.actions)
        said = one_hot(outcome, answers) - 1 / answers
        responses = taken[..., :items, :] * (2 * outcome[..., None, :] - 1).astype(REAL)
        return np.concatenate(
            [responses, *(taken[..., items:, :] * said[..., o : o + 1, :] for o in range(answers))], -2
        )

    def _minibatch(self, log: Log, users: Integers) -> tuple[Floats, Floats]:
        """Histories [run, entry, step] before each action, and the classes [run, class, step]."""
        runs = np.arange(users.shape[-1])
        classes, features, actions, outcomes = (
            np.ascontiguousarray(np.moveaxis(part[users, ..., runs], 1, -1).swapaxes(0, 1)) for part in log
        )
        heard, items = self._heard(actions, outcomes), self.problem.items
        size, steps = len(self.centre), len(classes)
        history = np.zeros((*heard.shape[:2], size + heard.shape[2], len(runs)), REAL)
        history[:, :, :size] = (features - self.centre) * self.scale
        for columns, lag in ((slice(0, items), 1 + self.problem.delay), (slice(items, None), 1)):
            history[lag:, :, size:][:, :, columns] = (
                heard[: max(steps - lag, 0), :, columns] * self.settings.decay**lag
            )
        for step in range(1, steps):
            history[step] += self.settings.decay * history[step - 1]
        targets = one_hot(classes, self.problem.classes)
        history, targets = (_by_run(x.reshape(-1, *x.shape[2:]).swapaxes(0, 1)) for x in (history, targets))
        return history, targets

    def _train(self, log: Log) -> list[Floats]:
        """Adam with a step that falls to zero. Every run starts from the same weights."""
        settings, users = self.settings, (log.classes[:, 0] != NOTHING).sum(axis=0)
        entries = len(self.centre) + self.problem.items + self.problem.questions * self.problem.answers
        rng = np.random.default_rng(0)
        parameters = [
            rng.normal(0, 0.1, (settings.embedding, entries)).astype(REAL),
            rng.normal(0, 0.3, (self.problem.classes, settings.embedding)).astype(REAL),
        ]
        first, second = [REAL(0)] * 2, [REAL(0)] * 2
        for update in range(settings.updates):
            chosen = (update * MINIBATCH_USERS + np.arange(MINIBATCH_USERS))[:, None] % users
            rate = settings.learning_rate * (1 - update / settings.updates)
            rate *= (1 - 0.99 ** (update + 1)) ** 0.5 / (1 - 0.8 ** (update + 1))
            slopes = info_nce_gradients(parameters[0], parameters[1], *self._minibatch(log, chosen))
            for i, slope in enumerate(slopes):
                first[i], second[i] = 0.8 * first[i] + 0.2 * slope, 0.99 * second[i] + 0.01 * slope**2
                parameters[i] = parameters[i] - rate * first[i] / (np.sqrt(second[i]) + 1e-6)
        return parameters


def info_nce_gradients(
    encoder: Floats, prototypes: Floats, histories: Floats, targets: Floats
) -> tuple[Floats, Floats]:
    """Gradients of -mean_n sum_k target_kn ln softmax_k(prototype_k . encoder history_n).

    The prototype of a sample's own class is its positive, and the others are its negatives.
    """
    logits = (prototypes @ encoder) @ histories
    error = softmax(logits, axis=-2) * targets.sum(axis=-2, keepdims=True) - targets
    slope = error @ histories.swapaxes(-1, -2) / histories.shape[-1]
    return prototypes.swapaxes(-1, -2) @ slope, slope @ encoder.swapaxes(-1, -2)


def _by_run(values: Floats) -> Floats:
    return np.ascontiguousarray(np.moveaxis(values, -1, 0))
