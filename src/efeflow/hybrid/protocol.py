"""What encoders, agents and the mixer tell each other.

Many independent runs advance together, and runs are the last axis of every array. The tables of one run
are tiny, so this is the only layout in which numpy's inner loops are long. Actions are the items, then the
questions. An item's outcome is 0 (dislike) or 1 (like); a question's is its answer.
"""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]  # float32, which numpy's stubs lose track of in arithmetic
Integers = NDArray[np.integer]
Mask = NDArray[np.bool_]

REAL = np.float32
TINY = 1e-20
LIKE = 1
NOTHING = -1


class Problem(NamedTuple):
    """All that an agent is told about its task."""

    classes: int
    items: int
    questions: int
    answers: int
    steps: int
    delay: int

    @property
    def actions(self) -> int:
        """The number of items and questions."""
        return self.items + self.questions


class Log(NamedTuple):
    """Past visits with their classes shown. NOTHING marks a missing outcome, or a step past the end."""

    classes: Integers  # [user, step, run]
    features: Floats  # [user, step, feature, run]
    actions: Integers  # [user, step, run]
    outcomes: Integers  # [user, step, run]


class Belief(NamedTuple):
    """The shared encoder's view of the present user."""

    classes: Floats  # [class, run]
    likes: Floats  # [class, item, run]: P(like)
    answers: Floats  # [answer, class, question, run]: P(answer)
    utility: Floats  # [class, item, run]
    utility_error: Floats  # [class, item, run]: the standard error of `utility`, where it is still learned
    drift: Floats  # [run]: the chance that the class is redrawn before the next step


class Situation(NamedTuple):
    """One decision."""

    step: int
    features: Floats  # [feature, run]
    belief: Belief
    horizon: Floats  # [action, 1]: steps of the visit that could still use the action's outcome
    available: Mask  # [action, run]


class Feedback(NamedTuple):
    """The outcome of the action taken at `step`, which may be some steps ago."""

    step: int
    action: Integers  # [run]
    outcome: Integers  # [run]: NOTHING in the runs where none has arrived


class Forecast(NamedTuple):
    """An agent's predictions, by which the mixer judges its reliability."""

    classes: Floats  # [class, run]
    likes: Floats  # [item, run]: P(like)


class Terms(NamedTuple):
    """The parts of an agent's G, each [action, run]. All are costs: less is better."""

    epistemic: Floats
    pragmatic: Floats
    risk: Floats
    ambiguity: Floats


class Encoder(Protocol):
    """s_t = phi(o_t, h_t): the belief that all agents of a mixture share."""

    def begin_visit(self) -> None:
        """Meet a new user."""

    def perceive(self, features: Floats) -> Belief:
        """Advance one step."""

    def learn(self, feedback: Feedback) -> None:
        """Take in an outcome, at the step to which it belongs."""

    def end_visit(self) -> Floats:
        """Learn from the visit, and give the classes in hindsight, [step, class, run]."""


class Member(ABC):
    """An agent. Only `score` has to be written; runs must not influence each other."""

    def __init__(self, problem: Problem, log: Log, settings: Any) -> None:
        self.problem = problem
        self.settings = settings

    def begin_visit(self) -> None:  # noqa: B027
        """Meet a new user."""

    def forecast(self, situation: Situation) -> Forecast:
        """Called at every step, before `score`, even while the gate skips the agent."""
        belief = situation.belief
        return Forecast(belief.classes, expected(belief.classes, belief.likes))

    @abstractmethod
    def score(self, situation: Situation) -> Terms:
        """Judge every action. The gate may skip this call, so it must not change the agent."""

    def learn(self, feedback: Feedback) -> None:  # noqa: B027
        """Take in an outcome."""

    def end_visit(self, hindsight: Floats) -> None:  # noqa: B027
        """Learn from the shared encoder's smoothed classes, [step, class, run]."""


def expected(classes: Floats, table: Floats) -> Floats:
    """sum_k q(k) table[k], from [class, run] and [class, action, run]."""
    return np.einsum("kr,kar->ar", classes, table)


def per_action(problem: Problem, items: Floats | float = 0.0, questions: Floats | float = 0.0) -> Floats:
    """Join values for the items and values for the questions into [action, run]."""
    runs = np.broadcast_shapes(np.shape(items)[-1:], np.shape(questions)[-1:], (1,))
    values = np.empty((problem.actions, *runs), REAL)
    values[: problem.items], values[problem.items :] = items, questions
    return values


def one_hot(index: Integers, size: int) -> Floats:
    """[..., run] to [..., size, run]. An index outside the range gives zeros."""
    return (index[..., None, :] == np.arange(size, dtype=index.dtype)[:, None]).astype(REAL)


def of_action(values: Floats, action: Integers) -> Floats:
    """values[..., action[r], r] for each run r."""
    runs = values.shape[-1]
    position = action.astype(np.intp) * runs + np.arange(len(action)) % runs
    return values.reshape(*values.shape[:-2], -1).take(position, axis=-1)
