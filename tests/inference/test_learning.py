from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import dirichlet

import efeflow
from efeflow import Agent, AgentSettings, Model
from efeflow.inference import dynamics
from efeflow.simulation.population import Blueprint, Population


def column_novelty(counts):
    """The expected fall in the Dirichlet's entropy from one more outcome."""
    a = counts[counts > 0]
    if len(a) == 1:
        return 0
    return dirichlet(a).entropy() - sum(
        p * dirichlet(a + e).entropy() for p, e in zip(a / a.sum(), np.eye(len(a)), strict=True)
    )


def novelties(model, joint, counts):
    """What A would be taught in each state [s], and B by each action in each state [a, s]."""
    A, B = (
        [np.apply_along_axis(lambda a: float(column_novelty(a)), 0, x) for x in counts.get(name, [])]
        for name in "AB"
    )
    of_A = [sum(x[*(s[f] for f in model.A_dependencies[m])] for m, x in enumerate(A)) for s in joint.states]
    of_B = [
        [
            sum(x[*(s[g] for g in model.B_dependencies[f]), u[f]] for f, x in enumerate(B))
            for s in joint.states
        ]
        for u in joint.actions
    ]
    return np.array(of_A), np.array(of_B)


@pytest.mark.parametrize("learn", ["A", "B", "AB"])
def test_counts_and_plans_match_enumeration(model, enumerated, learn):
    settings = AgentSettings(learn=tuple(learn), concentration=2, learning_rate=0.5, horizon=2)
    run = efeflow.simulate(model, settings, seeds=[5], steps=3)
    agent = Agent(model, settings, seed=5)
    counts = {"A": [2 * a for a in model.likelihoods], "B": [2 * b for b in model.transitions]}
    before = action = None
    for seen in run.observations[0, 0]:
        joint = enumerated(agent.model)
        likelihood = joint.A[joint.outcomes.index(tuple(seen))]
        pairs = likelihood[:, None] * (np.diag(joint.D) if before is None else joint.B[..., action] * before)
        for (after, s), mass in zip(
            product(joint.states, repeat=2), 0.5 * pairs.ravel() / pairs.sum(), strict=True
        ):
            for m, parents in enumerate(model.A_dependencies):
                counts["A"][m][seen[m], *(after[f] for f in parents)] += mass
            for f, parents in enumerate(model.B_dependencies * (before is not None)):
                counts["B"][f][after[f], *(s[g] for g in parents), joint.actions[action][f]] += mass
        before, action = pairs.sum(axis=1) / pairs.sum(), agent.act(seen)
        assert_allclose(agent.beliefs, before, atol=1e-13)
    for name in learn:
        for ours, batched, expected in zip(agent.counts[name], run.counts[name], counts[name], strict=True):
            assert_allclose([ours, batched[0]], [expected] * 2, atol=1e-13)

    joint = enumerated(agent.model)
    of_A, of_B = novelties(model, joint, agent.counts)
    G = -joint.policies(before, 2).sum(axis=0)
    for k, (first, second) in enumerate(product(range(model.n_actions), repeat=2)):
        q = joint.B[..., first] @ before
        novelty = of_B[first] @ before + of_A @ q
        G[k] -= novelty + of_B[second] @ q + of_A @ joint.B[..., second] @ q
        if first == action:
            assert agent.terms.novelty == pytest.approx(novelty)
    assert_allclose(agent.efe, G, atol=1e-10)


@pytest.mark.parametrize("objective", ["efe", "preference", "information"])
@pytest.mark.parametrize("learn", [(), ("A",)])
def test_steps_that_are_scored_at_once_equal_steps_scored_in_turn(monkeypatch, objective, learn):
    rng = np.random.default_rng(0)
    model = Model(rng.dirichlet(np.ones(3), 4).T, rng.dirichlet(np.ones(4), (2, 4)).T, rng.normal(size=3))

    def costs(tree):
        monkeypatch.setattr(dynamics, "_TREE", tree)
        agents = Population(Blueprint(model, AgentSettings(objective=objective, learn=learn, horizon=4)), 3)
        agents.observe(np.array([[0, 1, 2]]))
        return agents.costs(), [agents.filters[0].dynamics.reaches(depth) for depth in (2, 3, 4)]

    in_turn, in_part, at_once = map(costs, (0, 100, 1000))
    assert [sum(reached) for _, reached in (in_turn, in_part, at_once)] == [0, 1, 3]
    assert_allclose([in_part[0], at_once[0]], [in_turn[0]] * 2, atol=1e-13)


def test_an_agent_goes_on_from_anothers_counts(model):
    settings = AgentSettings(learn=("A", "B", "D"))
    run = efeflow.simulate(model, settings, seeds=1, steps=4, episodes=2)
    first = Agent(model, settings)
    for seen in run.observations[0, 0]:
        first.act(seen)
    first.reset()
    second = Agent(model, settings, counts=first.counts)
    for seen in run.observations[0, 1]:
        second.act(seen, action=first.act(seen))
        assert_allclose(second.efe, first.efe, atol=1e-10)
    for name, tables in first.counts.items():
        for ours, theirs in zip(second.counts[name], tables, strict=True):
            assert_allclose(ours, theirs, atol=1e-12)


def test_each_column_may_be_known_to_its_own_degree():
    model, counts = Model(np.full((2, 2), 0.5)), np.array([[90, 1], [10, 1]])
    run = efeflow.simulate(
        model, AgentSettings(learn="A"), world=Model([[1], [0]]), counts={"A": counts}, seeds=2, steps=1
    )
    assert_allclose(run.counts["A"][0], [counts + np.array([[9 / 14, 5 / 14], [0, 0]])] * 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"counts": [np.eye(2)]}, "must map"),
        ({"counts": {"B": np.eye(2)}}, "has 'B', but learn is"),
        ({"counts": {"A": [np.eye(2)] * 2}}, "a list of 1 arrays"),
        ({"counts": {"A": np.eye(3)}}, r"shape \[3, 3\], but needs \[2, 2\]"),
        ({"counts": {"A": -np.eye(2)}}, "negative"),
        ({"counts": {"A": np.diag([1, 0])}}, r"\[:, 1\] sums to 0"),
        ({"counts": {"A": np.eye(2)}, "concentration": 2}, "no effect"),
    ],
)
def test_bad_counts_are_refused(options, message):
    with pytest.raises(efeflow.InputError, match=message):
        Agent(Model(np.eye(2)), learn="A", **options)


def test_the_prior_is_learned_from_the_smoothed_first_state(model):
    run = efeflow.simulate(model, AgentSettings(learn=("D",)), seeds=[1], steps=4, episodes=2)
    counts = list(model.priors)
    for seen, actions in zip(run.observations[0], run.actions[0], strict=True):
        first = efeflow.smooth_beliefs(model.replace(D=[d / d.sum() for d in counts]), seen, actions)[0]
        counts = [d + model.marginal(first, f) for f, d in enumerate(counts)]
    for ours, expected in zip(run.counts["D"], counts, strict=True):
        assert_allclose(ours[0], expected)


def test_learners_search_with_their_own_models(model):
    settings = AgentSettings(learn=("A", "B"), planner="sophisticated", horizon=2)
    run = efeflow.simulate(model, settings, seeds=3, steps=6)
    for seed in range(3):
        agent = Agent(model, settings, seed=seed)
        assert [agent.act(seen) for seen in run.observations[seed, 0]] == run.actions[seed, 0].tolist()


@pytest.mark.parametrize("concentration", 10.0 ** np.arange(-12, 13, 3))
def test_novelty_stays_between_zero_and_the_outcome_entropy(concentration):
    A = np.array([[1, 0], [0, 0.5], [0, 0.5 - 1e-300], [0, 1e-300]])
    agent = Agent(Model(A, [[0, 0], [1, 1]], D=[1, 0]), learn=["A"], concentration=concentration)
    agent.act(0)
    assert 0 <= agent.terms.novelty <= np.log(2) + 1e-12
    if concentration <= 1e-6:
        assert agent.terms.novelty == pytest.approx(np.log(2), abs=1e-5)
    if concentration >= 1e6:
        assert agent.terms.novelty < 1e-6


def test_a_learner_finds_the_true_likelihood():
    world = Model([[0.9, 0.3], [0.1, 0.7]], np.stack([[[1, 1], [0, 0]], [[0, 0], [1, 1]]], axis=-1), D=[1, 0])
    settings = AgentSettings(objective="information", learn=("A",), horizon=1)
    run = efeflow.simulate(world.replace(A=np.full((2, 2), 0.5)), settings, world=world, seeds=50, steps=200)
    counts = run.counts["A"][0]
    assert_allclose((counts / counts.sum(axis=1, keepdims=True)).mean(axis=0), world.A, atol=0.02)
