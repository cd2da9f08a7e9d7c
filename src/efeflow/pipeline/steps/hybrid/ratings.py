"""Replay the strategies on a user's ratings table."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import trange

from efeflow.errors import InputError
from efeflow.hybrid.replay import replay_split
from efeflow.pipeline.reading import read_user_table
from efeflow.pipeline.tables import write_parts, write_table
from efeflow.settings.hybrid import Ratings, Strategy

MAX_CELLS = 50_000_000  # users x items
log = logging.getLogger(__name__)


def read_ratings(settings: Ratings) -> pd.DataFrame:
    """The most-rated items' ratings as [user, item], in an order that does not depend on the file's."""
    path = settings.file.path
    columns = {"user": "id", "item": "id", "rating": "number"}
    rename = {str(ours): theirs for ours, theirs in settings.columns.items()}
    rows = read_user_table(path, columns, rename=rename, blank_ok={"rating"}).dropna().drop_duplicates()
    if (again := rows.duplicated(["user", "item"])).any():
        user, item, _ = rows[again].iloc[0]
        raise InputError(
            f"{path}, line {again.idxmax()}: user {user} has another rating of item {item} above; keep one"
        )
    counts = rows.groupby("item").size()
    if len(counts) > settings.items:
        log.info("using the %d most-rated of %d items (the setting `items`)", settings.items, len(counts))
        rows = rows[rows["item"].isin(counts.nlargest(settings.items).index)]
    rated = rows.groupby("user").size()
    if (rated > settings.picks).sum() < 2 * settings.classes:
        raise InputError(
            f"{path}: only {(rated > settings.picks).sum()} users rated more than {settings.picks} items, "
            f"and {2 * settings.classes} are needed: lower `picks`"
        )
    if len(rated) * min(len(counts), settings.items) > MAX_CELLS:
        raise InputError(
            f"{path}: users x items may be at most {MAX_CELLS}: lower `items`, or use a sample of the users"
        )
    return rows.pivot(index="user", columns="item", values="rating")


def run(trials: Path, replicates: Path, settings: Ratings, strategies: dict[str, Strategy]) -> None:
    """Utility is the mean rating of the picks, regret its distance from the best picks in hindsight."""
    table = read_ratings(settings)
    ratings = table.to_numpy(float)
    rows: list[tuple[str, int, str, float]] = []

    def picks_of(seed: int) -> pd.DataFrame:
        users, picks = replay_split(ratings, strategies, settings, seed)
        earned = {name: ratings[users[:, None], items] for name, items in picks.items()}
        best = earned["oracle"]
        for name, got in earned.items():
            metrics = {"utility": got, "regret": best - got, "accuracy": got >= best[:, -1:]}
            rows.extend((name, seed, metric, values.mean()) for metric, values in metrics.items())
        shape = len(picks), len(users), settings.picks
        strategy, user, step = np.indices(shape).reshape(3, -1)
        return pd.DataFrame(
            {
                "strategy": pd.Categorical.from_codes(strategy, list(picks)),
                "seed": seed,
                "user": pd.Categorical.from_codes(users[user], table.index),
                "step": step,
                "item": pd.Categorical.from_codes(np.ravel(list(picks.values())), table.columns),
                "rating": np.ravel(list(earned.values())),
            }
        )

    write_parts(map(picks_of, trange(settings.splits, desc="splits", disable=None)), trials)
    write_table(pd.DataFrame(rows, columns=["strategy", "seed", "metric", "value"]), replicates)
