import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

import efeflow
from efeflow import Agent, InputError, Model


def search(joint, q, horizon, precision, prune_outcomes=0.0, prune_actions=0.0, root=True):
    predictions = [joint.B[..., a] @ q for a in range(len(joint.actions))]
    G = np.array([-joint.step(predicted).sum() for predicted in predictions])
    shares = softmax(-G)
    for action, predicted in enumerate(predictions * (horizon > 1)):
        if not root and shares[action] < min(prune_actions, shares.max() - 1e-12):
            G[action] = np.inf
            continue
        p = joint.A @ predicted
        kept = np.flatnonzero((p > 0) & (p >= min(prune_outcomes, p.max() - 1e-12)))
        for o in kept:
            later = search(
                joint,
                joint.A[o] * predicted / p[o],
                horizon - 1,
                precision,
                prune_outcomes,
                prune_actions,
                False,
            )
            later = later[np.isfinite(later)]
            G[action] += (
                p[o] / p[kept].sum() * (softmax(-precision * later) @ later if precision else later.min())
            )
    return G


def first_observation(model):
    return efeflow.simulate(model, seeds=1, steps=1).observations[0, 0, 0]


@pytest.mark.parametrize("precision", [2, None], ids=["sample", "argmin"])
def test_the_search_matches_plain_recursion(model, enumerated, precision):
    choice = {"precision": precision} if precision else {"selection": "argmin"}
    horizon = 3 if model.n_actions * model.n_outcomes < 20 else 2
    agent = Agent(model, planner="sophisticated", horizon=horizon, **choice)
    agent.act(first_observation(model))
    assert_allclose(agent.efe, search(enumerated(model), agent.beliefs, horizon, precision), atol=1e-12)


@pytest.mark.parametrize(
    "pruning", [{"prune_outcomes": 0.3}, {"prune_outcomes": 0.99}, {"prune_actions": 0.5}]
)
def test_pruning_matches_plain_recursion(enumerated, pruning):
    rng = np.random.default_rng(2)
    model = Model(rng.dirichlet([0.5] * 3, 4).T, rng.dirichlet([0.5] * 4, (3, 4)).T, rng.normal(size=3))
    agent = Agent(model, planner="sophisticated", horizon=3, precision=1, **pruning)
    agent.act(0)
    assert_allclose(agent.efe, search(enumerated(model), agent.beliefs, 3, 1, **pruning))
    assert np.abs(agent.efe - search(enumerated(model), agent.beliefs, 3, 1)).max() > 1e-4


def test_a_search_past_the_limit_is_refused_unless_it_is_pruned():
    model = Model(np.eye(50), np.full((50, 50, 4), 1 / 50))
    with pytest.raises(InputError, match=r"search tree .* prune_outcomes"):
        Agent(model, planner="sophisticated", horizon=6)
    assert Agent(model, planner="sophisticated", horizon=6, prune_outcomes=0.25).settings.horizon == 6
