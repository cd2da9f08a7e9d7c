"""The simulated world against its specification."""

import numpy as np
import pytest

from efeflow.hybrid.protocol import NOTHING
from efeflow.hybrid.world import draw_batch
from efeflow.settings.hybrid import Scenario, World

KINDS = ("stochastic_response", "label_corruption", "feature_perturbation", "state_mismatch")


def regime_of(user=0, **scenario):
    batch = draw_batch(World(), [(Scenario(log_users=1, **scenario), 3)])
    return type(batch.truth.regimes)(*(part[..., 0] for part in batch.truth.regime(user)))


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_noise_acts_alone(kind):
    clean, noisy = regime_of(noise=0), regime_of(noise=0.4, **{k: k == kind for k in KINDS})
    p = clean.likes
    likes, answers = {
        "stochastic_response": (1 / (1 + np.exp(-np.log(p / (1 - p)) / 1.4)), clean.answers),
        "label_corruption": (0.6 * p + 0.2, 0.6 * clean.answers + 0.4 / 3),
        "feature_perturbation": (p, clean.answers),
        "state_mismatch": (
            0.8 * p + 0.2 * p[[1, 2, 3, 4, 5, 0]],
            0.8 * clean.answers + 0.2 * clean.answers[:, [1, 2, 3, 4, 5, 0]],
        ),
    }[kind]
    assert noisy.likes == pytest.approx(likes, abs=1e-6)
    assert noisy.answers == pytest.approx(answers, abs=1e-6)
    assert noisy.spread == pytest.approx(2.6 if kind == "feature_perturbation" else 1)
    assert noisy.utility == pytest.approx(2 * p - 1, abs=1e-6)


def test_clean_tables():
    clean = regime_of(noise=0)
    assert np.diag(clean.likes) == pytest.approx(0.9)
    assert np.diag(clean.likes, 6) == pytest.approx(0.75)
    assert ((clean.likes > 0.1) & (clean.likes < 0.5)).sum() == 60
    assert ((clean.answers > 0.9).sum(axis=1) == 2).all()  # every answer belongs to a pair of classes


def test_draws_follow_the_tables():
    batch = draw_batch(World(users=1500), [(Scenario(noise=0.35), 0)])
    regime, classes = batch.truth.regime(0), batch.truth.classes[..., 0]
    outcomes, features = batch.observations.outcomes[..., 0], batch.observations.features[..., 0]
    for k in range(6):
        seen = outcomes[classes == k]
        assert seen[:, :12].mean(axis=0) == pytest.approx(regime.likes[k, :, 0], abs=0.03)
        assert (seen[:, 12:] == 2).mean(axis=0) == pytest.approx(regime.answers[2, k, :, 0], abs=0.03)
        mean = 0.825 * regime.means[k, :, 0] + 0.175 * regime.means[(k + 1) % 6, :, 0]
        assert features[classes == k].mean(axis=0) == pytest.approx(mean, abs=0.12)
    assert (np.diff(classes) != 0).mean() == pytest.approx(0.04 * 5 / 6, abs=0.004)


def test_drift_and_delay_switch_off():
    still = draw_batch(World(), [(Scenario(drift=0, delay=0), 0)])
    assert not np.diff(still.truth.classes, axis=1).any()
    assert (still.observations.log.outcomes != NOTHING).all()
    log = draw_batch(World(), [(Scenario(), 0)]).observations.log
    assert ((log.outcomes == NOTHING) == ((log.actions < 12) & (np.arange(25)[:, None] > 22))).all()


def test_tastes_rotate_among_three_classes_in_alternate_periods():
    flipflop = {"phases": [{}, {"shifts": ["taste"]}]}
    before, during, after = (regime_of(user, **flipflop) for user in (9, 10, 20))
    assert (before.utility != during.utility).any(axis=1).sum() == 3
    assert sorted(map(tuple, before.utility)) == sorted(map(tuple, during.utility))
    assert (before.means == during.means).all() and (before.utility == after.utility).all()
