"""Filters, planners and estimators against brute force and closed forms."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from efeflow.hybrid.agents.aif import ActiveInference
from efeflow.hybrid.agents.contrastive import Contrastive, info_nce_gradients
from efeflow.hybrid.agents.pomdp import plan_values
from efeflow.hybrid.agents.rl import QLearner
from efeflow.hybrid.changes import matching_marginals
from efeflow.hybrid.filtering import VisitFilter
from efeflow.hybrid.protocol import Belief, Feedback, Situation
from efeflow.hybrid.tables import count_log, pooled
from efeflow.hybrid.tastes import TasteEncoder, Tastes, fit_tastes
from efeflow.hybrid.world import draw_batch
from efeflow.settings.hybrid import AifSettings, ContrastiveSettings, RlSettings, Scenario, World


def random_belief(rng, classes=3, items=4, questions=2, runs=1):
    answers = np.moveaxis(rng.dirichlet([0.3] * 3, (classes, questions, runs)), -1, 0)
    likes = rng.uniform(0.05, 0.95, (classes, items, runs))
    prior = rng.dirichlet([4] * classes, runs).T
    return Belief(prior, likes, answers, 2 * likes - 1, 0 * likes, np.full(runs, 0.1))


def test_late_evidence_and_smoothing_equal_enumeration():
    rng = np.random.default_rng(0)
    groups, entry, drift = np.array([0.3, 0.7]), rng.dirichlet([1] * 3, 2), 0.25
    on_time, late = rng.random((2, 4, 2, 3))
    visit = VisitFilter(groups[:, None], entry[..., None], np.array([drift]))
    for step in range(4):
        visit.advance(on_time[step][..., None])
        if step >= 2:
            visit.revise(step - 2, late[step - 2][..., None])
    likelihood = on_time * np.concatenate([late[:2], np.ones((2, 2, 3))])

    smoothed, draws = np.zeros((4, 2, 3)), np.zeros((2, 3))
    for g, path, later in product(range(2), product(range(3), repeat=4), product([False, True], repeat=3)):
        redrawn, p = (True, *later), groups[g] / drift
        for t, s in enumerate(path):
            p *= likelihood[t, g, s] * (
                drift * entry[g, s] if redrawn[t] else (1 - drift) * (s == path[t - 1])
            )
        for t, s in enumerate(path):
            smoothed[t, g, s] += p
            draws[g, s] += p * redrawn[t]
    result = visit.smooth()
    assert result[0][..., 0] == pytest.approx(smoothed / smoothed[0].sum())
    assert result[1][..., 0] == pytest.approx(draws / smoothed[0].sum())


def test_matching_marginals_are_close_to_enumeration():
    potentials = np.random.default_rng(1).dirichlet([1] * 5, 4)
    exact = np.zeros((4, 5))
    for sources in product(range(5), repeat=4):
        if all(sources.count(row) <= 1 for row in range(4)):
            exact[range(4), sources] += potentials[range(4), sources].prod()
    exact /= exact[0].sum()
    assert matching_marginals(potentials[..., None])[..., 0] == pytest.approx(exact, abs=0.03)
    assert np.abs(potentials - exact).max() > 0.1


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_planner_equals_plain_expectimax(depth):
    belief = random_belief(np.random.default_rng(2), runs=8)

    def value(b, run, depth, steps):
        b = 0.9 * b + 0.1 / 3
        options = [sum(0.95**s for s in range(steps)) * (b @ belief.utility[..., run]).max()]
        for q in range(2 if depth > 1 else 0):
            joint = belief.answers[:, :, q, run] * b
            options.append(0.95 * sum(j.sum() * value(j / j.sum(), run, depth - 1, steps - 1) for j in joint))
        return max(options)

    exact = [value(belief.classes[:, run], run, depth, 20) for run in range(8)]
    assert plan_values(belief.classes[:, None], belief, depth, 20, 0.95)[0] == pytest.approx(exact, rel=1e-5)
    if depth > 1:
        assert sum(exact) > sum(value(belief.classes[:, run], run, depth - 1, 20) for run in range(8))


def test_active_inference_values_mutual_information_only_while_it_can_be_used():
    belief = random_belief(np.random.default_rng(3), classes=6, items=12, questions=4)
    batch = draw_batch(World(), [(Scenario(log_users=1), 0)])
    agent = ActiveInference(batch.problem, batch.observations.log, AifSettings(patience=0.5))
    horizon = np.array([0] * 12 + [2] * 4)[:, None]
    terms = agent.score(Situation(22, np.zeros((8, 1)), belief, horizon, np.ones((16, 1), bool)))
    joint = belief.answers[:, :, 1, 0] * belief.classes[:, 0]
    information = (joint * np.log(joint / np.outer(joint.sum(axis=1), joint.sum(axis=0)))).sum()
    assert terms.epistemic[13, 0] == pytest.approx(-0.75 * information, rel=1e-5)
    assert not terms.epistemic[:12].any()
    assert terms.pragmatic[:12, 0] == pytest.approx(-belief.classes[:, 0] @ belief.utility[..., 0], abs=1e-6)


def test_info_nce_gradients_equal_finite_differences():
    rng = np.random.default_rng(4)
    parameters = [rng.normal(size=(2, 5)), rng.normal(size=(3, 2))]
    histories, classes = rng.normal(size=(5, 7)), rng.integers(3, size=7)

    def loss():
        similarity = np.exp(parameters[1] @ parameters[0] @ histories)
        return -np.log(similarity[classes, range(7)] / similarity.sum(axis=0)).mean()

    slopes = info_nce_gradients(*parameters, histories, np.eye(3)[classes].T)
    for parameter, slope in zip(parameters, slopes, strict=True):
        for cell in np.ndindex(parameter.shape):
            before = loss()
            parameter[cell] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(slope[cell], abs=1e-4)


def test_contrastive_agent_meets_the_histories_it_was_trained_on():
    batch = draw_batch(World(), [(Scenario(log_users=2), 0)])
    log = batch.observations.log
    agent = Contrastive(batch.problem, log, ContrastiveSettings(updates=1))
    belief = random_belief(np.random.default_rng(0), 6, 12, 4)
    agent.begin_visit()
    for step in range(25):
        agent.forecast(Situation(step, log.features[0, step], belief, None, None))
        for past, is_item in ((step - 2, True), (step, False)):
            if past >= 0 and (log.actions[0, past, 0] < 12) == is_item:
                agent.learn(Feedback(past, log.actions[0, past], log.outcomes[0, past]))
    trained_on = agent._minibatch(log, np.array([[0]]))[0][0]
    assert np.hstack(agent.histories) == pytest.approx(trained_on, abs=1e-5)


def test_a_late_reward_is_credited_to_the_state_that_earned_it():
    batch = draw_batch(World(), [(Scenario(), 0)])
    agent = QLearner(batch.problem, batch.observations.log, RlSettings(learning_rate=0.5))
    belief, before = random_belief(np.random.default_rng(0), 6, 12, 4), agent.reward.copy()
    agent.begin_visit()
    for step in range(3):
        agent.forecast(Situation(step, None, belief._replace(classes=np.eye(6)[:, [step]]), None, None))
    agent.learn(Feedback(0, np.array([7]), np.array([1])))
    before[0, 7] += 0.5 * (1 - before[0, 7])
    assert agent.reward == pytest.approx(before)


def test_pooling_beats_any_plain_shrinkage_and_knows_its_error():
    batch = draw_batch(World(), [(Scenario(noise=0.35), seed) for seed in range(20)])
    counts, truth = count_log(batch.problem, batch.observations.log), batch.truth.regime(0).likes
    mean, variance = pooled(counts.likes, counts.like_rate, 0.25)
    error = ((mean - truth) ** 2).mean()
    assert error < min(((counts.likes.shrunk(counts.like_rate, m) - truth) ** 2).mean() for m in range(1, 60))
    assert variance.mean() == pytest.approx(error, rel=0.35)
    assert counts.drift.mean() == pytest.approx(0.04, abs=0.003)


def test_taste_filter_equals_conditioning_the_full_gaussians():
    rng = np.random.default_rng(5)
    model = Tastes(np.array([0.4, 0.6]), rng.normal(size=(2, 5, 3)), rng.uniform(0.3, 1, (2, 5)))
    seen, ratings = [3, 0], np.array([0.7, -1.2])
    encoder = TasteEncoder(model, 1)
    encoder.begin_visit()
    for item, rating in zip(seen, ratings, strict=True):
        encoder.rate(np.array([item]), np.array([rating]))
    belief, evidence = encoder.perceive(None), []
    for k in range(2):
        mean, loadings = model.weights[k, :, 0], model.weights[k, :, 1:]
        covariance = loadings @ loadings.T + np.diag(model.variance[k])
        block = covariance[np.ix_(seen, seen)]
        conditional = mean + covariance[:, seen] @ np.linalg.solve(block, ratings - mean[seen])
        assert belief.utility[k, [1, 2, 4], 0] == pytest.approx(conditional[[1, 2, 4]], abs=1e-4)
        evidence.append(model.classes[k] * multivariate_normal(mean[seen], block).pdf(ratings))
    assert belief.classes[:, 0] == pytest.approx(np.divide(evidence, sum(evidence)), abs=1e-4)


def test_tastes_are_recovered_from_ratings_with_gaps():
    rng = np.random.default_rng(6)
    loadings = rng.normal(0, 0.6, (8, 2))
    ratings = rng.normal(size=(3000, 2)) @ loadings.T + rng.normal(0, 0.5, (3000, 8))
    ratings[rng.random(ratings.shape) < 0.3] = np.nan
    model, _ = fit_tastes(ratings, 2, 2, rng)
    covariance = sum(p * (w @ w.T + np.diag(v)) for p, w, v in zip(*model, strict=True))
    assert covariance == pytest.approx(loadings @ loadings.T + 0.25 * np.eye(8), abs=0.12)
