import re

import numpy as np
import pandas as pd
import pytest
import yaml

import efeflow
from efeflow.errors import InputError
from efeflow.pipeline.cli import main
from efeflow.pipeline.model_store import load_model
from efeflow.pipeline.report import experiments as report
from efeflow.pipeline.steps.experiments import collect, figures, simulate, specify, summarise
from efeflow.pipeline.tables import read_table
from efeflow.settings.base import WORKFLOW
from efeflow.settings.config import Config
from efeflow.settings.experiments import EXPERIMENT_FIGURES, Experiment
from efeflow.settings.statistics import StatisticsSettings

MAZE = WORKFLOW / "resources/models/tmaze.md"
BLOCKS = re.findall(r"```\w+\n(.*?)```", (WORKFLOW / "docs/tutorial.md").read_text(encoding="utf-8"), re.S)
MACHINE, FIRST_CONFIG, _, FACTORY, SECOND_CONFIG = BLOCKS
RESULTS = "results/experiments"


def run_steps(folder, **settings):
    """The steps from specify to summarise in this process, without Snakemake."""
    entry = Experiment.model_validate({"seeds": 3, "steps": 5} | settings)
    models, block = folder / "models", folder / "block"
    block.mkdir(parents=True)
    names = ("design", "trials", "replicates", "alarms", "detection", "beliefs", "summary", "contrasts")
    design, *tables, summary, contrasts = (folder / f"{name}.parquet" for name in names)
    trials, replicates, alarms, beliefs = (block / name for name in "abcd")
    noise = entry.world_observation_noise, entry.world_transition_noise
    specify.run(models, design, entry.model, entry.world or entry.model, entry.agents, entry.sweep, noise)
    simulate.run(
        models,
        design,
        trials,
        replicates,
        alarms,
        beliefs,
        entry.seed_blocks[0],
        None,
        entry.steps,
        entry.episodes,
        0.05,
        1,
    )
    collect.run([trials], [replicates], [alarms], beliefs, *tables)
    statistics = StatisticsSettings(bootstrap_resamples=50, sign_flip_resamples=50)
    summarise.run(design, tables[1], summary, contrasts, statistics, entry.baseline, entry.metric)
    return entry


def draw(folder, entry):
    paths = [folder / f"{name}.pdf" for name in EXPERIMENT_FIGURES if name != "sweep"]
    tables = [folder / f"{name}.parquet" for name in ("trials", "summary", "alarms", "beliefs")]
    figures.run(*tables, paths, entry.model, list(entry.sweep), entry.alpha)
    if entry.sweep:
        paths.append(folder / "sweep.pdf")
        figures.sweep(tables[1], paths[-1:], list(entry.sweep), entry.metric)
    assert all(path.read_bytes().startswith(b"%PDF") for path in paths)


@pytest.fixture(scope="module")
def tutorial(new_workflow):
    workflow = new_workflow()
    workflow.folder.mkdir()
    (workflow.folder / "machine.md").write_text(MACHINE)
    (workflow.folder / "factory.py").write_text(FACTORY)
    config = yaml.safe_load(FIRST_CONFIG + SECOND_CONFIG)
    factory = [f"{RESULTS}/factory/detection.parquet"]
    workflow.run(
        f"{RESULTS}/machine/contrasts.parquet",
        f"{RESULTS}/machine/figures/sweep.png",
        *factory,
        config=config,
    )
    return workflow, config


def test_the_tutorial_finds_what_it_says(tutorial):
    workflow, _ = tutorial
    utility = workflow.table("experiments/machine/summary").query("metric == 'utility'")
    efe = utility.set_index(["strategy", "horizon"]).loc["efe"]
    assert efe.loc[6, "ci_low"] > efe.loc[1, "ci_high"]
    assert (workflow.results / "experiments/machine/figures/sweep.png").read_bytes().startswith(b"\x89PNG")
    rates = workflow.table("experiments/factory/detection").set_index(["strategy", "world"])["alarm_rate"]
    assert rates["fixed", "actual"] > 0.8
    assert rates["learner", "actual"] < 0.3


def test_replicates_and_contrasts_follow_from_the_trials(tutorial):
    workflow, _ = tutorial
    trials, replicates, contrasts = (
        workflow.table(f"experiments/machine/{name}") for name in ("trials", "replicates", "contrasts")
    )
    logits = np.array([1, -1, -1.5])
    trials["expected"] = (logits - np.log(np.exp(logits).sum()))[trials["observation_0"]]
    keys = ["strategy", "horizon", "seed"]
    means = trials.groupby(keys)["expected"].mean()
    np.testing.assert_allclose(
        replicates.query("metric == 'utility'").set_index(keys)["value"].sort_index(), means
    )
    row = contrasts.query("family == 'primary' and baseline == 'random' and horizon == 6")
    assert row["mean"].item() == pytest.approx(means["efe", 6].mean() - means["random", 6].mean())


def test_a_change_reruns_only_what_depends_on_it(tutorial):
    workflow, config = tutorial

    def planned(**changes):
        changed = {
            "experiments": config["experiments"] | {"machine": config["experiments"]["machine"] | changes}
        }
        target = f"{RESULTS}/machine/contrasts.parquet"
        return workflow.planned(target, config=changed)

    assert planned(seeds=60) == {
        "experiments_simulate": 1,
        "experiments_collect": 1,
        "experiments_summarise": 1,
    }
    assert planned(baseline="random") == {"experiments_summarise": 1}


def test_a_noisy_sweep_is_stored_drawn_and_reported(tmp_path):
    folder = tmp_path / "experiments" / "x"
    agents = {"_sure": {}, "wary": {"observation_noise": 0.1}}
    sweep = {"world_observation_noise": [0.5, 0], "learn": [[], ["A", "D"]]}
    entry = run_steps(folder, model=MAZE, agents=agents, sweep=sweep, episodes=2)
    cell = read_table(folder / "design.parquet").iloc[1]
    maze = efeflow.read_model(MAZE)
    for column, noise in {"agent_model": 0.1, "world_model": 0.5}.items():
        stored = load_model(folder / "models", cell[column])
        np.testing.assert_allclose(stored.likelihoods[0], (1 - noise) * maze.likelihoods[0] + noise / 3)
    draw(folder, entry)
    (section,) = report.sections(tmp_path, Config(experiments={"x": entry}))
    assert "of 4 differences in utility" in section.finding
    assert any("Surprise is infinite" in getattr(block, "text", "") for block in section.blocks)


def test_agents_meet_the_same_luck_and_a_filter_beats_its_halves(tmp_path):
    model = efeflow.Model([[0.8, 0.2], [0.2, 0.8]], [[0.95, 0.05], [0.05, 0.95]], [[0, 1], [1, 0], [0, 0]])
    efeflow.write_model(model, tmp_path / "hmm.npz")
    draw(tmp_path, run_steps(tmp_path, model=tmp_path / "hmm.npz", seeds=20, steps=100))
    trials, contrasts = (read_table(tmp_path / f"{name}.parquet") for name in ("trials", "contrasts"))
    assert (trials.groupby(["seed", "step"])["observation_0"].nunique() == 1).all()
    primary = contrasts.query("family == 'primary'")
    assert primary[["baseline", "metric"]].to_numpy().tolist() == [
        ["memoryless", "surprise"],
        ["blind", "surprise"],
    ]
    assert (primary["ci_high"] < 0).all()


def test_what_cannot_run_is_refused_before_any_simulation(tmp_path):
    with pytest.raises(InputError, match=r"agent deep.*past the limit"):
        run_steps(tmp_path / "a", model=MAZE, agents={"deep": {"horizon": 40}})
    with pytest.raises(InputError, match=r"agent efe.*the world has outcomes \[3, 4, 3\]"):
        run_steps(tmp_path / "b", model=MAZE, world="bundled:models/gridworld.md")


def test_every_readable_published_model_runs(reference_data, tmp_path):
    expected = sorted(reference_data.glob("gnn/*/*.expected.json"))
    assert expected
    for path in expected:
        run_steps(tmp_path / path.name, model=str(path).replace(".expected.json", ".md"))
        primary = pd.read_parquet(tmp_path / path.name / "contrasts.parquet").query("family == 'primary'")
        assert len(primary) >= 2
        assert np.isfinite(primary["mean"]).all(), path.name


def test_check_prints_what_was_read(capsys):
    assert main(["check", str(MAZE), "--horizon", "5"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "states 8 = 4 x 2" in printed
    assert "B place 4 x 4 x 3 [next state, previous place, action]" in printed
    assert re.search(r"memory 5 243 [\d.]+ kB$", printed)


def test_check_prints_what_is_wrong(tmp_path, capsys):
    (tmp_path / "m.md").write_text(MACHINE.replace("(0.9, 0.4", "(0.8, 0.4"))
    assert main(["check", str(tmp_path / "m.md")]) == 1
    assert re.search(r"line 11: .*A\[:, 0\] sums to 0.9", capsys.readouterr().err)
    assert main(["check", str(MAZE), "--horizon", "40"]) == 1
    assert "past the limit" in capsys.readouterr().err
