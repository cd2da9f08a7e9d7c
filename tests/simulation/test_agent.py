import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

import efeflow
from efeflow import Agent, AgentSettings, InputError, Model

LEARNER = {"learn": ["A", "B"]}
SEARCHER = {"planner": "sophisticated", "horizon": 3}
# For each setting: an agent that uses it, and another value.
CHANGES = {
    "objective": ({}, "preference"),
    "planner": ({}, "sophisticated"),
    "horizon": ({}, 3),
    "selection": ({}, "argmin"),
    "precision": ({}, 1),
    "prune_outcomes": (SEARCHER, 0.2),
    "prune_actions": (SEARCHER, 0.4),
    "learn": ({}, ["A"]),
    "concentration": (LEARNER, 5),
    "learning_rate": (LEARNER, 2),
    "novelty": (LEARNER, False),
    "observation_noise": ({}, 0.1),
    "transition_noise": ({}, 0.1),
}


def probabilities(model, **options):
    agent = Agent(model, **options)
    agent.act(0)
    return agent.action_probabilities


@pytest.mark.parametrize("name", sorted(set(AgentSettings.model_fields) - {"impossible"}))
def test_every_setting_has_an_effect(model, name):
    base, value = CHANGES[name]
    assert np.abs(probabilities(model, **base) - probabilities(model, **base | {name: value})).max() > 1e-6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objective": "random", "horizon": 2}, "horizon has no effect"),
        ({"selection": "argmin", "precision": 2}, "precision has no effect"),
        ({"prune_outcomes": 0.1}, "prune_outcomes has no effect"),
        ({"concentration": 2}, "concentration has no effect"),
        ({"gamma": 2}, "gamma"),
        ({"precision": -1}, "precision"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_or_idle_settings_are_refused(model, options, message):
    with pytest.raises(InputError, match=message):
        Agent(model, **options)


@pytest.mark.parametrize(
    ("objective", "gain", "utility"), [("efe", 1, 1), ("preference", 0, 1), ("information", 1, 0)]
)
def test_actions_are_the_first_of_the_policy_posterior(model, objective, gain, utility):
    habits = np.random.default_rng(0).dirichlet(np.ones(9))
    agent = Agent(model.replace(E=habits), objective=objective, precision=3)
    agent.act(1)
    terms = efeflow.efe_decomposition(model, efeflow.update_beliefs(model, model.D, 1), horizon=2)
    posterior = softmax(3 * (gain * terms.information_gain + utility * terms.utility) + np.log(habits))
    assert_allclose(agent.action_probabilities, posterior.reshape(3, 3).sum(axis=1))


def test_the_random_agent_is_uniform_whatever_the_habits(model):
    assert_allclose(probabilities(model.replace(E=[0.8, 0.1, 0.1]), objective="random"), 1 / 3)


@pytest.mark.parametrize("options", [{"selection": "argmin"}, {"precision": 1e9}, SEARCHER])
def test_an_action_without_habit_is_never_taken(model, options):
    best = probabilities(model, **options).argmax()
    found = probabilities(model.replace(E=(np.arange(3) != best) / 2), **options)
    assert found[best] == 0 and found.sum() == pytest.approx(1)


def test_the_horizon_defaults_to_the_models_own(model):
    for own in (model.replace(E=np.full(27, 1 / 27)), model.replace(C=[np.zeros((3, 5))])):
        agent = Agent(own)
        agent.act(0)
        assert len(agent.efe) == 27


def test_ties_are_drawn_evenly_and_reproducibly():
    # The actions are shifts of a symmetric world, so their G differ only by rounding.
    p = np.random.default_rng(0).dirichlet(np.ones(5))
    shifts = np.stack([np.roll(np.eye(5), k, axis=0) for k in range(5)], axis=-1)
    model = Model(np.einsum("osk,k->os", shifts, p), shifts)
    actions = efeflow.simulate(model, AgentSettings(selection="argmin"), seeds=500, steps=10).actions
    assert_allclose(np.bincount(actions.ravel()) / actions.size, 0.2, atol=0.02)
    assert Agent(model, selection="argmin", seed=7).act(0) == actions[7, 0, 0]


def test_an_impossible_observation_is_refused_or_ignored_and_changes_nothing():
    model = Model(np.eye(2), D=[1, 0])
    strict, lenient = Agent(model, learn=["A"]), Agent(model, learn=["A"], impossible="ignore")
    with pytest.raises(InputError, match=r"\[1\] is impossible"):
        strict.act(1)
    lenient.act(1)
    assert lenient.surprise == np.inf
    for agent in (strict, lenient):
        assert agent.beliefs.tolist() == [1, 0]
        assert agent.counts["A"][0].tolist() == [[1, 0], [0, 1]]


def test_a_forced_action_moves_the_beliefs_and_reset_restores_them(model):
    agent = Agent(model)
    assert agent.act(0, action=2) == 2
    predicted = efeflow.predict_beliefs(model, agent.beliefs, 2)
    agent.act(3)
    assert_allclose(agent.beliefs, efeflow.update_beliefs(model, predicted, 3))
    agent.reset()
    assert_allclose(agent.beliefs, model.D)
