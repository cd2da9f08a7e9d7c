from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import efeflow
from efeflow.settings.sources import Prices, Splits
from efeflow.studies.sources.data import encode
from efeflow.studies.sources.splits import divide, run_splits
from efeflow.studies.sources.synthetic import generate_crowd
from efeflow.studies.sources.tempering import fit_tempering


def one_split(data, error_price=500, **settings):
    (split,) = run_splits(data, Splits(seeds=1, frontier=(), **settings), Prices(error=error_price), 0.05)
    return split


def means(result):
    table = result.replicates.pivot_table("value", "strategy", "metric")
    return table.assign(pooled_error=result.calibration.groupby("strategy")["error"].sum())


@pytest.mark.parametrize("labelled_fraction", [0.02, 0.3])
def test_held_out_truth_never_reaches_a_prediction(labelled_fraction):
    reports, truth, _ = generate_crowd(300, 15, 3, 5, misleading=0.2)
    data = encode(reports, truth)
    before = one_split(data, labelled_fraction=labelled_fraction)
    held_out = truth["item"].isin(data.items[~before.labelled])
    wrong = np.where(truth["item"] % 5, (truth["truth"] + 1) % 3, 99)  # 99 is a label that no source gave
    changed = encode(reports, truth.assign(truth=np.where(held_out, wrong, truth["truth"])))
    after = one_split(changed, labelled_fraction=labelled_fraction)
    np.testing.assert_equal(after.predictions, before.predictions)
    np.testing.assert_equal(after.frontier, before.frontier)


def test_labelled_truth_reaches_learned_but_not_unsupervised():
    data = encode(*generate_crowd(300, 15, 3, 5)[:2])
    before, after = (
        one_split(data).predictions,
        one_split(replace(data, labels=(data.labels + 1) % 3)).predictions,
    )
    np.testing.assert_equal(after["unsupervised"], before["unsupervised"])
    assert np.abs(after["learned"].probabilities - before["learned"].probabilities).mean() > 0.3


def test_adaptive_ignores_the_reports_that_it_did_not_buy():
    reports, truth, _ = generate_crowd(400, 6, 2, 6, careless=0)
    data = encode(reports, truth)
    before = one_split(data, error_price=20)
    # Every item starts from the same belief, so those that stop after one report all asked the best source.
    stopped = data.items[before.scored & (before.predictions["adaptive"].observations == 1)]
    best = efeflow.label_items(reports, truth).sources.set_index("source")["information"].idxmax()
    unbought = reports["item"].isin(stopped) & (reports["source"] != best)
    after = one_split(
        encode(reports.assign(report=reports["report"] ^ unbought.astype(int)), truth), error_price=20
    )
    assert unbought.sum() > 200
    np.testing.assert_equal(after.predictions["adaptive"], before.predictions["adaptive"])
    assert not np.allclose(
        after.predictions["learned"].probabilities, before.predictions["learned"].probabilities
    )


@pytest.mark.parametrize(
    ("gold", "expected"), [(100, (30, 30, 70)), (10, (3, 30, 7)), (1, (0, 30, 1)), (0, (0, 30, 70))]
)
def test_splits_of_any_amount_of_truth(gold, expected):
    labelled, warm, scored = divide(np.arange(100) < gold, Splits(), np.random.default_rng(0))
    assert (labelled.sum(), warm.sum(), scored.sum()) == expected
    assert warm[labelled].all() and not (scored & warm).any()


def test_tempering_undoes_five_copies_of_one_report_and_leaves_independent_ones():
    rng = np.random.default_rng(0)
    truth, sizes = rng.integers(2, size=4000), np.full(4000, 5)
    evidence = np.log(np.array([[0.8, 0.2], [0.2, 0.8]]))[truth ^ (rng.random((5, 4000)) < 0.2)]
    copies, independent = 5 * evidence[0], evidence.sum(axis=0)
    assert fit_tempering(copies, sizes, truth).apply(copies, sizes).max(axis=1) == pytest.approx(
        0.8, abs=0.02
    )
    exact = np.exp(independent) / np.exp(independent).sum(axis=1, keepdims=True)
    assert fit_tempering(independent, sizes, truth).apply(independent, sizes) == pytest.approx(
        exact, abs=0.03
    )


@pytest.mark.parametrize(
    ("size", "shape"),
    [
        ((1500, 800, 20, 5), {"imbalance": 20, "misleading": 0.15}),
        ((2000, 200, 2, 5), {"imbalance": 20, "misleading": 0.1}),
        ((3000, 3000, 3, 3), {}),
        ((1000, 60, 4, 10), {"misleading": 0.3}),
    ],
    ids=["many classes", "imbalance", "sparse sources", "dependence"],
)
def test_defaults_hold_on_crowds_of_other_shapes(size, shape):
    table = means(
        efeflow.compare_strategies(*generate_crowd(*size, **shape, seed=1)[:2], seeds=3, frontier=())
    )
    learned, adaptive = table.loc["learned"], table.loc["adaptive"]
    assert learned["accuracy"] > table["accuracy"]["majority"]
    assert learned["pooled_error"] < 0.06
    assert learned["log_loss"] < table["log_loss"]["uncalibrated"] + 0.003
    assert adaptive["accuracy"] > learned["accuracy"] - 0.015
    assert adaptive["share_of_reports"] < 0.9


def test_real_crowds(reference_data):
    prototype = {"rte": 0.925, "temporal": 0.940, "bluebird": 0.897, "face": 0.660}
    dawid_skene = np.mean([0.9275, 0.9416, 0.8889, 0.6404])  # crowd-kit 1.4.2, by benchmarks/sources.py
    tables, unsupervised = {}, []
    for name in prototype:
        reports, truth = (
            pd.read_csv(reference_data / "crowd" / name / f"{f}.csv") for f in ("reports", "truth")
        )
        tables[name] = means(efeflow.compare_strategies(reports, truth, frontier=()))
        unsupervised.append(efeflow.aggregate_reports(reports).merge(truth).eval("label == truth").mean())
    table = pd.concat(tables).swaplevel()
    learned, adaptive = table.loc["learned"], table.loc["adaptive"]
    assert (learned["accuracy"] - pd.Series(prototype)).abs().max() <= 0.01
    for calibrated in (learned, adaptive):
        assert calibrated["pooled_error"].mean() <= 0.05 and calibrated["pooled_error"]["face"] <= 0.08
        assert (calibrated["log_loss"] < table.loc["uncalibrated", "log_loss"]).all()
    loss = learned["accuracy"] - adaptive["accuracy"]
    assert adaptive["share_of_reports"].mean() <= 0.35 and loss.mean() <= 0.005 and loss.max() <= 0.01
    assert np.mean(unsupervised) >= dawid_skene
