import numpy as np
import pytest

from efeflow.errors import InputError
from efeflow.pipeline.config import load_config
from efeflow.settings.sensor import SensorWorld
from efeflow.studies import action, identities
from efeflow.studies.sensor import strategies
from efeflow.studies.sensor.models import sensor_model
from efeflow.studies.sensor.world import draw_trials, training_hits

TRUTH = np.array([0.55, 0.65, 0.85, 0.80, 0.80])


def draw(trials, seeds=1, **world):
    return draw_trials([np.random.default_rng(0)] * seeds, trials, TRUTH, SensorWorld(**world))


def test_correlated_sensors_keep_their_reliabilities():
    states, reports = draw(200_000, correlation=0.5, sensors=[3, 4])
    right = (reports == states[..., None])[0]
    np.testing.assert_allclose(right.mean(axis=0), TRUTH, atol=0.005)
    assert (right[:, 2] & right[:, 3]).mean() == pytest.approx(0.5 * 0.8 + 0.5 * 0.85 * 0.8, abs=0.005)
    assert (right[:, 2] & right[:, 4]).mean() == pytest.approx(0.85 * 0.8, abs=0.005)


def test_drift_is_linear_and_spares_other_sensors():
    states, reports = draw(3, seeds=10_000, drift=2, sensors=[3])
    right = (reports == states[..., None]).mean(axis=0)
    np.testing.assert_allclose(right[:, 2:4], [[0.85, 0.8], [0.5, 0.8], [0.15, 0.8]], atol=0.02)


def test_poisoned_labels_pull_estimates_towards_chance():
    hits = training_hits([np.random.default_rng(0)], 100_000, TRUTH, SensorWorld(poisoned_labels=0.3))
    np.testing.assert_allclose(hits[0] / 100_000, 0.7 * TRUTH + 0.3 * (1 - TRUTH), atol=0.005)


@pytest.mark.parametrize("threshold", [0.5, 0.77, 0.9, 1.0])
def test_adaptive_sensing_equals_a_loop_over_log_odds(threshold):
    reports = draw(300).reports
    forecasts = strategies.stop_when_confident(
        strategies.belief_path(sensor_model(TRUTH), reports), 2, threshold
    )
    for trial, seen in enumerate(reports[0]):
        odds = np.cumsum((2 * seen - 1) * np.log(TRUTH / (1 - TRUTH)))
        read = 2
        while read < 5 and 1 / (1 + np.exp(-abs(odds[read - 1]))) < threshold:
            read += 1
        assert forecasts.observations[0, trial] == read
        assert forecasts.beliefs[0, trial, 1] == pytest.approx(1 / (1 + np.exp(-odds[read - 1])))


def test_rounding_breaks_neither_a_tie_nor_a_threshold():
    path = strategies.belief_path(sensor_model([0.9] * 6), np.array([[[1, 1, 1, 0, 0, 0]]]))
    assert path[-1].tolist() == [[[0.5, 0.5]]]
    assert strategies.stop_when_confident(path, 1, 0.9).observations.item() == 1


def test_rivals_spend_exactly_the_adaptive_budget():
    rng, reports = np.random.default_rng(1), draw(97, seeds=3).reports
    spent = rng.integers(2, 6, (3, 97))
    rivals = strategies.at_equal_budget(sensor_model(TRUTH), reports, spent, [rng] * 3)
    for forecasts in rivals.values():
        np.testing.assert_array_equal(forecasts.observations.sum(axis=1), spent.sum(axis=1))
    assert np.ptp(rivals["even"].observations, axis=1).max() == 1


def test_contradicting_certain_sensors_get_a_message():
    with pytest.raises(InputError, match="contradict each other"):
        strategies.belief_path(sensor_model([1.0, 1.0]), np.array([[[0, 1]]]))


def test_a_world_that_the_agent_rules_out_is_an_error():
    with pytest.raises(InputError, match="rules out"):
        action.expected_scores(action.sensing_model(0.9, 0), action.sensing_model(1.0, 0), 4)


def test_a_perfect_inspection_has_no_loss():
    model = action.sensing_model(1.0, 0.15)
    scores = action.expected_scores(model, model, 4)["always_inspect"]
    assert (scores["accuracy"], scores["log_loss"], scores["entropy"]) == (1, 0, 0)


def test_the_identity_check_notices_a_wrong_core(monkeypatch):
    (case,) = identities.random_cases(1, 0)
    core = identities.expected_free_energy
    monkeypatch.setattr(identities, "expected_free_energy", lambda *a, **k: core(*a, **k) / 2)
    assert np.abs(identities.efe_residuals(case, 2)).min() > 0.1


@pytest.mark.parametrize(
    ("sensor", "message"),
    [
        ({"initial_sensors": 4}, "misleading_reliabilities needs a value for each of 4"),
        ({"worlds": {"mine": {"drift": 1, "sensors": [6]}}}, "worlds.mine.sensors names sensor 6"),
        ({"reliabilities": [0.8, 1.2]}, "sensor.reliabilities.1"),
        ({"seeds": 10_000, "trials": 10_000}, "at most 50,000,000"),
    ],
)
def test_an_impossible_design_is_refused_by_name(sensor, message):
    with pytest.raises(InputError, match=message):
        load_config({"sensor": sensor})
