"""Replay on ratings tables."""

import numpy as np
import pandas as pd
import pytest

from efeflow import InputError
from efeflow.hybrid.replay import replay_split, split_users
from efeflow.pipeline.steps.hybrid.ratings import read_ratings
from efeflow.settings.hybrid import Ratings, Replay, Strategy

EXAMPLE = Ratings(file="bundled:hybrid/ratings.csv", factors=4)
MIX = {"mix": Strategy()}


def mean_ratings(ratings, settings, seed):
    users, picks = replay_split(ratings, MIX, settings, seed)
    return {name: ratings[users[:, None], items].mean() for name, items in picks.items()}


def test_picks_are_rated_distinct_and_better_than_popular_ones():
    ratings = read_ratings(EXAMPLE).to_numpy()
    users, picks = replay_split(ratings, MIX, EXAMPLE, 0)
    for items in picks.values():
        assert not np.isnan(ratings[users[:, None], items]).any()
        assert all(len(set(row)) == 10 for row in items)
    means = mean_ratings(ratings, EXAMPLE, 0)
    assert means["random"] < means["most_popular"] < means["mix"] - 0.1 < means["oracle"]


def test_ratings_that_were_not_picked_have_no_effect():
    ratings = read_ratings(EXAMPLE).to_numpy()
    users, picks = replay_split(ratings, MIX, EXAMPLE, 1)
    hidden = np.zeros(ratings.shape, bool)
    hidden[users] = True
    hidden[users[:, None], picks["mix"]] = False
    junk = np.where(hidden, -7 * ratings, ratings)
    assert (replay_split(junk, MIX, EXAMPLE, 1)[1]["mix"] == picks["mix"]).all()


def test_users_with_no_choice_are_only_trained_on():
    ratings = np.where(np.arange(5) < np.array([5, 2, 4, 3, 5, 1])[:, None], 1.0, np.nan)
    trained, held_out = split_users(ratings, Replay(picks=2), np.random.default_rng(0))
    assert {1, 5} < set(trained) and sorted([*trained, *held_out]) == [0, 1, 2, 3, 4, 5]


def test_order_names_and_repeated_rows_do_not_matter(tmp_path):
    rows = pd.read_csv(EXAMPLE.file.path)
    mine = pd.concat([rows, rows[:3]]).sample(frac=1, random_state=0).rename(columns={"rating": "Stars"})
    mine.to_csv(tmp_path / "mine.csv", sep=";", index=False)
    settings = Ratings(file=tmp_path / "mine.csv", columns={"rating": "Stars"})
    pd.testing.assert_frame_equal(read_ratings(settings), read_ratings(EXAMPLE))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [("a,x,1\nb,x,2\na,x,3\n", "line 4: user a has another"), ("a,x,1\na,y,2\n", "lower `picks`")],
)
def test_bad_tables_name_their_cause(tmp_path, rows, cause):
    (tmp_path / "r.csv").write_text("user,item,rating\n" + rows)
    with pytest.raises(InputError, match=cause):
        read_ratings(Ratings(file=tmp_path / "r.csv"))


def test_jester(reference_data):
    settings = Ratings(file=reference_data / "ratings/jester_core30.csv")
    ratings = read_ratings(settings).to_numpy()
    means = pd.DataFrame([mean_ratings(ratings, settings, seed) for seed in range(10)]).mean()
    assert means[["random", "most_popular", "oracle"]].tolist() == pytest.approx([1.42, 3.05, 5.73], abs=0.04)
    assert means["mix"] > 3.18
