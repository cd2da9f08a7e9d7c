"""A user's own names for items, questions, answers and features, and their calibration log in those names."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from efeflow.errors import InputError
from efeflow.hybrid.protocol import NOTHING, REAL, Floats, Log, Problem
from efeflow.settings.base import Settings
from efeflow.settings.hybrid import MAX_CLASSES

RESPONSES = {"0": 0, "1": 1, "false": 0, "true": 1, "dislike": 0, "like": 1}
MAX_LOG_CELLS = 50_000_000
OUTLIER = 1e3  # standard deviations; beyond this a feature only overflows


def as_name(value: Any) -> str:
    """Names are compared as text. A table with blanks turns the answer 2 into 2.0, so that is "2" too."""
    return str(int(value)) if isinstance(value, float | np.floating) and value.is_integer() else str(value)


class Vocabulary(Settings):
    """The task in the user's words."""

    items: tuple[str, ...] = Field(min_length=2, max_length=1000)
    questions: dict[str, tuple[str, ...]] = Field(max_length=50)
    features: tuple[str, ...] = Field(max_length=1000)
    classes: tuple[str, ...] = Field(min_length=2, max_length=MAX_CLASSES)
    steps: int = Field(ge=1)
    delay: int = Field(ge=0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(set(self.actions)) < len(self.actions):
            raise ValueError("every item and question needs a name of its own")
        for question, answers in self.questions.items():
            if not 2 <= len(set(answers)) == len(answers) <= 16:
                raise ValueError(f"the question {question!r} needs 2 to 16 different answers")
        return self

    @property
    def actions(self) -> tuple[str, ...]:
        """The items, then the questions."""
        return (*self.items, *self.questions)

    @property
    def problem(self) -> Problem:
        """The task in numbers."""
        answers = max(map(len, self.questions.values()), default=2)
        return Problem(
            len(self.classes), len(self.items), len(self.questions), answers, self.steps, self.delay
        )

    def action_number(self, action: Any) -> int:
        """The position of an item or question."""
        if as_name(action) not in self.actions:
            raise InputError(f"{action!r} is neither an item nor a question")
        return self.actions.index(as_name(action))

    def outcome_number(self, action: int, outcome: Any) -> int:
        """0 or 1 for an item, or the position of a question's answer."""
        name, said = self.actions[action], as_name(outcome)
        if name in self.questions:
            if said not in self.questions[name]:
                raise InputError(
                    f"{outcome!r} is not an answer to {name}: expected {', '.join(self.questions[name])}"
                )
            return self.questions[name].index(said)
        if said.lower() not in RESPONSES:
            raise InputError(
                f"{outcome!r} is not a response to the item {name}: expected like or dislike, or 1 or 0"
            )
        return RESPONSES[said.lower()]

    def feature_values(self, features: Any) -> Floats:
        """Finite numbers in the order of `features`, from a sequence or from anything indexed by name."""
        try:
            values = np.array(
                [features[n] for n in self.features] if hasattr(features, "keys") else features, float
            )
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"expected a number for each of the features {self.features}: {error}") from None
        if values.shape != (len(self.features),) or not np.isfinite(values).all():
            raise InputError(
                f"expected a finite number for each of the features {self.features}, not {features!r}"
            )
        return values


def is_blank(value: Any) -> bool:
    """None, empty text, NaN or pandas' NA."""
    return value is None or (
        bool(np.isnan(float(value))) if isinstance(value, Real) else str(value) in ("", "<NA>")
    )


def log_columns(table: Any, features: Sequence[str]) -> dict[str, list[Any]]:
    """The columns of a DataFrame, or of a mapping of lists."""
    names = ("user", "class", "action", "outcome", *features)
    if missing := [name for name in names if name not in table]:
        raise InputError(f"the log has no column {missing[0]!r}")
    columns = {name: list(table[name]) for name in names}
    if len({len(column) for column in columns.values()}) > 1 or not columns["user"]:
        raise InputError("the log's columns must be equally long, and not empty")
    for name in names[:3]:
        if blanks := [row for row, value in enumerate(columns[name], 1) if is_blank(value)]:
            raise InputError(f"row {blanks[0]} of the log has no {name}")
    return columns


def encode_log(columns: Mapping[str, list[Any]], words: Vocabulary) -> tuple[Log, Floats, Floats]:
    """The log as arrays with standardised features, and the features' mean and standard deviation."""
    visits = defaultdict(list)
    for row, user in enumerate(columns["user"]):
        try:
            action, outcome = words.action_number(columns["action"][row]), columns["outcome"][row]
            seen = NOTHING if is_blank(outcome) else words.outcome_number(action, outcome)
            features = words.feature_values([columns[name][row] for name in words.features])
        except InputError as error:
            raise InputError(f"row {row + 1} of the log: {error}") from None
        visits[as_name(user)].append(
            (words.classes.index(as_name(columns["class"][row])), action, seen, *features)
        )
    shape = len(visits), max(map(len, visits.values())), 3 + len(words.features)
    if shape[0] * shape[1] * (shape[2] + len(words.classes)) > MAX_LOG_CELLS:
        raise InputError(
            f"the log is too large at {shape[0]} users of up to {shape[1]} steps: use a sample of it"
        )
    rows = np.full(shape, float(NOTHING))
    for padded, visit in zip(rows, visits.values(), strict=True):
        padded[: len(visit)] = visit
    classes, actions, outcomes = (rows[..., [column]].astype(np.int16) for column in range(3))
    present = rows[classes[..., 0] != NOTHING, 3:]
    centre, spread = present.mean(axis=0), np.where(np.ptp(present, axis=0) > 0, present.std(axis=0), 1)
    return Log(classes, standardised(rows[..., 3:], centre, spread), actions, outcomes), centre, spread


def standardised(features: Floats, centre: Floats, spread: Floats) -> Floats:
    """[..., feature] as [..., feature, 1]: one run."""
    return np.clip((features - centre) / spread, -OUTLIER, OUTLIER).astype(REAL)[..., None]
