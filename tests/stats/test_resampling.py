import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from efeflow.stats import bootstrap, paired
from efeflow.stats.bootstrap import Bootstrap, mean_interval
from efeflow.stats.paired import SignFlip
from efeflow.stats.summary import Comparison, contrast, summarise

BOOTSTRAP = Bootstrap(2000, 42)
FLIP = SignFlip(2000, 7)


@pytest.mark.parametrize("block", [2**21, 1000])
def test_interval_equals_scipys_percentile_bootstrap_however_it_is_blocked(block, monkeypatch):
    monkeypatch.setattr(bootstrap, "_BLOCK", block)
    x = np.random.default_rng(0).gamma(2.0, size=(5, 31))
    theirs = stats.bootstrap(
        (x,), np.mean, axis=-1, n_resamples=2000, method="percentile", rng=np.random.default_rng(42)
    )
    np.testing.assert_allclose(mean_interval(x, BOOTSTRAP), theirs.confidence_interval, rtol=1e-12)


def test_a_constant_has_no_spread_and_one_unit_has_no_interval():
    assert mean_interval(np.full(30, np.log(2)), BOOTSTRAP).tolist() == [np.log(2)] * 2
    assert paired.standard_deviation(np.full(30, 0.1)) == 0
    assert np.isnan(mean_interval([1.0], BOOTSTRAP)).all()


@pytest.mark.parametrize("scale", [1e-20, 1.0, 1e9])
def test_sign_flip_equals_the_enumeration_of_all_patterns_at_any_scale(scale):
    steps = np.array([3, -1, 2, 2, 1, -2, 4, 1, 0, 1])  # whole numbers, so that many patterns tie
    patterns = np.array(list(itertools.product([-1, 1], repeat=10)))
    exact = np.mean(np.abs(patterns @ steps) >= abs(steps.sum()))
    assert paired.sign_flip_test(steps * 0.1 * scale, SignFlip(512, 1)) == exact


def test_drawn_patterns_approach_all_patterns_and_those_equal_scipys():
    d = np.random.default_rng(2).normal(0.3, 1, size=(3, 18)).round(1)
    theirs = stats.permutation_test(
        (d,), np.mean, permutation_type="samples", n_resamples=np.inf, axis=-1, batch=2**14
    )
    np.testing.assert_allclose(paired.sign_flip_test(d, SignFlip(2**17, 1)), theirs.pvalue)
    np.testing.assert_allclose(paired.sign_flip_test(d, SignFlip(100_000, 1)), theirs.pvalue, atol=0.004)


@pytest.mark.parametrize("units", [*range(1, 18), 100])
def test_no_p_is_below_what_that_many_pairs_can_show(units):
    for seed in range(10):
        assert paired.sign_flip_test(np.arange(1.0, units + 1), SignFlip(2000, seed)) >= 2 / 2**units


def test_t_and_sign_tests_equal_scipys():
    d = np.random.default_rng(3).normal(0.3, 1, size=(20, 14)).round(1)
    np.testing.assert_allclose(paired.paired_t_test(d), stats.ttest_1samp(d, 0, axis=1).pvalue)
    theirs = [stats.binomtest(int((row > 0).sum()), int((row != 0).sum())).pvalue for row in d]
    np.testing.assert_allclose(paired.sign_test(d), theirs)


def test_strategies_equal_up_to_rounding_tie():
    d = paired.differences(np.full(8, 0.1 + 0.2), np.full(8, 0.3))
    assert (paired.sign_flip_test(d, FLIP), paired.paired_t_test(d), paired.sign_test(d)) == (1, 1, 1)
    assert np.isnan(paired.effect_size(d))


def test_holm_on_a_worked_example():
    np.testing.assert_allclose(paired.holm([0.04, 0.01, 0.03, 0.005, 0.6]), [0.09, 0.04, 0.09, 0.025, 0.6])


@pytest.fixture
def replicates():
    cells = pd.MultiIndex.from_product(
        [["a", "b", "c"], range(12), ["m"], ["low", "high"]], names=["strategy", "seed", "metric", "noise"]
    ).to_frame(index=False)
    return cells.assign(value=np.random.default_rng(5).normal(size=len(cells)))


def test_summary_does_not_depend_on_row_order_and_counts_only_defined_values(replicates):
    replicates.loc[0, "value"] = np.nan
    keys = ["strategy", "metric", "noise"]
    ours = summarise(replicates, BOOTSTRAP).set_index(keys).sort_index()
    shuffled = summarise(replicates.sample(frac=1, random_state=0), BOOTSTRAP).set_index(keys).sort_index()
    pd.testing.assert_frame_equal(ours, shuffled)
    theirs = replicates.groupby(keys)["value"].agg(["mean", "std", "count"])
    np.testing.assert_allclose(ours[["mean", "sd", "n"]], theirs)


def test_contrasts_pair_by_seed_within_conditions_and_correct_only_the_primary_family(replicates):
    comparisons = [Comparison("primary", "a", "b", "m"), Comparison("exploratory", "c", "a", "m")]
    table = contrast(
        replicates.sample(frac=1, random_state=1), comparisons, BOOTSTRAP, Bootstrap(500, 9), FLIP
    )
    wide = replicates.pivot(index="seed", columns=["strategy", "noise"], values="value")
    assert len(table) == 4
    for row in table.itertuples():
        a, b = wide[row.strategy, row.noise], wide[row.baseline, row.noise]
        assert row.mean == pytest.approx((a - b).mean())
        assert row.dz == pytest.approx((a - b).mean() / (a - b).std())
        assert row.p_t == pytest.approx(stats.ttest_rel(a, b).pvalue)
        expected = mean_interval(a - b, BOOTSTRAP if row.family == "primary" else Bootstrap(500, 9))
        assert [row.ci_low, row.ci_high] == pytest.approx(expected)
    primary = table[table["family"] == "primary"]
    assert primary["p_holm"].min() == pytest.approx(min(1, 2 * primary["p"].min()))
    assert table.loc[table["family"] == "exploratory", "p_holm"].isna().all()


def test_no_comparisons_give_an_empty_table_with_every_column(replicates):
    table = contrast(replicates, [], BOOTSTRAP, BOOTSTRAP, FLIP)
    assert table.empty
    assert {"family", "noise", "p_holm"} <= set(table.columns)


def test_a_repeated_seed_is_refused(replicates):
    with pytest.raises(ValueError, match="twice"):
        summarise(pd.concat([replicates, replicates.head(1)]), BOOTSTRAP)
