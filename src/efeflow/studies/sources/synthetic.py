"""Generated crowds, for the bundled example, the tests and the benchmarks."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from efeflow.inference.confusion import Floats
from efeflow.inference.maths import sample


class Crowd(NamedTuple):
    """Tables of integers, and the matrices [source, report, truth] that generated them."""

    reports: pd.DataFrame
    truth: pd.DataFrame
    confusion: Floats


def generate_crowd(
    items: int,
    sources: int,
    classes: int,
    per_item: int,
    *,
    imbalance: float = 1.0,
    skill: float = 0.6,
    careless: float = 0.15,
    misleading: float = 0.0,
    seed: int = 0,
) -> Crowd:
    """Draw a crowd in which some sources are far busier than others.

    The first class is ``imbalance`` times as common as the last. A source recognises the class with a
    probability of its own, ``skill`` on average, and otherwise guesses with a bias; a ``careless`` share only
    guess. A ``misleading`` share of reports see the item's look-alike class, mostly on the same few items,
    which makes the sources dependent.
    """
    rng = np.random.default_rng(seed)
    frequencies = np.geomspace(imbalance, 1, classes)
    truth, lookalike = rng.choice(classes, (2, items), p=frequencies / frequencies.sum())
    skills = (rng.beta(6 * skill, 6 * (1 - skill), sources) * (rng.random(sources) >= careless))[
        :, None, None
    ]
    guesses = (
        rng.dirichlet(np.ones(classes), classes).T + rng.dirichlet(np.ones(classes), sources)[..., None]
    ) / 2
    guesses = np.where(skills > 0, guesses, guesses.mean(axis=2, keepdims=True))
    confusion = skills * np.eye(classes) + (1 - skills) * guesses

    # Adding 0, 1, 2, ... to sorted draws makes an item's sources distinct.
    draws = np.sort(rng.random((items, per_item)) ** 2 * (sources - per_item + 1)).astype(int)
    item, source = np.repeat(np.arange(items), per_item), (draws + np.arange(per_item)).ravel()
    difficulty = rng.beta(0.5, 0.5 * (1 - misleading) / misleading, items) if misleading else np.zeros(items)
    seen = np.where(rng.random(len(item)) < difficulty[item], lookalike[item], truth[item])
    report = sample(confusion[source, :, seen], rng.random(len(item)))
    return Crowd(
        pd.DataFrame({"item": item, "source": source, "report": report}),
        pd.DataFrame({"item": np.arange(items), "truth": truth}),
        confusion,
    )


def example() -> tuple[pd.DataFrame, pd.DataFrame]:
    """The bundled reports and truth: 400 photographs of three animals, 250 of them with a gold label."""
    reports, truth, _ = generate_crowd(400, 24, 3, 7, imbalance=2, misleading=0.2)
    animals = np.array(["fox", "badger", "marten"])
    for table, column in ((reports, "report"), (truth, "truth")):
        table["item"], table[column] = table["item"].map("photo{:03}".format), animals[table[column]]
    reports["source"] = reports["source"].map("source{:02}".format)
    return reports, truth.sample(250, random_state=0).sort_index()
