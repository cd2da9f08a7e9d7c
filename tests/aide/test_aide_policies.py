import numpy as np
import pytest
import torch
from scipy import integrate, stats

from efeflow.aide.calibration import Calibration, fit_calibration
from efeflow.aide.dynamics import StateSpaceModel, Step
from efeflow.aide.forecast import Forecaster, fit_desirable
from efeflow.aide.policies import (
    Gaussian,
    candidate_policies,
    gaussian_kl,
    information_gain,
    roll_out,
    track_record,
)
from efeflow.settings.aide import Policies, Preference


class RandomWalk:
    """s' = s + SPREAD e, and member k changes the score by N(s' + DRIFTS[k], VARIANCE)."""

    DRIFTS, SPREAD, VARIANCE = (-0.4, 0.6), 0.5, 0.8
    config = {"members": 2}  # noqa: RUF012

    def roll_out(self, state, noise):
        for draw in noise:
            state = state + self.SPREAD * draw
            mean = state[..., 0] + torch.tensor(self.DRIFTS)[:, None]
            yield Step(state, mean, torch.full_like(mean, self.VARIANCE))


def outcomes(mean, variance, cut):
    low, high = stats.norm.cdf([-cut, cut], mean, np.sqrt(variance))
    return np.array([low, high - low, 1 - high])


def test_equation_13_is_the_expected_divergence_of_posterior_from_prior():
    likelihood = np.random.default_rng(0).dirichlet([0.7] * 3, size=20)  # [hypotheses, outcomes]
    posterior = likelihood / likelihood.sum(axis=0)
    expected = likelihood.mean(axis=0) @ stats.entropy(posterior, np.full((20, 1), 1 / 20))
    assert information_gain(torch.tensor(likelihood.T).reshape(3, 4, 1, 5)).item() == pytest.approx(expected)


def test_the_risk_is_the_integral_that_defines_it():
    q, p = stats.norm(0.3, 0.5), stats.norm(-1, 2)
    expected = integrate.quad(lambda x: q.pdf(x) * (q.logpdf(x) - p.logpdf(x)), -6, 6)[0]
    assert gaussian_kl(torch.tensor(0.3), torch.tensor(0.25), Gaussian(-1, 2)).item() == pytest.approx(
        expected
    )


def test_equation_12_by_rollouts_matches_a_random_walks_closed_form():
    walk, start, steps, horizon, cut, preferred = RandomWalk(), 0.2, 3, 2, 1.0, Gaussian(0.5, 1.5)
    rolled = roll_out(walk, torch.full((1, 1, 1), start), steps, 100_000, horizon, cut, preferred)
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    weights = np.tile(weights / weights.sum() / 2, 2)
    gains, risks = [], []
    for n in range(1, steps + 1):
        spread = walk.SPREAD * np.sqrt(sum(k**2 for k in range(1, n + 1)))  # of the sum of n states
        means = np.concatenate([n * (start + drift) + spread * nodes for drift in walk.DRIFTS])
        given = np.array([outcomes(mean, n * walk.VARIANCE, cut) for mean in means])
        gains.append(stats.entropy(weights @ given) - weights @ stats.entropy(given, axis=1))
        squared = np.mean([(start + d - preferred.mean) ** 2 for d in walk.DRIFTS]) + n * walk.SPREAD**2
        risks.append(
            np.log(preferred.sd / walk.VARIANCE**0.5)
            + (walk.VARIANCE + squared) / (2 * preferred.sd**2)
            - 0.5
        )
        if n == horizon:
            np.testing.assert_allclose(rolled.trend[0, 0], weights @ given, atol=0.004)
    assert rolled.information_gain.item() == pytest.approx(np.mean(gains), rel=0.02)
    assert rolled.risk.item() == pytest.approx(np.mean(risks), rel=0.02)
    assert rolled.change.item() == pytest.approx(horizon * (start + np.mean(walk.DRIFTS)), abs=0.02)


def test_a_batched_rollout_equals_one_policy_at_a_time():
    torch.manual_seed(0)
    model, states = StateSpaceModel((2, 2, 2), 4, 3, True), torch.randn(3, 2, 4)
    given = 5, 9000, 3, 1.0, Gaussian(0, 1)  # more paths than are rolled at once
    for whole, one in zip(
        roll_out(model, states, *given), roll_out(model, states[2:, 1:], *given), strict=True
    ):
        torch.testing.assert_close(whole[2, 1], one[0, 0])


def test_the_track_record_favours_the_policy_that_foresaw_the_changes():
    states = torch.tensor([2.0, -2.0]).expand(6, 2)[..., None]
    change = np.array([np.nan, 2, 2, np.nan, -2, -2])
    record = track_record(RandomWalk(), states, change, [np.arange(3), np.arange(3, 6)])
    lead = (record[:, 0] - record[:, 1]).numpy()
    assert lead[0] == lead[3] == 0
    assert lead[2] > lead[1] > 0 > lead[4] > lead[5]


def test_every_candidate_policy_is_different():
    names, trust = candidate_policies(100)
    assert len(set(names)) == len(trust.unique(dim=0)) == 100


def test_a_preference_changes_the_selected_policy_and_never_the_forecast(study):
    forecaster, records = Forecaster.load(study.model / "dynamics"), study.table("corpus")
    observed = forecaster.observer.observe(records, np.stack(study.table("embeddings")["embedding"]))
    hopeful, gloomy = (
        forecaster.forecast(records, observed, np.arange(100), Policies(), Preference(mean=mean, sd=0.5))
        for mean in (10, -10)
    )
    np.testing.assert_array_equal(hopeful.probabilities, gloomy.probabilities)
    np.testing.assert_array_equal(hopeful.change, gloomy.change)
    assert (hopeful.policies["selected"] != gloomy.policies["selected"]).any()


def test_preferences_are_fitted_by_maximum_likelihood():
    fitted = fit_desirable(np.array([np.nan, -4.0, -2, 0, 1, 5]))
    assert fitted["rising"] == (3, 2)
    assert fitted["falling"] == (-3, 1)
    assert fitted["all"] == pytest.approx(stats.norm.fit([-4, -2, 0, 1, 5]))


@pytest.mark.parametrize("truth", [Calibration(0.7, 1.0), Calibration(0.0, 1.6)])
def test_calibration_finds_the_distortion(truth):
    rng = np.random.default_rng(0)
    given = rng.dirichlet([1] * 3, 8000)
    realised = rng.multinomial(1, truth.apply(given)).argmax(axis=1)
    assert fit_calibration(given, realised, np.ones(8000, bool), 1) == pytest.approx(truth, abs=0.12)
