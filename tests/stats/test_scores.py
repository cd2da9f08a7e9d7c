import numpy as np
import pytest

from efeflow.stats import calibration, scores


def test_binary_scores_in_closed_form():
    forecasts, truth = np.array([[0.2, 0.8], [0.5, 0.5], [0.5, 0.5], [1.0, 0.0]]), np.array([1, 0, 1, 1])
    assert scores.accuracy(forecasts, truth).tolist() == [1, 1, 0, 0]
    np.testing.assert_allclose(scores.brier(forecasts, truth), [0.04, 0.25, 0.25, 1])
    np.testing.assert_allclose(
        scores.log_loss(forecasts, truth), [-np.log(0.8), np.log(2), np.log(2), np.inf]
    )


def test_bins_are_closed_on_the_left_and_empty_ones_are_left_out():
    cells = calibration.calibration_bins([0.0, 0.5, 0.55, 1.0], [0, 1, 0, 1], bins=10)
    assert (cells.bin.tolist(), cells.size.tolist()) == ([0, 5, 9], [1, 2, 1])
    np.testing.assert_allclose([cells.forecast, cells.frequency], [[0, 0.525, 1], [0, 0.5, 1]])


def test_calibration_error_of_an_overconfident_forecaster():
    assert calibration.calibration_error([0.9] * 10, [1] * 6 + [0] * 4) == pytest.approx(0.3)
