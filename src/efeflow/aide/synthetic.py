"""The generator of the bundled corpus: invented research projects with quarterly progress notes.

A project improves, declines, holds steady, turns, or is volatile. Its notes hint at what comes next, so
the text carries information that the scores do not. Nothing in it is real.
"""

import numpy as np
import pandas as pd

KINDS = ("improving", "declining", "steady", "peak", "recovery", "volatile")
_STEMS = ("Al", "Bren", "Cor", "Dal", "Els", "Fen", "Gal", "Hol", "Ister", "Jun", "Kes", "Lor")
_ENDINGS = ("dara", "mere", "vik", "thorn", "isca", "wen")
_TOPICS = (
    "field survey",
    "simulation study",
    "archive work",
    "laboratory trial",
    "software release",
    "interview study",
)
_PARTNERS = ("Norvale", "Estbrook", "Marlowen", "Quillon", "Tessary", "Vantor", "Ombria", "Halcott", "Ruvena")
# For a falling, flat and rising score: how the quarter went, and the signs of what is to come.
_EVENTS = (
    (
        "{name} missed a milestone in the {topic}.",
        "Work on the {topic} stalled this quarter.",
        "A draft from {name} was returned for major changes.",
    ),
    (
        "{name} continued the {topic} as planned.",
        "Routine work on the {topic} went on.",
        "{name} filed its usual report on the {topic}.",
    ),
    (
        "{name} completed a milestone in the {topic}.",
        "The {topic} produced strong results.",
        "A paper from {name} was accepted.",
    ),
)
_SIGNS = (
    ("staff turnover", "a funding gap", "equipment delays"),
    ("an even workload", "a settled team", "a fixed budget"),
    ("new funding", "additional staff", "better data access"),
)
_ASIDES = (
    "The team met {partner} Institute {count} times.",
    "There are {count} open tasks on the plan.",
    "A seminar was held with {partner} College.",
    "The supervisor logged {count} meetings.",
)
_STATUS = (
    ("The progress score fell to {score} this quarter.", "{name} slipped from {previous} to {score}."),
    ("The progress score remains at {score} this quarter.", "{name} is unchanged at {score}."),
    ("The progress score rose to {score} this quarter.", "{name} climbed from {previous} to {score}."),
)
_OUTLOOKS = (
    (
        "Performance is expected to decline",
        "{name} is likely to weaken",
        "The trend suggests that results will fall",
    ),
    ("Little change is expected", "{name} is likely to stay stable", "Results should be unchanged"),
    (
        "Performance is expected to improve",
        "{name} is likely to strengthen",
        "The trend suggests that results will rise",
    ),
)
_ADVICE = (
    ("The committee recommends a revised work plan.", "Closer supervision is advised."),
    ("The committee recommends keeping to the work plan.", "The usual supervision is enough."),
    ("The committee recommends preparing a publication.", "Lighter supervision is advised."),
)


def _drift(kind: str, length: int, rng: np.random.Generator) -> np.ndarray:
    """The expected change of score into each quarter."""
    pace, turned = rng.uniform(1.8, 3.0), np.arange(length) > rng.integers(4, length - 6)
    slopes: dict[str, float | np.ndarray] = {
        "improving": 0.8,
        "declining": -0.8,
        "peak": 1 - 2.0 * turned,
        "recovery": 2.0 * turned - 1,
    }
    return pace * np.broadcast_to(slopes.get(kind, 0.0), length)


def _project(name: str, kind: str, rng: np.random.Generator) -> list[dict[str, object]]:
    length = int(rng.integers(9, 15))
    drift = _drift(kind, length + 3, rng)
    path = np.cumsum(drift + rng.normal(0, 5 if kind == "volatile" else 1, len(drift)))
    scores = np.rint(path - path.mean() + rng.uniform(45, 70)).clip(0, 100).astype(int)
    topic, partner, start = rng.choice(_TOPICS), rng.choice(_PARTNERS), int(rng.integers(8))
    rows = []
    for t in range(length):
        move = int(np.sign(scores[t] - scores[t - 1])) + 1 if t else 1
        ahead = int(np.digitize(drift[t + 1 : t + 4].sum(), (-3, 3)))
        hinted, foreseen = (ahead if rng.random() < sure else int(rng.integers(3)) for sure in (0.7, 0.85))
        sign = rng.choice(_SIGNS[hinted])
        text = f"{rng.choice(_EVENTS[move])} The lead of {{name}} reports {sign}. {rng.choice(_ASIDES)}"
        status = rng.choice(_STATUS[move]) if t else "The progress score starts at {score}."
        reason = f" because of {sign}" if hinted == foreseen and rng.random() < 0.6 else ""
        reference = f"{status} {rng.choice(_OUTLOOKS[foreseen])}{reason}. {rng.choice(_ADVICE[foreseen])}"
        facts = {"name": name, "topic": topic, "partner": partner, "count": rng.integers(2, 10)}
        rows.append(
            {
                "entity": name,
                "time": (pd.Timestamp("2019-01-01") + pd.DateOffset(months=3 * (start + t)))
                .date()
                .isoformat(),
                "text": text.format(**facts),
                "score": scores[t],
                "reference": reference.format(name=name, score=scores[t], previous=scores[t - 1]),
                "synthetic_kind": kind,
            }
        )
    return rows


def academic_corpus(entities: int = 72, seed: int = 0) -> pd.DataFrame:
    """A table of records. The defaults give resources/aide/academic_synthetic.csv."""
    rng = np.random.default_rng(seed)
    rows = []
    for i in range(entities):
        rounds, ending = divmod(i // len(_STEMS), len(_ENDINGS))
        name = _STEMS[i % len(_STEMS)] + "".join(_ENDINGS[int(d)] for d in np.base_repr(rounds, 6) if rounds)
        rows += _project(name + _ENDINGS[ending], KINDS[(i + i // len(_STEMS)) % len(KINDS)], rng)
    return pd.DataFrame(rows)
