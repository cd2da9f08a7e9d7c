"""The hybrid agent inside a user's own loop."""

import json
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from efeflow.errors import InputError
from efeflow.hybrid import state
from efeflow.hybrid.explanation import Explanation, explain
from efeflow.hybrid.mixer import Mixer
from efeflow.hybrid.protocol import REAL, Feedback, Floats, Log
from efeflow.hybrid.simulation import learned_encoder
from efeflow.hybrid.vocabulary import Vocabulary, as_name, encode_log, log_columns, standardised
from efeflow.settings.checking import checked
from efeflow.settings.hybrid import Strategy
from efeflow.settings.merging import merged
from efeflow.writing import replacing

FORMAT_VERSION = 1
MAX_SAVED_BYTES = 2**31


class Choice(NamedTuple):
    """An action to carry out. Hand `ticket` back to `learn` with the outcome."""

    action: str
    ticket: int
    classes: dict[str, float]
    explanation: Explanation


class HybridAgent:
    """Recommends or asks, one step at a time, and learns from outcomes whenever they arrive.

    `log` is a DataFrame, or a mapping of columns, with one row for each past step in order: user, class,
    action, outcome (blank if none came), and a column for each of `features`. `questions` gives each
    question's answers. `steps` is the length of a usual visit (by default the log's median) and `delay` the
    steps by which a like is usually late. `strategy` holds changes to the settings of `mix`.
    """

    def __init__(
        self,
        log: Any,
        items: Iterable[Any],
        questions: Mapping[Any, Iterable[Any]] | None = None,
        features: Sequence[str] = (),
        *,
        steps: int | None = None,
        delay: int = 0,
        strategy: Strategy | Mapping[str, Any] | None = None,
        seed: int = 0,
    ) -> None:
        columns = log_columns(log, features)
        task = {
            "items": tuple(map(as_name, items)),
            "questions": {as_name(q): tuple(map(as_name, said)) for q, said in (questions or {}).items()},
            "features": tuple(features),
            "classes": tuple(sorted(set(map(as_name, columns["class"])))),
            "steps": int(np.median(list(Counter(columns["user"]).values()))) if steps is None else steps,
            "delay": delay,
        }
        words = checked(Vocabulary, task)
        if not isinstance(strategy, Strategy):
            strategy = checked(Strategy, merged(Strategy().model_dump(), dict(strategy or {})))
        if strategy.encoder == "oracle" or strategy.based_on:
            raise InputError("the oracle encoder and `based_on` exist only in the simulated study")
        encoded, self._centre, self._spread = encode_log(columns, words)
        self._start(words, strategy, encoded)
        self._rng = np.random.default_rng(seed)
        self._first_ticket = 0
        self._awaited: list[int | None] = []  # this visit's actions; None once the outcome is in

    def _start(self, words: Vocabulary, strategy: Strategy, log: Log) -> None:
        self._words = words
        self._mixer = Mixer(
            words.problem, log, strategy, learned_encoder(words.problem, log, strategy), runs=1
        )
        self._mixer.begin_visit()

    def act(self, features: Any = (), among: Iterable[Any] | None = None) -> Choice:
        """Choose the next action for the present user, from all actions or from those in `among`."""
        words = self._words
        seen = standardised(words.feature_values(features), self._centre, self._spread)
        available = np.full((len(words.actions), 1), among is None)
        if among is not None:
            available[[words.action_number(action) for action in among]] = True
        if not available.any():
            raise InputError("`among` leaves no action to choose")
        decision = self._mixer.act(seen, self._rng.random(1), available)
        self._awaited.append(int(decision.action[0]))
        explanation = explain(decision, 0, words.actions, list(self._mixer.members))
        classes = dict(zip(words.classes, decision.classes[:, 0].tolist(), strict=True))
        return Choice(explanation.action, self._first_ticket + len(self._awaited) - 1, classes, explanation)

    def learn(self, ticket: int, outcome: Any) -> bool:
        """Take in a like (True), a dislike (False) or an answer. Gives False if that user has left."""
        if not isinstance(ticket, int | np.integer) or not 0 <= ticket < self._first_ticket + len(
            self._awaited
        ):
            raise InputError(f"{ticket!r:.40} is not the `ticket` of a choice that this agent has made")
        step = int(ticket) - self._first_ticket
        if step < 0:
            return False
        action = self._awaited[step]
        if action is None:
            raise InputError(f"ticket {ticket} has had its outcome already")
        self._mixer.learn(
            Feedback(step, np.array([action]), np.array([self._words.outcome_number(action, outcome)]))
        )
        self._awaited[step] = None
        return True

    def next_user(self) -> None:
        """End the visit, learn from it as a whole, and reset the belief about the user."""
        if self._awaited:
            self._mixer.end_visit()
            self._mixer.begin_visit()
            self._first_ticket, self._awaited = self._first_ticket + len(self._awaited), []

    def save(self, path: str | Path) -> None:
        """Write all that the agent has learned, and its present visit, to one .npz file."""
        arrays: list[Floats] = [self._centre, self._spread]
        header = {
            "format_version": FORMAT_VERSION,
            "words": self._words.model_dump(),
            "strategy": self._mixer.strategy.model_dump(),
            "rng": self._rng.bit_generator.state,
            "first_ticket": self._first_ticket,
            "awaited": self._awaited,
            "mixer": state.describe(self._mixer, arrays),
        }
        with replacing(Path(path)) as file:
            np.savez_compressed(file, *arrays, header=np.frombuffer(json.dumps(header).encode(), np.uint8))

    @classmethod
    def load(cls, path: str | Path, trusted_code: Iterable[str] = ()) -> Self:
        """An agent that goes on exactly where the saved one stood.

        A file that uses your own agents names their code, which is imported only if it is in `trusted_code`.
        """
        try:
            header, arrays = _read(Path(path))
            words, strategy = Vocabulary(**header["words"]), Strategy(**header["strategy"])
            if unknown := {agent.code.root for agent in strategy.agents.custom.values()} - set(trusted_code):
                raise InputError(f"{path} would run {min(unknown)}: list that in `trusted_code` to allow it")
            agent = cls.__new__(cls)
            agent._start(words, strategy, _placeholder_log(words))
            state.restore(header["mixer"], arrays, agent._mixer)
            agent._centre, agent._spread = arrays[:2]
            agent._first_ticket, agent._awaited = header["first_ticket"], header["awaited"]
            agent._rng = np.random.default_rng()
            agent._rng.bit_generator.state = header["rng"]
        except InputError:
            raise
        except (
            OSError,
            EOFError,
            ValueError,
            LookupError,
            TypeError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            raise InputError(f"{path} cannot be read as a saved agent: {error!r:.200}") from error
        return agent


def _read(path: Path) -> tuple[dict[str, Any], list[Floats]]:
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_SAVED_BYTES:
            raise InputError(f"{path} holds more than {MAX_SAVED_BYTES} bytes")
    with np.load(path, allow_pickle=False) as file:
        header = json.loads(file["header"].tobytes())
        if header["format_version"] != FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {header['format_version']}; this efeflow reads {FORMAT_VERSION}"
            )
        return header, [file[f"arr_{i}"] for i in range(len(file) - 1)]


def _placeholder_log(words: Vocabulary) -> Log:
    """Enough to build a mixer, all of whose state is then replaced."""
    classes = np.arange(len(words.classes), dtype=np.int16).reshape(-1, 1, 1)
    features = np.zeros((len(classes), 1, len(words.features), 1), REAL)
    return Log(classes, features, np.zeros_like(classes), np.zeros_like(classes))
