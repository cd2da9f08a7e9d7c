import numpy as np
import pytest

from efeflow import Model


@pytest.fixture(scope="session")
def model():
    rng = np.random.default_rng(0)
    return Model(rng.dirichlet([0.4] * 5, 7).T, rng.dirichlet([0.4] * 7, (3, 7)).T, rng.normal(size=5) / 3)
