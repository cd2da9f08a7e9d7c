from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from efeflow import InputError
from efeflow.aide.corpus import apply_split, fold_split, random_split
from efeflow.aide.pooling import pool, summarise
from efeflow.aide.synthetic import academic_corpus
from efeflow.aide.trend import FALLING, FLAT, RISING, UNKNOWN, define_trend
from efeflow.pipeline.records import read_records
from efeflow.settings.aide import Columns, Outlook
from efeflow.stats.bootstrap import Bootstrap


def test_records_are_ordered_merged_and_accounted_for(tmp_path):
    lines = [
        "007,10,late,3",
        "007,9,early,1",
        "007,9,also,2",
        "007,9,also,2",
        "007,,x,1",
        "007,11,,1",
        ",1,x,1",
        "NA,1,x,",
    ]
    (tmp_path / "r.csv").write_text("\n".join(["entity,time,text,score", *lines]))
    records, excluded = read_records(tmp_path / "r.csv", dict(Columns()), min_records=2)
    assert records[["entity", "time", "text", "score"]].to_numpy().tolist() == [
        ["007", 9, "also early", 1.5],
        ["007", 10, "late", 3],
    ]
    assert dict(zip(excluded["line"], excluded["reason"], strict=True)) == {
        5: "repeats an earlier line",
        6: "no time",
        7: "no text",
        8: "no entity",
        9: "entity has fewer than 2 records",
    }


def test_the_split_is_70_15_15_by_entity_whatever_the_order():
    entities = [f"e{i}" for i in range(100)]
    split = random_split(entities * 2, 3)
    assert [len(part) for part in split.values()] == [70, 15, 15]
    assert set().union(*split.values()) == set(entities)
    assert split == random_split(entities[::-1], 3) != random_split(entities, 4)


def test_an_entity_cannot_be_in_two_parts(records):
    with pytest.raises(InputError, match="in both train and test"):
        apply_split(records, {"train": ["Aldara"], "val": ["Brendara"], "test": ["Aldara"]})


def test_folds_test_every_other_entity_once_and_never_see_the_test_set(records):
    others = sorted(set(records.loc[records["split"] != "test", "entity"]))
    folds = [fold_split(records, k, 5, 0) for k in range(5)]
    assert sorted(entity for fold in folds for entity in fold["test"]) == others
    assert all(sorted(fold["train"] + fold["val"] + fold["test"]) == others for fold in folds)


def test_the_trend_counts_the_threshold_as_a_move_and_cuts_midway():
    scores = [30, 40, 45, 35, np.nan, 35, 70, 70]
    records = pd.DataFrame({"entity": list("aaaaaabb"), "score": scores, "split": "train"})
    trend = define_trend(records, Outlook(horizon=1, flat_below=10))
    assert trend.realised(records).tolist() == [RISING, FLAT, FALLING, UNKNOWN, FLAT, UNKNOWN, FLAT, UNKNOWN]
    assert trend.cut == 7.5
    with pytest.raises(InputError, match="lower `horizon`"):
        define_trend(records, Outlook(horizon=6))
    with pytest.raises(InputError, match="lower `flat_below`"):
        define_trend(records, Outlook(horizon=1, flat_below=11))


def test_intervals_resample_entities_and_not_records():
    trials = pd.DataFrame({"strategy": "aide", "entity": np.arange(4000) // 100})
    trials["consistency"] = trials["entity"] % 2
    row = summarise(pool(trials), Bootstrap(2000, 0, 0.95)).iloc[0]
    assert row["ci_high"] - row["ci_low"] == pytest.approx(2 * 1.96 * 0.5 / 40**0.5, rel=0.1)


def test_the_bundled_corpus_is_the_generators():
    bundled = pd.read_csv(Path(__file__).parents[2] / "resources/aide/academic_synthetic.csv")
    pd.testing.assert_frame_equal(bundled, academic_corpus(), check_dtype=False)
