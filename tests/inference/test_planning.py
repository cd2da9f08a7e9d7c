import json
import tracemalloc
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

import efeflow
from efeflow import InputError, Model, expected_free_energy
from efeflow.inference import operators, planning


def dense(states, actions):
    rng = np.random.default_rng(0)
    return Model(
        rng.dirichlet(np.ones(states), states).T, rng.dirichlet(np.ones(states), (actions, states)).T
    )


@pytest.mark.parametrize("number", range(1, 13))
def test_the_reference_cases(reference_data, number):
    (path,) = (reference_data / "efe").glob(f"{number:02}_*.json")
    case = json.loads(path.read_text())
    model = Model(**{name: case[name] for name in (*"ABCD", "A_dependencies", "B_dependencies")})
    beliefs = efeflow.update_beliefs(model, model.D[None], [case["observation"]])[0]
    terms = efeflow.efe_decomposition(model, beliefs, case["horizon"])
    ours = {
        "joint_posterior": beliefs,
        "efe": expected_free_energy(model, beliefs, case["horizon"]),
        "risk": terms.risk,
        "ambiguity": terms.ambiguity,
    }
    for name, values in ours.items():
        assert_allclose(values, np.ravel(case["exact"][name]), atol=1e-10, rtol=0)
    assert model.controls(efeflow.list_policies(model, case["horizon"])).tolist() == case["policies"]


@pytest.mark.parametrize(
    "form",
    [{}, {"_SMALL": 0, "_SPARSE_COST": 0}, {"_SMALL": 0, "_TRIAL": 0}],
    ids=["dense", "sparse", "factored"],
)
@pytest.mark.parametrize("coupled", [False, True])
def test_every_form_of_a_model_matches_enumeration(model, enumerated, form, coupled, monkeypatch):
    for name, value in form.items():
        monkeypatch.setattr(operators, name, value)
    monkeypatch.setattr(planning, "CHUNK", 2)
    monkeypatch.setattr(planning, "_TREE_BYTES", 16)
    q = np.random.default_rng(1).dirichlet(np.ones(model.n_states)) if coupled else model.D
    gain, utility = enumerated(model).policies(q, 3)
    assert_allclose(expected_free_energy(model, [q, q], 3), [-gain - utility] * 2, atol=1e-12)
    terms = efeflow.efe_decomposition(model, q, 3)
    assert_allclose(
        [terms.information_gain, terms.utility, terms.total], [gain, utility, -gain - utility], atol=1e-12
    )
    single = expected_free_energy(model, q.astype(np.float32), 3, aggregate="mean")
    assert single.dtype == np.float32
    assert_allclose(3 * single, -gain - utility, atol=1e-4)


def test_a_second_copy_of_a_perfect_sensor_adds_no_information():
    assert_allclose(efeflow.efe_decomposition(Model([np.eye(2), np.eye(2)])).information_gain, [np.log(2)])


def test_a_constant_in_the_preferences_changes_nothing():
    model = dense(3, 2)
    shifted, plain = (expected_free_energy(model.replace(C=np.arange(3) + c)) for c in (1e12, 0))
    assert_allclose(shifted, plain, atol=1e-12)


def test_preferences_that_would_overflow_are_refused():
    model = Model(np.eye(2), C=[0, -1e100])
    assert expected_free_energy(model, [1, 0]) == pytest.approx(0)
    with pytest.raises(InputError, match="float32"):
        expected_free_energy(model, np.float32([1, 0]))


def test_too_many_joint_outcomes_are_refused():
    with pytest.raises(InputError, match=r"1,073,741,824 pairs .* fewer modalities"):
        expected_free_energy(Model([np.full((2, 2), 0.5)] * 30))


def test_uncontrolled_factors_add_no_policies():
    model = Model([np.eye(3), np.eye(5)], [dense(3, 2).B, np.eye(5)], A_dependencies=[[0], [1]])
    assert efeflow.list_policies(model, 3).tolist() == list(map(list, product(range(2), repeat=3)))
    assert expected_free_energy(model, horizon=3).shape == (8,)
    assert expected_free_energy(model, np.empty((0, 15)), horizon=3).shape == (0, 8)


def test_a_million_policies_take_little_memory_and_do_not_depend_on_threads(enumerated):
    model = dense(16, 4)
    tracemalloc.start()
    with threadpool_limits(2):
        before = threadpool_info()
        G = expected_free_energy(model, horizon=10)
        assert threadpool_info() == before
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * G.nbytes
    with threadpool_limits(1):
        assert_array_equal(expected_free_energy(model, horizon=10), G)
    joint, q, total = enumerated(model), model.D, 0
    for action in np.unravel_index(987654, [4] * 10):
        q = joint.B[..., action] @ q
        total -= joint.step(q).sum()
    assert G[987654] == pytest.approx(total, abs=1e-11)


@pytest.mark.parametrize(
    ("horizon", "message"),
    [
        (13, "67,108,864 policies .* shorten the horizon"),
        (10**9, "steps of planning"),
        (0, "horizon"),
        (1.5, "horizon"),
    ],
)
def test_horizons_past_the_limits_are_refused(horizon, message):
    with pytest.raises(InputError, match=message):
        expected_free_energy(dense(2, 4), horizon=horizon)


def test_time_varying_preferences_must_cover_the_horizon():
    with pytest.raises(InputError, match="covers 2 steps"):
        expected_free_energy(dense(3, 2).replace(C=[np.zeros((2, 3))]), horizon=3)


def test_the_policy_posterior():
    G = np.log([1, 1, 2, 2])
    assert_allclose(efeflow.policy_posterior(G, 2), [0.4, 0.4, 0.1, 0.1])
    assert_allclose(efeflow.policy_posterior(G, 2, habits=[0.2, 0.8]), [0.25] * 4)
    assert_allclose(efeflow.policy_posterior(G, 1e9, habits=[0, 1]), [0, 0, 0.5, 0.5])
    with pytest.raises(InputError, match="precision"):
        efeflow.policy_posterior(G, -1)
