import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

import efeflow
from efeflow.errors import InputError
from efeflow.model.categorical import Model
from efeflow.settings.agent import AgentSettings
from efeflow.settings.base import InputFile, UserCode
from efeflow.settings.experiments import Experiment
from efeflow.simulation.loop import simulate
from efeflow.studies.experiments import runs
from efeflow.studies.experiments.comparisons import comparisons
from efeflow.studies.experiments.criticism import calibration_seeds, learner_margin, matched_world
from efeflow.studies.experiments.design import default_agents, fitting_metrics, lay_out
from efeflow.studies.experiments.runs import Protocol, Tables, run_cell

SENSOR = np.array([[0.8, 0.2], [0.2, 0.8]])
WEATHER = Model(SENSOR, [[0.9, 0.1], [0.1, 0.9]], [0.0, 1.0])


def experiment(**settings):
    return Experiment.model_validate({"model": "m.md", **settings})


def run(agent, world, seeds, steps, episodes=1, **settings):
    chunks = run_cell(
        agent, AgentSettings(**settings), world, range(seeds), Protocol(agent, steps, episodes, 0.05)
    )
    return Tables(*(pd.concat(parts, ignore_index=True) for parts in zip(*chunks, strict=True)))


def means(tables):
    return tables.replicates.groupby("metric", observed=True)["value"].mean()


def alarm_rates(tables):
    return tables.alarms["alarm_at"].notna().groupby(tables.alarms["world"], observed=True).mean()


def test_a_sweep_reaches_the_agents_that_use_a_setting_and_do_not_fix_it():
    agents = {"free": {}, "fixed": {"precision": 16}, "chance": {"objective": "random"}}
    entry = experiment(agents=agents, sweep={"precision": [1, 4], "world_transition_noise": 0.5})
    entry = Experiment.model_validate(entry.model_dump(mode="json", by_alias=True))
    cells = lay_out(entry.agents, entry.sweep, (0.1, 0))
    assert [cell.settings.precision for cell in cells] == [1, 16, 16, 4, 16, 16]
    assert cells[-1].condition == {"precision": 4, "world_transition_noise": 0.5}
    assert {cell.world_noise for cell in cells} == {(0.1, 0.5)}
    with pytest.raises(InputError, match="sweeping learning_rate would change nothing"):
        lay_out(entry.agents, {"learning_rate": [1, 2]}, (0, 0))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sweep": {"precison": [1]}}, "'precison' cannot be swept"),
        ({"sweep": {"horizon": [1, 0]}}, "horizon: .*greater than or equal to 1"),
        ({"sweep": {"horizon": [None]}}, "every value must be given"),
        ({"sweep": {"world_observation_noise": [2]}}, "less than or equal to 1"),
        ({"sweep": {"precision": list(range(1, 300))}}, "limit of 1,000"),
        ({"world_observation_noise": 0.1, "sweep": {"world_observation_noise": [0]}}, "both set and swept"),
        ({"world": "w.py:World", "world_transition_noise": 0.1}, "needs a model file"),
        ({"seeds": 100_000, "steps": 1000}, "past the limit"),
    ],
)
def test_wrong_settings_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        experiment(**settings)


def test_a_world_is_a_file_or_code():
    kinds = [
        type(experiment(world=w).world) for w in ("a.md", "bundled:models/a.md", "a.py:B", "a.b:C", "a.Maze")
    ]
    assert kinds == [InputFile, InputFile, UserCode, UserCode, UserCode]


def test_an_agent_with_a_baselines_name_is_that_baseline():
    agents = experiment(agents={"random": {}, "preference_only": {"horizon": 3}, "blind": None}).agents
    assert [(a.objective, a.horizon) for a in agents.values()] == [("random", None), ("preference", 3)]


def test_more_seeds_keep_the_full_blocks():
    assert experiment(seeds=130, first_seed=5).seed_blocks == ["5-34", "35-64", "65-124", "125-134"]


def test_metrics_match_their_closed_forms():
    memoryless = default_agents(WEATHER)["memoryless"]
    found = means(run(WEATHER.with_noise(transition=memoryless.transition_noise), WEATHER, 400, 50))
    entropy = -(0.8 * np.log(0.8) + 0.2 * np.log(0.2))
    assert found["surprise"] == pytest.approx(np.log(2))
    assert found["information_gain"] == pytest.approx(np.log(2) - entropy)
    expected = {"accuracy": 0.8, "brier": 0.16, "log_loss": entropy, "utility": 0.5 - np.log(1 + np.e)}
    assert found[list(expected)].to_dict() == pytest.approx(expected, abs=0.015)


def test_chunks_of_seeds_change_nothing(monkeypatch):
    whole = run(WEATHER, WEATHER, 5, 8)
    monkeypatch.setattr(runs, "_CHUNK_BYTES", 1)
    pd.testing.assert_frame_equal(run(WEATHER, WEATHER, 5, 8).trials, whole.trials)


def test_the_cue_pays_in_the_t_maze():
    maze = efeflow.read_model(InputFile(path="bundled:models/tmaze.md").path)
    curious, greedy = (
        run(maze, maze, 200, 3, objective=o, selection="argmin") for o in ("efe", "preference")
    )
    assert (curious.trials.query("step == 0")["action"] == 2).all()
    assert means(curious)["utility"] > means(greedy)["utility"] + 0.2


def test_a_wrong_model_is_caught_and_a_right_one_seldom_is():
    twins = Model([np.eye(2), np.eye(2), SENSOR], [WEATHER.B])  # modalities that depend on each other
    assert alarm_rates(run(twins, twins, 1000, 100)).max() <= 0.05
    rates = alarm_rates(run(WEATHER, WEATHER.replace(B=[np.eye(2)[::-1]]), 200, 200))
    assert rates["actual"] > 0.9
    assert rates["matched"] <= 0.05


def test_a_model_that_misses_only_the_order_of_outcomes_is_caught():
    sticky = Model(np.eye(2), WEATHER.B)
    assert alarm_rates(run(sticky.with_noise(transition=1), sticky, 100, 80))["actual"] > 0.9


def test_a_ruled_out_outcome_is_counted_and_raises_an_alarm_at_once():
    perfect = Model(np.eye(2))
    tables = run(perfect, perfect.with_noise(observation=0.5), 10, 40, impossible="ignore")
    first = tables.trials[tables.trials["impossible"]].groupby("seed")["step"].min() + 1
    assert tables.alarms.query("world == 'actual'")["alarm_at"].tolist() == first.tolist()


def test_a_learner_nears_the_world_without_false_alarms():
    world = Model(np.eye(2), [[0.9, 0.3], [0.1, 0.7]])
    short, long = (run(world.with_noise(transition=1), world, 100, n, learn=("B",)) for n in (1, 150))
    assert means(short)["parameter_error"] == pytest.approx((0.4 + 0.2) / 2)
    assert means(long)["parameter_error"] < 0.07
    assert alarm_rates(long)["matched"] <= 0.05


def test_a_learners_threshold_holds_its_level_whatever_its_evidence_does():
    runs = len(calibration_seeds(0.05))
    assert learner_margin(np.ones(runs), 0.05) == 0
    # With peaks uniform on [10, 11], the share of runs that pass a threshold is known exactly.
    draws = np.random.default_rng(0).uniform(10, 11, (2000, runs))
    rates = np.array([11 - np.log(20) - learner_margin(peaks, 0.05) for peaks in draws])
    assert rates.mean() == pytest.approx(16 / 501, abs=0.001)
    assert (rates > 0.05).mean() < 0.04


def test_a_prior_world_has_the_dirichlets_mean_and_correlation():
    model, settings = Model(SENSOR, D=[1, 0]), AgentSettings(learn=("A",), concentration=3)
    seen = simulate(model, settings, world=matched_world(model, settings), seeds=20000, steps=2).observations
    first, second = seen[:, 0, :, 0].T
    assert first.mean() == pytest.approx(0.2, abs=0.01)
    assert np.corrcoef(first, second)[0, 1] == pytest.approx(1 / (3 + 1), abs=0.03)


def test_a_prior_world_with_tiny_counts_is_sure_and_keeps_its_zeros():
    model = Model([[0.7, 0.5], [0.3, 0], [0, 0.5]], D=[1, 0])
    world = matched_world(model, AgentSettings(learn=("A",), concentration=1e-12))
    seen = simulate(model, world=world, seeds=2000, steps=5).observations[:, 0, :, 0]
    assert (seen == seen[:, :1]).all()
    assert np.bincount(seen[:, 0]) / 2000 == pytest.approx([0.7, 0.3], abs=0.04)


def test_states_are_not_scored_in_a_world_with_other_states():
    found = means(run(WEATHER, Model([[1, 0, 0.5], [0, 1, 0.5]]), 3, 4))
    assert "surprise" in found
    assert "accuracy" not in found


def test_the_primary_contrasts_follow_the_model_and_the_baseline():
    acting = Model(SENSOR, np.stack([np.eye(2)] * 2, axis=-1))
    metrics = [fitting_metrics(m)[0] for m in (WEATHER, acting, acting.replace(C=[[0, 1]]))]
    assert metrics == ["surprise", "brier", "utility"]
    assert [c[1:3] for c in comparisons("abc", ["brier"], "brier", None)] == [("a", "b"), ("a", "c")]
    assert [c[1:3] for c in comparisons("abc", ["brier"], "brier", "b")] == [("a", "b"), ("c", "b")]
    with pytest.raises(InputError, match="'z' is not one of the agents"):
        comparisons("abc", ["brier"], "brier", "z")
