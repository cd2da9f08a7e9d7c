from copy import deepcopy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import efeflow
from efeflow import Agent, AgentSettings, InputError, Model, simulate
from efeflow.simulation.streams import AGENT, MODEL_WORLD, Uniforms

AGENTS = [
    AgentSettings(),
    AgentSettings(objective="random"),
    AgentSettings(objective="information", selection="argmin", horizon=3),
    AgentSettings(planner="sophisticated", prune_outcomes=0.1),
    AgentSettings(learn=("A", "B", "D")),
]


def arrays(run):
    return [
        *run[:3],
        *run.beliefs,
        *run.predicted,
        *run[5:-1],
        *(x for xs in run.counts.values() for x in xs),
    ]


@pytest.mark.parametrize("settings", AGENTS)
def test_a_seeds_results_do_not_depend_on_the_batch_or_the_threads(model, settings):
    everyone = arrays(simulate(model, settings, seeds=1100, steps=4, episodes=2, threads=2))
    few = [1099, 3, 503, 3, 499, 29, 30]
    for alone, together in zip(
        arrays(simulate(model, settings, seeds=few, steps=4, episodes=2, threads=1)), everyone, strict=True
    ):
        assert_array_equal(alone, together[few])


def test_a_longer_run_extends_a_shorter_one(model):
    short, long = (simulate(model, seeds=5, steps=steps) for steps in (4, 9))
    assert_array_equal(short.observations, long.observations[:, :, :4])
    assert_array_equal(short.actions, long.actions[:, :, :4])


@pytest.mark.parametrize("settings", AGENTS)
def test_the_notebook_agent_is_the_same_agent(model, settings):
    run = simulate(model, settings, seeds=[2**61 + 5], steps=8, episodes=2)
    agent = Agent(model, settings, seed=2**61 + 5)
    for episode in range(2):
        for step in range(8):
            at = 0, episode, step
            assert agent.act(run.observations[at]) == run.actions[at]
            assert_allclose(agent.beliefs, run.beliefs[0][at])
            assert_allclose([agent.surprise, *agent.terms], [x[at] for x in run[5:-1]], atol=1e-12)
        agent.reset()


def test_the_record_follows_from_the_core(model):
    run = simulate(model, seeds=6, steps=2)
    beliefs, actions, seen = run.beliefs[0][:, 0], run.actions[:, 0, 0], run.observations[:, 0, 1, 0]
    prior = efeflow.predict_beliefs(model, beliefs[:, 0], actions)
    assert_allclose(run.predicted[0][:, 0, 1], prior @ model.A.T)
    assert_allclose(run.surprise[:, 0, 1], -np.log((prior @ model.A.T)[range(6), seen]))
    assert_allclose(beliefs[:, 1], efeflow.update_beliefs(model, prior, seen))
    for name, values in efeflow.efe_decomposition(model, beliefs[:, 0])._asdict().items():
        assert_allclose(getattr(run, name)[:, 0, 0], values[range(6), actions])


def test_the_world_draws_from_its_own_tensors(model):
    world = model.with_noise(observation=0.5, transition=0.3)
    run = simulate(model, AgentSettings(objective="random"), world=world, seeds=500, steps=200)
    s, o, a = run.states[:, 0, :, 0], run.observations[:, 0, :, 0], run.actions[:, 0]
    for tensor, events in [(world.A, (o, s)), (world.B, (s[:, 1:], s[:, :-1], a[:, :-1]))]:
        counts = np.zeros(tensor.shape)
        np.add.at(counts, events, 1)
        assert (np.abs(counts - tensor * counts.sum(axis=0)) < 4.5 * np.sqrt(counts)).all()


def test_agents_meet_the_same_luck(model):
    unmoved = model.replace(B=model.B[..., [0, 0, 0]])
    first, second = (simulate(model, settings, world=unmoved, seeds=20, steps=10) for settings in AGENTS[:2])
    assert_array_equal(first.observations, second.observations)
    assert (first.actions != second.actions).any()


def test_no_two_factors_modalities_or_choices_share_a_draw():
    coin = np.full((2, 2), 0.5)
    model = Model([coin, coin], [np.dstack([coin, coin]), coin], A_dependencies=[[0], [1]])
    run = simulate(model, seeds=500, steps=20)
    flips = np.concatenate([run.states, run.observations, run.actions[..., None]], axis=-1).reshape(-1, 5)
    assert_allclose(np.corrcoef(flips.T), np.eye(5), atol=0.04)


def test_no_two_seeds_or_steps_share_a_draw():
    streams = [Uniforms(range(120), purpose) for purpose in (AGENT, MODEL_WORLD)]
    drawn = np.array([[next(stream) for _ in range(200)] for stream in streams])
    assert len(np.unique(drawn)) == drawn.size


def test_a_copied_agent_goes_on_alike(model):
    agent = Agent(model, precision=0.1, learn="A")
    agent.act(0)
    twin = deepcopy(agent)
    assert [twin.act(1) for _ in range(80)] == [agent.act(1) for _ in range(80)]


class Walk:
    def reset(self, rng):
        self.state = int(rng.integers(5))
        return self.state

    def step(self, action):
        self.state = (self.state + action) % 5
        return self.state


def test_a_users_class_is_a_world(model):
    run = simulate(model, world=Walk, seeds=8, steps=6, episodes=2)
    seen = run.observations[..., 0]
    assert_array_equal(run.states, run.observations)
    assert_array_equal(seen[..., 1:], (seen + run.actions)[..., :-1] % 5)
    assert len(set(seen[:, 0, 0])) > 1
    assert_array_equal(
        simulate(model, AGENTS[1], world=Walk, seeds=[5], steps=1).observations[0, 0, 0], seen[5, 0, 0]
    )


class Wild(Walk):
    def step(self, action):
        return 9


class Forgetful(Walk):
    def step(self, action):
        self.state = None
        return 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"world": Wild}, "Wild .* from 0 to 4"),
        ({"world": Forgetful}, "same number of factors"),
        ({"world": Walk()}, "world must be"),
        ({"world": dict}, "needs the methods"),
        ({"world": Model(np.eye(2))}, r"the world has outcomes \[2\]"),
        ({"seeds": []}, "number of seeds"),
        ({"seeds": [-1]}, "a seed"),
        ({"seeds": 10**12}, "fewer seeds"),
        ({"steps": 0}, "steps"),
        ({"dtype": int}, "dtype"),
    ],
)
def test_bad_requests_are_refused(model, arguments, message):
    with pytest.raises(InputError, match=message):
        simulate(model, **{"seeds": 2, "steps": 2} | arguments)


def test_an_observation_that_the_agent_rules_out_is_placed():
    model = Model(np.eye(2), D=[1, 0])
    world = model.replace(B=[[[0, 1], [1, 0]]])
    with pytest.raises(InputError, match=r"step 1 of seed 4 .* \[1\]"):
        simulate(model, world=world, seeds=[4], steps=2)
    run = simulate(model, AgentSettings(impossible="ignore"), world=world, seeds=[4], steps=3)
    assert run.surprise.ravel().tolist() == [0, np.inf, 0]
