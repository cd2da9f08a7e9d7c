from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

import efeflow
from efeflow import InputError, Model
from efeflow.inference import operators
from efeflow.inference.maths import sample

SENSOR = Model([[0.9, 0.2], [0.1, 0.8]])


def test_joint_tensors_are_the_products_of_their_parts(model, enumerated):
    for name in "ABCD":
        assert_allclose(getattr(model, name), getattr(enumerated(model), name), atol=1e-15)


def test_updates_are_bayes_rule_on_the_joint(model, enumerated):
    joint = enumerated(model)
    prior = np.random.default_rng(0).dirichlet(np.ones(model.n_states))
    possible = joint.A.any(axis=1)
    both = joint.A[possible] * prior
    seen = np.array(joint.outcomes)[possible]
    posteriors = efeflow.update_beliefs(model, np.tile(prior, (len(seen), 1)), seen)
    assert_allclose(posteriors, both / both.sum(axis=1, keepdims=True), atol=1e-14)
    assert_allclose(
        efeflow.variational_free_energy(model, posteriors, seen, prior), -np.log(both.sum(axis=1))
    )


def test_virtual_evidence_mixes_likelihoods_and_not_posteriors():
    assert_allclose(
        efeflow.update_beliefs_virtual(SENSOR, [0.5, 0.5], [0.75, 0.25]), np.array([0.7, 0.35]) / 1.05
    )
    assert_allclose(efeflow.update_beliefs_virtual(SENSOR, [0.3, 0.7], [0.5, 0.5]), [0.3, 0.7])


def test_zeros_in_the_prior_stay_zeros_and_free_energy_stays_finite():
    posterior = efeflow.update_beliefs(SENSOR, [1.0, 0.0], 1)
    assert posterior.tolist() == [1, 0]
    assert efeflow.variational_free_energy(SENSOR, posterior, 1, [1.0, 0.0]) == pytest.approx(-np.log(0.1))
    assert efeflow.variational_free_energy(SENSOR, [0.5, 0.5], 1, [1.0, 0.0]) == np.inf


def test_many_modalities_do_not_underflow():
    model = Model([[[1e-3, 2e-3], [1 - 1e-3, 1 - 2e-3]]] * 200)
    assert_allclose(efeflow.update_beliefs(model, model.D, [0] * 200), [2.0**-200, 1])


@pytest.mark.parametrize(
    ("beliefs", "observations", "message"),
    [
        ([[0.5, 0.5], [1, 0]], [1, 1], "observation 1 of the batch is impossible"),
        ([[0.5, 0.5]], [2], r"observations\[0\] is 2"),
        ([[0.5, 0.5]], [-1], "from 0 to 1"),
        ([[0.5, 0.5]], [0.5], "whole number"),
        ([[0.5, 0.5]], [0, 1], "1 beliefs but 2 observations"),
        ([[0.5, 0.6]], [0], "sums to 1.1"),
        ([[1.5, -0.5]], [0], "negative"),
        ([[np.nan, 1]], [0], "finite"),
        ([[0.5, 0.25, 0.25]], [0], "shape"),
    ],
)
def test_bad_updates_are_refused(beliefs, observations, message):
    with pytest.raises(InputError, match=message):
        efeflow.update_beliefs(Model(np.eye(2)), beliefs, observations)


def test_a_batch_as_long_as_the_actions_is_still_a_batch(model, enumerated):
    beliefs = np.random.default_rng(0).dirichlet(np.ones(model.n_states), model.n_actions)
    actions = np.arange(model.n_actions)[::-1]
    expected = [enumerated(model).B[..., a] @ q for a, q in zip(actions, beliefs, strict=True)]
    assert_allclose(efeflow.predict_beliefs(model, beliefs, actions), expected, atol=1e-15)
    alone = [efeflow.expected_free_energy(model, q) for q in beliefs]
    assert_allclose(efeflow.expected_free_energy(model, beliefs), alone)


@pytest.mark.parametrize("form", [{}, {"_SMALL": 0, "_SPARSE_COST": 0}, {"_SMALL": 0, "_TRIAL": 0}])
def test_smoothing_is_the_marginal_over_all_paths(model, enumerated, form, monkeypatch):
    for name, value in form.items():
        monkeypatch.setattr(operators, name, value)
    joint = enumerated(model)
    run = efeflow.simulate(model, seeds=[3], steps=3)
    seen, actions = run.observations[0, 0], run.actions[0, 0]
    o = [joint.outcomes.index(tuple(row)) for row in seen]
    mass = np.zeros((3, model.n_states))
    for path in product(range(model.n_states), repeat=3):
        mass[range(3), path] += (
            joint.D[path[0]] * joint.A[o, path].prod() * joint.B[path[1:], path[:-1], actions[:2]].prod()
        )
    assert_allclose(efeflow.smooth_beliefs(model, seen, actions), mass / mass[0].sum(), atol=1e-14)


def test_smoothing_needs_actions_only_where_there_is_a_choice():
    assert_allclose(efeflow.smooth_beliefs(SENSOR, [0, 0]), [[81 / 85, 4 / 85]] * 2)
    with pytest.raises(InputError, match="need 1 joint actions"):
        efeflow.smooth_beliefs(SENSOR.replace(B=np.full((2, 2, 2), 0.5)), [0, 0])
    with pytest.raises(InputError, match="observation 1 is impossible"):
        efeflow.smooth_beliefs(Model(np.eye(2)), [0, 1])


def test_sampling_never_picks_a_zero():
    p = np.array([0, 0.1, 0, 0.7, 0.2 - 1e-15, 0])
    assert sample(p, np.array([0, 0.1, 0.9, np.nextafter(1, 0)])).tolist() == [1, 3, 4, 4]


def test_the_anomaly_score_is_a_smoothed_divergence():
    found = efeflow.detect_anomaly([[1, 0], [0, 1]], [1, 0], threshold=0.5, epsilon=0.5)
    assert_allclose(found.divergence, [0, np.log(3) / 2])
    assert found.anomalous.tolist() == [False, True]
    with pytest.raises(InputError, match="sums to 2"):
        efeflow.detect_anomaly([1, 1], [1, 0], threshold=1)


def test_integrity_is_only_structural():
    assert efeflow.check_integrity(SENSOR.A[::-1]) == (True, None, False)
    assert efeflow.check_integrity(SENSOR.A.T) == (False, "column A[:, 0] sums to 1.1, not 1", False)
