"""Records in order, what was excluded and why, and the split by entity.

A corpus is a frame sorted by entity and time, with the columns entity, time, text, score and
reference. Missing scores are NaN and missing references are empty.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from efeflow.errors import InputError

SPLITS = ("train", "val", "test")
HELD_OUT = 0.15
MIN_REFERENCES = 8  # in the training set, for a decoder to be trained
MAX_CHARACTERS = 100_000


def order_records(table: pd.DataFrame, min_records: int = 1) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The usable records, and a table (line, entity, reason) of the rest.

    An entity's records with the same time become one: texts are joined and scores averaged.
    """
    table = table.reindex(columns=["entity", "time", "text", "score", "reference"])
    table["score"] = table["score"].astype(float)
    for column in ("text", "reference"):
        table[column] = [" ".join(x.split()) if isinstance(x, str) else "" for x in table[column]]
        if len(long := table.index[table[column].str.len() > MAX_CHARACTERS]):
            raise InputError(f"line {long[0]}: the {column} has more than {MAX_CHARACTERS:,} characters")
    faults = {
        "no entity": table["entity"].isna(),
        "no time": table["time"].isna(),
        "no text": table["text"] == "",
        "repeats an earlier line": table.duplicated(),
    }
    reason = pd.Series(np.select(list(faults.values()), list(faults), ""), index=table.index, dtype=object)
    sizes = table[reason == ""].groupby("entity")["time"].nunique()
    short = table["entity"].isin(sizes.index[sizes < min_records])
    reason[short & (reason == "")] = f"entity has fewer than {min_records} records"
    excluded = pd.DataFrame({"line": table.index, "entity": table["entity"], "reason": reason.astype(str)})
    kept = table[reason == ""].sort_values(["entity", "time", "text", "reference"])
    if kept.empty:
        raise InputError(f"no usable records: {', '.join(reason.unique())}")
    if kept.duplicated(["entity", "time"]).any():
        merge = {"text": _joined, "score": "mean", "reference": _joined}
        kept = kept.groupby(["entity", "time"], as_index=False).agg(merge)
    return kept.reset_index(drop=True), excluded[reason != ""].reset_index(drop=True)


def _joined(texts: pd.Series) -> str:
    return " ".join(dict.fromkeys(filter(None, texts)))


def random_split(entities: Sequence[str], seed: int) -> dict[str, list[str]]:
    """70/15/15 of the entities, whatever their order."""
    shuffled = np.random.default_rng(seed).permutation(sorted(set(entities))).tolist()
    if len(shuffled) < len(SPLITS):
        raise InputError(f"a split by entity needs at least 3 entities, and there are {len(shuffled)}")
    held = max(1, round(HELD_OUT * len(shuffled)))
    return {"train": shuffled[2 * held :], "val": shuffled[held : 2 * held], "test": shuffled[:held]}


def fold_split(records: pd.DataFrame, fold: int, folds: int, seed: int) -> dict[str, list[str]]:
    """One fold of the entities outside the test set as `test`, with 15% of the others as `val`."""
    entities = records.loc[records["split"] != "test", "entity"].unique()
    if len(entities) < folds + 2:
        raise InputError(f"{folds} folds need {folds + 2} entities outside the test set, not {len(entities)}")
    shuffled = np.random.default_rng(seed).permutation(sorted(entities))
    rest = np.random.default_rng([seed, fold]).permutation(np.delete(shuffled, np.s_[fold::folds])).tolist()
    held = max(1, round(HELD_OUT * len(rest)))
    return {"train": rest[held:], "val": rest[:held], "test": shuffled[fold::folds].tolist()}


def apply_split(records: pd.DataFrame, split: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """The records of the entities in the split, with a column `split`."""
    part_of: dict[str, str] = {}
    for part in SPLITS:
        for entity in split[part]:
            if part_of.setdefault(entity, part) != part:
                raise InputError(f"entity {entity!r} is in both {part_of[entity]} and {part}")
    records = records.assign(split=records["entity"].map(part_of)).dropna(subset="split")
    for part in SPLITS:
        if not (records["split"] == part).any():
            raise InputError(f"no entity listed under {part!r} has usable records")
    return records.reset_index(drop=True)


def rows_of(records: pd.DataFrame, *parts: str) -> np.ndarray:
    """Row numbers of some parts of the split."""
    return np.flatnonzero(records["split"].isin(parts))


def positions(records: pd.DataFrame) -> np.ndarray:
    """How many records of its entity come before each record."""
    return records.groupby("entity", sort=False).cumcount().to_numpy()


def known_scores(records: pd.DataFrame) -> pd.Series:
    """The latest score known at each record."""
    return records.groupby("entity", sort=False)["score"].ffill()
