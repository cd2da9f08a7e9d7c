from itertools import product

import numpy as np
import pytest

from efeflow.inference.maths import sample
from efeflow.stats.disagreement import declared_evidence, fitted_evidence
from efeflow.stats.sequential import STAKES, alarm_times, log_evidence, log_wealth, summarise_alarms


def alarm_rate(evidence):
    return summarise_alarms(alarm_times(evidence, 0.05)).rate


def test_evidence_has_mean_one_over_all_sequences():
    """The predictions depend on the past, as a learning agent's do."""
    steps, rng = 6, np.random.default_rng(0)
    observed = np.array(list(product(range(3), repeat=steps)))
    previous = np.pad(observed[:, :-1], ((0, 0), (1, 0)))
    predicted = rng.dirichlet(np.ones(3), (steps, 3))[np.arange(steps), previous]
    chance = np.take_along_axis(predicted, observed[..., None], -1).prod(axis=(1, 2))
    evidence = np.exp(log_evidence(predicted, observed, previous % 2))
    np.testing.assert_allclose(chance @ evidence, 1)
    assert evidence.max() > 20


def test_wealth_equals_the_sum_over_starting_steps():
    payoffs = np.random.default_rng(1).exponential(size=(2, 1, 70))
    waiting = np.append(1, 50 / (100 + np.arange(70)))
    factors = 1 - STAKES[:, None, None] * (1 - payoffs[:, 0])
    for t in (0, 31, 32, 69):
        started = sum(
            (waiting[s] - waiting[s + 1]) * factors[..., s : t + 1].prod(-1).mean() for s in range(t + 1)
        )
        assert np.exp(log_wealth(payoffs)[0, t]) == pytest.approx(started + waiting[t + 1])


def test_evidence_looks_neither_ahead_nor_at_other_runs():
    rng = np.random.default_rng(2)
    predicted, observed = rng.dirichlet(np.ones(4), (5, 90)), rng.integers(0, 4, (5, 90))
    whole = log_evidence(predicted, observed)
    np.testing.assert_allclose(log_evidence(predicted[3:4, :40], observed[3:4, :40]), whole[3:4, :40])


def test_an_impossible_observation_is_an_immediate_alarm():
    evidence = log_evidence(np.tile([1.0, 0.0], (2, 4, 1)), np.array([[0, 0, 1, 0], [0, 0, 0, 0]]))
    np.testing.assert_array_equal(alarm_times(evidence, 0.05), [3, np.nan])


def test_overwhelming_evidence_stays_finite():
    evidence = log_evidence(np.tile([1 - 1e-12, 1e-12], (1, 5000, 1)), np.ones((1, 5000), int))
    assert np.isfinite(evidence).all() and evidence[0, -1] > 100


@pytest.mark.parametrize("truth", [[0.3, 0.7], [0.97, 0.03], [0.5, 0.5]])
def test_a_late_fault_is_found_and_nothing_before_it(truth):
    predicted = np.tile([0.8, 0.2], (200, 1300, 1))
    world = np.where(np.arange(1300)[:, None] < 1000, predicted, truth)
    times = alarm_times(
        log_evidence(predicted, sample(world, np.random.default_rng(3).random((200, 1300)))), 0.05
    )
    assert np.mean(times <= 1000) <= 0.05
    assert np.isfinite(times).mean() > 0.95


def test_contexts_reveal_errors_that_cancel():
    contexts = np.arange(400) % 2
    observed = (np.random.default_rng(4).random((100, 400)) < 0.3 + 0.4 * contexts).astype(int)
    flat = np.full((100, 400, 2), 0.5)
    assert alarm_rate(log_evidence(flat, observed)) <= 0.05
    assert alarm_rate(log_evidence(flat, observed, contexts)) > 0.95


def test_silent_runs_count_in_the_median_delay():
    assert summarise_alarms(np.array([2, 8, np.nan])) == (3, pytest.approx(2 / 3), 8)
    assert np.isnan(summarise_alarms(np.array([2, np.nan, np.nan])).median_delay)


def test_declared_evidence_has_mean_one_on_sparse_unordered_rows():
    rng = np.random.default_rng(5)
    item, source = np.array([7, 2, 7, 2, 9, 7]), np.array([0, 1, 3, 2, 0, 1])
    confusion, prior = rng.dirichlet(np.ones(3), (4, 3)).swapaxes(1, 2), np.array([0.5, 0.3, 0.2])
    report = np.array(list(product(range(3), repeat=6)))
    chance = np.prod([confusion[source, report][:, item == i].prod(1) @ prior for i in (2, 7, 9)], axis=0)
    evidence = np.exp(declared_evidence(item, source, report, confusion, prior))
    np.testing.assert_allclose(chance @ evidence, [1, 1, 1])
    assert evidence.std(axis=0).min() > 0


def crowd(rng, runs=300, items=400, sources=25, labels=6, copying=0.0):
    """Three classes, and for each run a truth drawn from a wide posterior."""
    concentration = np.broadcast_to(labels * (0.15 + 0.55 * np.eye(3)), (runs, sources, 3, 3))
    confusion = rng.standard_gamma(concentration)
    confusion /= confusion.sum(axis=2, keepdims=True)
    item = np.repeat(np.arange(items), rng.integers(1, 6, items))
    source = np.concatenate([rng.choice(sources, n, replace=False) for n in np.bincount(item)])
    truth = rng.integers(0, 3, (runs, items))[:, item]
    report = sample(confusion[np.arange(runs)[:, None], source, :, truth], rng.random(truth.shape))
    copied = rng.random((runs, items))[:, item] < copying
    return item, source, np.where(copied, report[:, np.searchsorted(item, item)], report), concentration


def test_parameter_uncertainty_is_not_mistaken_for_misfit():
    rng = np.random.default_rng(6)
    item, source, report, concentration = crowd(rng, sources=5)
    prior = np.full((len(report), 3), 1e9)
    plug_in = declared_evidence(item, source, report, concentration[0] / 6, np.full(3, 1 / 3))
    assert alarm_rate(plug_in) > 0.5
    assert alarm_rate(fitted_evidence(item, source, report, concentration, prior, 0.05, rng)) <= 0.05


@pytest.mark.parametrize(("copying", "least", "most"), [(0.0, 0, 0.05), (0.5, 0.95, 1)])
def test_a_fitted_model_is_refuted_only_when_sources_copy(copying, least, most):
    rng = np.random.default_rng(7)
    item, source, report, concentration = crowd(rng, runs=100, copying=copying)
    evidence = fitted_evidence(item, source, report, concentration, np.full((100, 3), 1e9), 0.05, rng)
    assert least <= alarm_rate(evidence) <= most


def test_single_reports_are_no_evidence_against_a_fit():
    rows, rng = np.arange(50), np.random.default_rng(8)
    evidence = fitted_evidence(
        rows, rows % 2, np.ones((1, 50), int), np.ones((1, 2, 2, 2)), np.ones((1, 2)), 0.05, rng
    )
    np.testing.assert_array_equal(evidence, np.zeros((1, 50)))
