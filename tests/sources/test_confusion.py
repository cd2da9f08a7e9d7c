import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from efeflow.inference import confusion
from efeflow.inference.confusion import Reports, fit_confusion, fit_labelled, log_joint
from efeflow.studies.sources.learning import held_out_beliefs
from efeflow.studies.sources.synthetic import generate_crowd


def coded(items, sources, classes, per_item, **shape):
    crowd = generate_crowd(items, sources, classes, per_item, **shape)
    reports = Reports.from_rows(*crowd.reports.to_numpy().T, items, sources, classes)
    return reports, crowd.truth["truth"].to_numpy(), crowd.confusion


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(2, 5), st.booleans())
def test_the_joint_is_bayes_rule_with_proper_distributions(seed, classes, symmetric):
    rng = np.random.default_rng(seed)
    observed = rng.integers(-1, classes, (12, 4))
    reports = Reports.from_matrix(observed, classes)
    fit = fit_confusion(reports, rng.integers(-1, classes, 12), symmetric=symmetric)
    expected = np.tile(fit.prior, (12, 1))
    for item, source in zip(*np.nonzero(observed >= 0), strict=True):
        expected[item] *= fit.confusion[source, observed[item, source]]
    assert fit.confusion.sum(axis=1) == pytest.approx(1)
    assert np.exp(fit.own_log_joint()) == pytest.approx(expected)
    assert np.exp(log_joint(reports, fit.confusion, fit.prior)) == pytest.approx(expected)


def test_matrices_are_recovered_without_labels():
    reports, _, true = coded(20_000, 5, 3, 5, imbalance=3)
    fit = fit_confusion(reports)
    assert np.abs(fit.confusion - true).max() < 0.03
    assert fit.prior == pytest.approx(np.array([3, 3**0.5, 1]) / (4 + 3**0.5), abs=0.015)


def test_symmetric_fit_recovers_accuracies():
    rng, accuracy = np.random.default_rng(0), np.array([0.3, 0.65, 0.85, 0.8, 0.8])
    observed = rng.integers(2, size=(10_000, 1)) ^ (rng.random((10_000, 5)) > accuracy)
    fit = fit_confusion(Reports.from_matrix(observed, 2), symmetric=True)
    assert fit.accuracy == pytest.approx(accuracy, abs=0.02)
    assert fit.confusion[:, 0, 0] == pytest.approx(fit.confusion[:, 1, 1])


def test_a_repeated_pair_counts_as_one_report():
    reports = Reports.from_rows([0, 0, 0, 0, 0], [0, 0, 0, 0, 1], [1, 1, 1, 0, 0], 1, 2, 2)
    assert reports.votes().tolist() == [[1.25, 0.75]]
    assert reports.sizes.tolist() == [2]


@pytest.mark.parametrize("classes", [2, 12])
def test_held_out_beliefs_match_a_refit_without_the_item(classes):
    reports, labels, _ = coded(150, 40, classes, 4)
    fit = fit_labelled(reports, labels)
    refits = []
    for item in range(20):
        without = fit_labelled(reports, np.where(np.arange(150) == item, -1, labels))
        refits.append(log_joint(reports, without.confusion, without.prior)[item])
    assert np.abs(held_out_beliefs(fit, labels).log_joint[:20] - refits).max() < 0.08
    assert np.abs(fit.own_log_joint()[:20] - refits).max() > 0.5


def test_blocks_do_not_change_the_result(monkeypatch):
    reports, labels, _ = coded(200, 20, 3, 4)
    fit, visible = fit_confusion(reports), np.arange(800) % 3 > 0
    whole = held_out_beliefs(fit, labels, visible).log_joint
    monkeypatch.setattr(confusion, "_BLOCK_CELLS", 50)
    assert held_out_beliefs(fit, labels, visible).log_joint == pytest.approx(whole)
