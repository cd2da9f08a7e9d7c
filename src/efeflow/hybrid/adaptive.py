"""The encoder that keeps learning, and averages over what may have changed since calibration.

A class is seen through three channels: its features, its likes and its answers. The hidden state is
(change, class, source). `change` names the one channel that no longer matches the calibration log, or none.
In that channel the class behaves like the calibrated row `source`, which may be its own, or like a row that
is being relearned from nothing. Which source each class has under each change is remembered while another
change holds, so a regime that returns is recognised and not learned again.
"""

from typing import NamedTuple

import numpy as np

from efeflow.hybrid.changes import ANSWERS, FEATURES, KINDS, LIKES, Changes
from efeflow.hybrid.encoders import feature_likelihood, outcome_likelihood
from efeflow.hybrid.filtering import VisitFilter
from efeflow.hybrid.protocol import LIKE, NOTHING, REAL, TINY, Belief, Feedback, Floats, Log, Problem, one_hot
from efeflow.hybrid.switching import NoiseLevel
from efeflow.hybrid.tables import Evidence, as_answers, as_likes, count_log, pooled, utility_unit
from efeflow.inference.maths import softmax
from efeflow.settings.hybrid import AdaptiveSettings

CHANNELS = (FEATURES, LIKES, ANSWERS)
PRECISIONS = 2.0 ** np.arange(-5, 5.1, 0.5)  # of the features, relative to the log's
CONTRASTS = np.array(
    [0.15, 0.35, 0.6, 1.0, 1.4, 2.0], REAL
)  # of the outcomes' distance from chance, likewise
RELEARNED_MEMORY = 0.98


class Rows(NamedTuple):
    """Tables whose class axis holds the calibrated rows, and then the relearned ones."""

    means: Floats  # [row, feature, run]
    likes: Floats  # [row, item, run]
    answers: Floats  # [answer, row, question, run]
    like_squares: Floats  # [row, item, run]: the posterior mean of P(like)^2


class AdaptiveEncoder:
    """Filters (change, class, source) exactly within a visit, and learns the tables between visits."""

    def __init__(self, problem: Problem, log: Log, settings: AdaptiveSettings) -> None:
        self.problem, self.settings = problem, settings
        self.counts = counts = count_log(problem, log)
        size, runs = problem.classes, len(counts.drift)

        own, source = np.indices((size, size + 1))
        changed = np.where(source < size, source, size + own)
        self.row_of_state = np.stack(
            [[(changed if change == channel else own).ravel() for change in KINDS] for channel in CHANNELS]
        )
        self.changes = Changes(size, runs, settings.remap)

        self.precision = NoiseLevel(PRECISIONS, runs)
        self.contrast = NoiseLevel(CONTRASTS, runs)
        self.gathered = [
            Evidence(*(np.zeros_like(np.concatenate([x, x], axis=-3)) for x in evidence))
            for evidence in (counts.features, counts.likes, counts.answers)
        ]
        self.rows = self._fit()

    def begin_visit(self) -> None:
        self.changes.begin_visit()
        self.precision.begin_visit()
        self.contrast.begin_visit()
        self.contrast.levels = np.minimum(CONTRASTS[:, None], self._greatest_contrast())
        entry = self.changes.sources * self.counts.classes[:, None]
        self.visit = VisitFilter(
            self.changes.kind.posterior, entry.reshape(len(KINDS), -1, entry.shape[-1]), self.counts.drift
        )
        self.features: list[Floats] = []
        self.feedback: list[Feedback] = []

    def perceive(self, features: Floats) -> Belief:
        self.features.append(features)
        self._track_precision(features)
        precision = self.settings.tempering * self.precision.mean() / self.counts.variance
        likelihood = feature_likelihood(features, self.rows.means, precision)
        states = self._by_source(self.visit.advance(likelihood[self.row_of_state[FEATURES]]))
        shares = states.sum(axis=2)
        classes = shares.sum(axis=0)
        of_likes, of_answers = (self._given_class(states, shares, classes, c) for c in (LIKES, ANSWERS))
        likes = self._average(of_likes, self.rows.likes)
        likes_now, answers_now = self._at_contrast(likes, self._average(of_answers, self.rows.answers))
        error = np.sqrt(np.maximum(self._average(of_likes, self.rows.like_squares) - likes**2, 0))
        scale = self.contrast.mean() / self.unit
        return Belief(
            classes, likes_now, answers_now, scale * (likes - 0.5), scale * error, self.counts.drift
        )

    def learn(self, feedback: Feedback) -> None:
        self.feedback.append(feedback)
        of_like, of_answer = outcome_likelihood(self.rows.likes, self.rows.answers, feedback)
        chance = np.where(feedback.action < self.problem.items, 0.5, 1 / self.problem.answers).astype(REAL)
        chance[feedback.outcome == NOTHING] = 1
        likelihood = of_like[self.row_of_state[LIKES]] * of_answer[self.row_of_state[ANSWERS]]
        predicted = np.einsum("gsr,gsr->r", self.visit.filtered[feedback.step], likelihood)
        self.visit.revise(feedback.step, _towards(chance, likelihood, self.contrast.mean()))
        self.contrast.update(_towards(chance, predicted, self.contrast.levels))

    def end_visit(self) -> Floats:
        smoothed, draws = (self._by_source(x) for x in self.visit.smooth())
        self.changes.update(smoothed[0].sum(axis=(1, 2)), draws)
        shares = smoothed.sum(axis=3)
        classes = shares.sum(axis=1)
        self._gather([self._row_weights(smoothed[:, c], classes - shares[:, c]) for c in CHANNELS])
        self.rows = self._fit()
        return classes

    def _by_source(self, states: Floats) -> Floats:
        """[..., state, run] as [..., class, source, run]."""
        return states.reshape(*states.shape[:-2], self.problem.classes, -1, states.shape[-1])

    def _given_class(self, states: Floats, shares: Floats, classes: Floats, channel: int) -> Floats:
        """P(source of a channel | class), [class, source, run]."""
        k = np.arange(self.problem.classes)
        joint = states[channel].copy()
        joint[k, k] += np.maximum(classes - shares[channel], 0) + TINY
        return joint / joint.sum(axis=1, keepdims=True)

    def _average(self, sources: Floats, rows: Floats) -> Floats:
        """Each class's row of a table, averaged over its sources."""
        size = self.problem.classes
        calibrated = np.einsum("kjr,...jar->...kar", sources[:, :size], rows[..., :size, :, :])
        return calibrated + sources[:, size:] * rows[..., size:, :, :]

    def _at_contrast(self, likes: Floats, answers: Floats) -> tuple[Floats, Floats]:
        """The tables at the present noise level."""
        contrast = self.contrast.mean()
        return _towards(0.5, likes, contrast), _towards(1 / self.problem.answers, answers, contrast)

    def _greatest_contrast(self) -> Floats:
        """The contrast at which the first probability of any table would all but vanish, [run]."""
        of_likes = 2 * np.abs(self.rows.likes - 0.5).max(axis=(0, 1))
        of_answers = 1 - self.problem.answers * self.rows.answers.min(axis=(0, 1, 2), initial=1)
        return 0.99 / np.maximum(np.maximum(of_likes, of_answers), 0.1)

    def _track_precision(self, features: Floats) -> None:
        """Weigh each level by N(x; centre, variance (1 / level + what the classes add))."""
        distance = ((features - self.centre) ** 2 / self.counts.variance).sum(axis=0)
        variance = 1 / self.precision.levels + self.between
        log_likelihood = -0.5 * (len(features) * np.log(variance) + distance / variance)
        self.precision.update(softmax(log_likelihood, axis=0) + 1e-6)

    def _row_weights(self, changed: Floats, unchanged: Floats) -> Floats:
        """How far each step is evidence on each row, [step, row, run]."""
        k = np.arange(self.problem.classes)
        calibrated = changed[:, :, :-1].sum(axis=1) + np.maximum(unchanged, 0)
        return np.concatenate([calibrated, changed.sum(axis=2) - changed[:, k, k]], axis=1)

    def _gather(self, weights: list[Floats]) -> None:
        """Add the visit to the tables' evidence.

        An observation whose row is known with probability w counts w^2 (its Fisher information) and moves the
        row by w times its residual. Plain soft counts would make a table ever surer of what it already says.
        """
        problem, rows = self.problem, self.rows
        precision, contrast = self.precision.mean(), self.contrast.mean()
        w = weights[FEATURES]
        count = (precision * (w**2).sum(axis=0))[:, None]
        pull = np.einsum("tkr,tdr->kdr", w, np.stack(self.features)) - w.sum(axis=0)[:, None] * rows.means
        news = [Evidence(count, count * rows.means + precision * pull)]

        action, outcome = np.full((2, len(w), w.shape[-1]), NOTHING, np.int16)
        for step, taken, seen in self.feedback:
            arrived = seen != NOTHING
            action[step, arrived], outcome[step, arrived] = taken[arrived], seen[arrived]
        taken = one_hot(action, problem.actions)
        asked = one_hot(outcome, problem.answers).swapaxes(0, 1)[:, :, None] * taken[:, problem.items :]
        liked = taken[:, : problem.items] * (outcome == LIKE)[:, None]
        for w, tried, happened, table, now in zip(
            (contrast * weights[LIKES], contrast * weights[ANSWERS]),
            np.split(taken, [problem.items], axis=1),
            (liked, asked),
            (rows.likes, rows.answers),
            self._at_contrast(rows.likes, rows.answers),
            strict=True,
        ):
            count = _tally(w**2, tried)
            news.append(Evidence(count, count * table + _tally(w, happened) - _tally(w, tried) * now))
        keep = np.repeat(np.array([self.settings.memory, RELEARNED_MEMORY], REAL), problem.classes)[
            :, None, None
        ]
        self.gathered = [old.plus(new, keep) for old, new in zip(self.gathered, news, strict=True)]

    def _fit(self) -> Rows:
        """Pooled estimates of the calibrated rows. Relearned rows are shrunk to what any row is like."""
        counts, size, chance = self.counts, self.problem.classes, 1 / self.problem.answers
        features, likes, answers = (
            logged.plus(Evidence(*(x[..., :size, :, :] for x in gathered)))
            for logged, gathered in zip(counts[:3], self.gathered, strict=True)
        )
        new_features, new_likes, new_answers = (
            Evidence(*(x[..., size:, :, :] for x in e)) for e in self.gathered
        )

        self.centre = counts.centre
        signal = (features.shrunk(self.centre, 1e-3) - self.centre) ** 2 / counts.variance
        noise = 1 / (features.count + 1)
        cells = max((size - 1) * len(self.centre), 1)
        self.between = (
            np.maximum((signal - noise).sum(axis=(0, 1)), 0.1 * noise.sum(axis=(0, 1))) / cells + 1e-6
        )
        means = [evidence.shrunk(self.centre, 1 / self.between) for evidence in (features, new_features)]

        rate = counts.like_rate
        variance = rate * (1 - rate)
        like_table, doubt = pooled(likes, rate, variance)
        self.unit = utility_unit(like_table, doubt)
        strength = variance / (self.unit / 2) ** 2
        like_rows = as_likes(np.concatenate([like_table, new_likes.shrunk(rate, strength)]))

        flat = Evidence(*(x.reshape(len(x), -1, x.shape[-1]) for x in answers))
        answer_table = pooled(flat, chance, chance)[0].reshape(answers.total.shape)
        answer_spread = ((answer_table - chance) ** 2).sum(axis=(0, 1, 2)) / max(answer_table[..., 0].size, 1)
        return Rows(
            np.concatenate(means),
            like_rows,
            as_answers(
                np.concatenate([answer_table, new_answers.shrunk(chance, chance / (answer_spread + 1e-4))], 1)
            ),
            like_rows**2 + np.concatenate([doubt, variance / (new_likes.count + strength)]),
        )


def _towards(chance: Floats | float, probability: Floats, contrast: Floats) -> Floats:
    return chance + contrast * (probability - chance)


def _tally(weights: Floats, events: Floats) -> Floats:
    """sum_t weights[t, row] events[..., t, action]."""
    return np.einsum("tkr,...tar->...kar", weights, events)
