import numpy as np
import pytest
from scipy import stats

from efeflow.pipeline.revisions import Candidates
from efeflow.settings.sensor import SensorWorld
from efeflow.studies.action import sensing_likelihood, sensing_model
from efeflow.studies.revision import decide
from efeflow.studies.sensor.models import sensor_model
from efeflow.studies.sensor.revision import against, refit
from efeflow.studies.sensor.world import draw_trials

TRUTH = [0.55, 0.65, 0.85, 0.80, 0.80]


def reports(reliabilities, trials=1000, **world):
    return draw_trials(
        [np.random.default_rng(0)], trials, np.array(reliabilities), SensorWorld(**world)
    ).reports[0]


@pytest.mark.parametrize("gain", [-0.3, 0.0, 0.1, 0.5])
def test_the_decision_is_a_one_sided_paired_t_test(gain):
    parent, noise = np.random.default_rng(1).normal(size=(2, 40))
    child = parent + noise + gain
    test = stats.ttest_rel(child, parent, alternative="greater")
    decision = decide(parent, child, alpha=0.1)
    assert decision.gain_low == pytest.approx(test.confidence_interval(0.9).low)
    assert decision.accepted == (test.pvalue < 0.1)


def test_edge_cases_of_the_decision():
    finite, ruled_out = np.array([-1.0, -2.0]), np.array([-0.1, -np.inf])
    assert decide(ruled_out, finite).accepted
    assert not decide(finite, ruled_out).accepted
    assert not decide(finite, finite).accepted
    assert not decide(finite[:1], finite[:1] + 1).accepted
    assert decide(finite, finite + 1, objection="unsound")[-2:] == (False, "unsound")


def test_reliabilities_are_recovered_without_labels():
    fit = refit(reports(TRUTH, 20_000), 0.05)
    assert fit.identified and fit.usable
    np.testing.assert_allclose(fit.reliabilities, TRUTH, atol=0.015)


@pytest.mark.parametrize(
    ("drawn", "usable", "cause"),
    [
        (reports([0.8]), False, "fewer than three"),
        (reports([0.9, 0.7]), False, "fewer than three"),
        (reports(TRUTH, correlation=0.8, sensors=[1, 2]), False, "do not agree as independent"),
        (reports([0.5, 0.7, 0.9]), True, "no three sensors"),
    ],
)
def test_a_case_that_needs_labels_says_so(drawn, usable, cause):
    fit = refit(drawn, 0.05)
    assert (fit.identified, fit.usable) == (False, usable)
    assert fit.caveat.startswith("not identifiable without labels") and cause in fit.caveat


def test_a_true_model_of_lying_sensors_is_not_replaced_by_its_mirror_image():
    liars = 1 - np.array(TRUTH)
    fit = refit(reports(liars), 0.05)
    assert against(sensor_model([0.95, 0.85, 0.55]), fit) is fit
    verdict = against(sensor_model(liars[:3]), fit)
    assert not verdict.usable and "mirror image" in verdict.caveat


def test_a_candidate_keeps_its_parents_preferences(tmp_path):
    parent = sensing_model(0.85, 0.4)
    digest, child = Candidates(tmp_path).propose(parent, sensing_likelihood(0.6))
    assert (tmp_path / f"{digest}.md").exists() and child.A[1, 2] == 0.6
    for tensor in "BCD":
        np.testing.assert_array_equal(getattr(child, tensor), getattr(parent, tensor))
