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


def test_declared_evidence_has_mean_one_over_all_reports():
    rng = np.random.default_rng(5)
    confusion, prior = rng.dirichlet(np.ones(3), (3, 3)).swapaxes(1, 2), np.array([0.5, 0.3, 0.2])
    reports = np.array(list(product(range(3), repeat=6))).reshape(-1, 2, 3)
    chance = (confusion[np.arange(3), reports].prod(axis=2) @ prior).prod(axis=1)
    evidence = np.exp(declared_evidence(reports, confusion, prior))
    np.testing.assert_allclose(chance @ evidence, [1, 1])
    assert evidence.std(axis=0).min() > 0


def test_certain_sources_that_disagree_refute_their_model():
    evidence = declared_evidence(
        np.array([[[0, 0, 0], [0, 1, 1]]]), np.array([np.eye(2)] * 3), np.full(2, 0.5)
    )
    assert alarm_times(evidence, 0.05) == 2


FLAT = np.full(3, 1 / 3)


def crowd(rng, copying=0.0, runs=300, items=300, sources=5):
    """Three classes, and for each run a truth drawn from a posterior worth six labels a class."""
    concentration = np.broadcast_to(6 * (0.15 + 0.55 * np.eye(3)), (runs, sources, 3, 3))
    confusion = rng.standard_gamma(concentration)
    confusion /= confusion.sum(axis=2, keepdims=True)
    columns = confusion[np.arange(runs)[:, None], :, :, rng.integers(0, 3, (runs, items))]
    reports = sample(columns, rng.random((runs, items, sources)))
    return np.where(rng.random((runs, items, 1)) < copying, reports[..., :1], reports), concentration


def test_parameter_uncertainty_is_not_mistaken_for_misfit():
    rng = np.random.default_rng(6)
    reports, concentration = crowd(rng)
    assert alarm_rate(declared_evidence(reports, concentration[0] / 6, FLAT)) > 0.5
    assert alarm_rate(fitted_evidence(reports, concentration, FLAT, 0.05, rng)) <= 0.05


def test_a_fitted_model_is_refuted_when_sources_copy_or_guess():
    rng = np.random.default_rng(7)
    copied, concentration = crowd(rng, copying=0.6)
    assert alarm_rate(fitted_evidence(copied, concentration, FLAT, 0.05, rng)) > 0.95
    assert (
        alarm_rate(fitted_evidence(rng.integers(0, 3, copied.shape), 10 * concentration, FLAT, 0.05, rng))
        > 0.95
    )


def test_one_source_is_no_evidence_against_a_fit():
    rng = np.random.default_rng(8)
    evidence = fitted_evidence(np.ones((1, 50, 1), int), np.ones((1, 1, 3, 3)), FLAT, 0.05, rng)
    np.testing.assert_array_equal(evidence, np.zeros((1, 50)))
