import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from efeflow import InputError, Model
from efeflow.model.parts import independent_parts

A = np.array([[0.9, 0.2], [0.1, 0.8]])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"A": [[0.9, 0.2], [0.1, 0.7]]}, r"column A\[:, 1\] sums to 0.9, not 1"),
        ({"A": [A, 2 * A]}, r"column A\[1\]\[:, 0\] sums to 2"),
        ({"A": [[1.1, 0], [-0.1, 1]]}, r"A\[1, 0\] is -0.1"),
        ({"A": [[1, 0], [0]]}, "rectangular"),
        ({"A": np.empty((2, 0))}, "empty axis"),
        ({"A": "ab"}, "real numbers"),
        ({"B": np.ones((2, 2, 1))}, r"column B\[:, 0, 0\] sums to 2"),
        ({"B": np.eye(3)}, r"A has shape \[2, 2\], but needs \[2, 3\]"),
        ({"C": [0, -np.inf]}, r"C\[1\] is -inf"),
        ({"C": [0, 1, 2]}, "C has shape"),
        ({"D": [np.nan, 1]}, "finite"),
        ({"E": [0.5, 0.5]}, "E has shape"),
        ({"A": [A], "B": [A], "A_dependencies": [[1]]}, "distinct factors from 0 to 0"),
    ],
)
def test_bad_tensors_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        Model(**{"A": A} | arguments)


def test_rounding_is_accepted_and_normalised_once():
    model = Model(np.full((3, 2), 1 / 3, np.float32))
    assert_allclose(model.A.sum(axis=0), 1, atol=1e-15, rtol=0)
    assert_array_equal(model.replace().A, model.A)


def test_a_model_cannot_be_changed_through_its_arrays():
    given = A.copy()
    model = Model(given)
    given[:] = 0
    assert_array_equal(model.A, A)
    with pytest.raises(ValueError, match="read-only"):
        model.A[0, 0] = 0


def test_legacy_object_arrays_are_lists():
    parts = np.empty(2, object)
    parts[:] = [A, np.full((3, 2), 1 / 3)]
    assert Model(parts, [A]).num_obs == (2, 3)


def test_too_many_states_are_refused_with_their_number():
    with pytest.raises(InputError, match=r"1,073,741,824 joint states .* fewer"):
        Model([A], [A] * 30, A_dependencies=[[0]])
    with pytest.raises(InputError, match=r"model\.transitions"):
        _ = Model([A], [A] * 20, A_dependencies=[[0]]).B


def test_noise_mixes_in_the_uniform():
    noisy = Model(np.eye(2)).with_noise(observation=0.2, transition=1)
    assert_allclose(noisy.A, [[0.9, 0.1], [0.1, 0.9]])
    assert_allclose(noisy.B, 0.5)


def test_parts_are_the_connected_components():
    pair = np.full((2, 2, 2), 0.5)
    model = Model(
        [A, pair, A],
        [A, pair, A, A],
        A_dependencies=[[1], [2, 0], [3]],
        B_dependencies=[[0], [1, 3], [2], [3]],
    )
    assert [(p.factors, p.modalities) for p in independent_parts(model)] == [([0, 2], [1]), ([1, 3], [0, 2])]
