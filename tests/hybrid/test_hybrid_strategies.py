"""What must hold for every shipped strategy, and the mixer's arithmetic."""

import numpy as np
import pytest
from scipy.special import softmax

from efeflow import InputError
from efeflow.hybrid.explanation import explain
from efeflow.hybrid.mixer import Mixer
from efeflow.hybrid.protocol import Feedback
from efeflow.hybrid.scoring import score_runs, visit_metrics
from efeflow.hybrid.simulation import Record, decisions, learned_encoder, simulate
from efeflow.hybrid.tuning import coordinate_search, with_values
from efeflow.hybrid.world import Regime, draw_batch
from efeflow.pipeline.config import load_config
from efeflow.settings.hybrid import Scenario, Strategy, World

SHIPPED = load_config({}).hybrid
STRATEGIES = {name: s for name, s in SHIPPED.strategies.items() if not name.startswith("mix_")}
SMALL = World(users=4, steps=12)


def small_batch(runs=3):
    return draw_batch(SMALL, [(Scenario(log_users=30), seed) for seed in range(runs)])


def mixer_for(strategy, batch):
    problem, log = batch.problem, batch.observations.log
    mixer = Mixer(problem, log, strategy, learned_encoder(problem, log, strategy), log.classes.shape[-1])
    mixer.begin_visit()
    return mixer


def step(mixer, batch, number=0):
    return mixer.act(batch.observations.features[0, number], batch.observations.uniforms[0, number])


def utility(name, scenario, seeds=8, world=SHIPPED.world):
    runs = score_runs(SHIPPED.strategies[name], world, {"": scenario}, range(1000, 1000 + seeds))
    return np.mean([scores.visits["utility"] for scores in runs], axis=0)


def test_the_default_strategy_is_mix():
    assert SHIPPED.strategies["mix"].model_dump() == Strategy().model_dump()


@pytest.mark.parametrize("name", STRATEGIES)
def test_junk_for_the_truth_changes_only_the_oracle(name):
    batch, rng = small_batch(), np.random.default_rng(0)
    junk = batch.truth._replace(
        classes=rng.integers(6, size=batch.truth.classes.shape),
        regimes=Regime(*(rng.uniform(0.1, 0.9, part.shape) for part in batch.truth.regimes)),
    )
    honest, fooled = (simulate(STRATEGIES[name], b).action for b in (batch, batch._replace(truth=junk)))
    assert (honest == fooled).all() == (name != "oracle")


@pytest.mark.parametrize("name", ["mix", "paper_mix", "oracle", "rl_learning"])
def test_a_run_does_not_depend_on_its_batch(name):
    mine = {"mine": Scenario(log_users=15, phases=[{"shifts": ["taste"]}])}
    others = {
        "long": Scenario(log_users=40, phases=[{}, {"noise": 0.5}], period=1),
        "prompt": Scenario(delay=0),
    }
    (alone,) = score_runs(STRATEGIES[name], SMALL, mine, [9])
    crowd = score_runs(STRATEGIES[name], SMALL, others | mine, range(19))
    (together,) = (scores for scores in crowd if (scores.scenario, scores.seed) == ("mine", 9))
    np.testing.assert_equal(together._asdict(), alone._asdict())


@pytest.mark.parametrize(
    "world",
    [
        {"questions": 0},
        {"features": 0},
        {"classes": 2, "items": 2, "answers": 2, "steps": 2},
        {"classes": 3, "items": 40, "answers": 5},
    ],
)
@pytest.mark.parametrize("name", ["mix", "paper_mix", "oracle"])
def test_odd_worlds_give_finite_scores_without_warnings(name, world):
    scenarios = {
        "a": Scenario(log_users=1, noise=0, drift=0, delay=9),
        "b": Scenario(noise=1, drift=1, log_users=3),
    }
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        runs = list(
            score_runs(STRATEGIES[name], World(**{"users": 3, "steps": 6} | world), scenarios, [0, 1])
        )
    assert all(np.isfinite(values).all() for scores in runs for values in scores.visits.values())


def test_paper_mix_is_the_literal_rule():
    batch, strategy = small_batch(), STRATEGIES["paper_mix"]
    mixer = mixer_for(strategy, batch)
    mixer.memory.table[:] = np.linspace(-1, 1, 16)
    alone = [
        step(mixer_for(Strategy(**strategy.model_dump() | {"agents": {name: agent}}), batch), batch).score
        for name, agent in strategy.agents.present().items()
    ]
    score = np.mean(alone, axis=0) - strategy.beta * np.linspace(-1, 1, 16)[:, None]
    decision = step(mixer, batch)
    assert decision.score == pytest.approx(score, abs=1e-5)
    assert decision.probabilities == pytest.approx(softmax(-strategy.gamma * score, axis=0), abs=1e-3)


def test_z_scores_take_the_scale_out_of_an_agent():
    batch = small_batch()
    scores = [
        step(mixer_for(Strategy(normalise="zscore", agents={"aif": agent}), batch), batch).score
        for agent in ({"epistemic": 2, "pragmatic": 1}, {"epistemic": 200, "pragmatic": 100})
    ]
    assert scores[0].mean(axis=0) == pytest.approx(0, abs=1e-5)
    assert scores[0].std(axis=0) == pytest.approx(1, abs=1e-4)
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)


def test_a_late_like_reaches_the_bias_and_the_weights_through_the_forecast_of_its_own_step():
    batch = small_batch(2)
    strategy = Strategy(
        alpha=0.5, reliability_rate=0.25, agents={"aif": {"epistemic": 0, "risk": 0}, "rl": {}}
    )
    mixer = mixer_for(with_values(strategy, {"agents.rl.share": 1e-3, "gate": 0}), batch)
    available = np.tile(np.arange(16)[:, None] == 4, 2)
    first = mixer.act(batch.observations.features[0, 0], np.zeros(2), available)
    forecast = (first.classes[:, 0] * mixer.encoder.rows.likes[:6, 4, 0]).sum()
    step(mixer, batch, 1)
    mixer.learn(Feedback(0, first.action, np.array([1, -1])))
    assert np.argwhere(mixer.memory.table).tolist() == [[0, mixer.contexts[0][0], 4]]
    assert mixer.memory.table.sum() == 0.5
    assert mixer.unreliability[0] == pytest.approx([-0.25 * np.log(forecast), 0], abs=0.01)


def test_the_gate_skips_an_unreliable_agent_until_it_recovers():
    batch = small_batch(2)
    mixer = mixer_for(Strategy(eta=10, gate=0.05, agents={"aif": {"share": 1}, "pomdp": {"share": 1}}), batch)
    planner, calls = mixer.members["pomdp"], []
    score = planner.score
    planner.score = lambda situation: calls.append(situation.step) or score(situation)
    mixer.unreliability[1] = 0.4
    assert step(mixer, batch).weights.tolist() == [[1, 1], [0, 0]]
    mixer.unreliability[1, 0] = 0.1
    assert step(mixer, batch, 1).weights[1] == pytest.approx([1 / (1 + np.e), 0])
    assert calls == [1]


@pytest.mark.parametrize("changes", [{}, {"normalise": "zscore", "gamma": 1}])
def test_traces_add_up_to_the_score_that_chose(changes):
    names = [f"action{a}" for a in range(16)]
    for decision in decisions(Strategy(**changes), small_batch(2)):
        told = explain(decision, 1, names, ["aif", "pomdp", "contrastive", "rl"])
        sums = [sum(row.value for row in told.trace if row.action == name) for name in names]
        assert sums == pytest.approx(decision.score[:, 1], abs=1e-4)
        assert told.action == names[decision.action[1]]
        assert told.runner_up == next(names[a] for a in np.argsort(sums) if names[a] != told.action)
        behind = sums[names.index(told.runner_up)] < told.score
        assert ("by chance" in told.sentence) == behind


def test_metrics_of_a_known_record():
    batch = draw_batch(World(users=1, steps=4), [(Scenario(drift=0), 0)])
    k = batch.truth.classes[0, 0, 0]
    columns = (
        [12, k, k + 6, k],
        [k + 6, k, k, k],
        [k, k, k, (k + 1) % 6],
        [1] * 4,
        [1, 2, 3, 4],
        [0, 0, 0, 2],
    )
    metrics = visit_metrics(Record(*(np.reshape(column, (1, 4, 1)) for column in columns)), batch)
    assert {name: value.item() for name, value in metrics.items()} == pytest.approx(
        {
            "utility": 2.1 / 4,
            "regret": 0.8 - 2.1 / 4,
            "accuracy": 0.75,
            "decision_accuracy": 0.5,
            "class_accuracy": 0.75,
            "ask_rate": 0.25,
            "stability": 2 / 3,
            "policy_entropy": 0.5,
            "cumulative_efe": 10,
        }
    )


@pytest.mark.parametrize("shift", ["taste", "new_taste"])
def test_learning_recovers_from_a_change_that_a_static_agent_never_does(shift):
    scenario = Scenario(noise=0.1, phases=[{"shifts": [shift]}])
    static, learning = (
        utility(name, scenario, world=World(users=40))[-15:].mean() for name in ("aif", "aif_learning")
    )
    assert static < 0.3 and learning > static + 0.12


def test_strategies_inherit_and_fall_with_what_they_are_based_on():
    changed = load_config(
        {"hybrid": {"strategies": {"mix": {"gamma": 7}, "paper_mix": None}}}
    ).hybrid.strategies
    assert (changed["mix_no_rl"].gamma, changed["mix_no_rl"].agents.rl) == (7, None)
    assert "greedy_efe" not in changed
    for parent, cause in (("mine", "based on itself"), ("nobody", "not among the strategies")):
        with pytest.raises(InputError, match=cause):
            load_config({"hybrid": {"strategies": {"mine": {"based_on": parent}}}})


def test_search_climbs_within_its_budget_and_ignores_noise():
    def utilities(values):
        noise = np.array([5.0, -4.9]) if values["noisy"] else np.zeros(2)
        return noise - (values["x"] - 2) ** 2 - (values["y"] - values["x"]) ** 2 / 4

    grids = {"x": [0, 1, 2], "y": [0, 1, 2], "noisy": [False, True]}
    history = coordinate_search(utilities, grids, 100)
    assert [t.values for t in history if t.accepted][-1] == {"x": 2, "y": 2, "noisy": False}
    assert len(history) < 18 and len(coordinate_search(utilities, grids, 3)) == 3


def test_shipped_settings_lie_on_the_tuning_grids():
    for name, search in SHIPPED.tuning.strategies.items():
        strategy = SHIPPED.strategies[name]
        for path in search.settings:
            assert any(with_values(strategy, {path: v}) == strategy for v in SHIPPED.tuning.grids[path]), (
                name,
                path,
            )
