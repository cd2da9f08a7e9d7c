"""The hybrid study through Snakemake."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

from efeflow.pipeline.config import load_config
from efeflow.pipeline.fingerprint import sha256
from efeflow.pipeline.provenance import library_versions
from efeflow.pipeline.report.blocks import Quote
from efeflow.pipeline.report.hybrid import sections
from efeflow.pipeline.reuse import earlier_run, keep_copies

SHIPPED = load_config({}).hybrid
CAUTIOUS = {
    "code": f"{Path(__file__).parents[2]}/resources/hybrid/cautious.py:Cautious",
    "options": {"sure_at": 0.6},
}
STRATEGIES = {name: None for name in SHIPPED.strategies if name not in ("mix", "aif_learning")}
STRATEGIES["mine"] = {"agents": {"custom": {"cautious": CAUTIOUS}}}


def config(**changes):
    small = {
        "seeds": 30,
        "world": {"users": 2, "steps": 6},
        "scenarios": {
            name: {"log_users": 20} if name in ("low", "ext") else None for name in SHIPPED.scenarios
        },
        "strategies": STRATEGIES,
        "worlds": None,
        "ratings": {"example": {"splits": 2, "factors": 3}},
        "tuning": {"seeds": 2, "budget": 2},
    }
    return {
        "hybrid": small
        | {key: small[key] | new if isinstance(new, dict) else new for key, new in changes.items()}
    }


@pytest.fixture(scope="module")
def study(new_workflow):
    workflow = new_workflow()
    workflow.run("hybrid", config=config())
    return workflow


def test_replicates_follow_from_the_trials(study):
    replicates = study.table("hybrid/replicates").set_index(["metric", "strategy", "scenario", "seed"])[
        "value"
    ]
    trials = study.table("hybrid/trials").groupby(["strategy", "scenario", "seed"]).mean()
    replicates = replicates.sort_index()
    for metric in ("utility", "accuracy", "regret"):
        assert replicates[metric].to_dict() == pytest.approx(trials[metric].to_dict())
    overall = study.table("hybrid/overall/replicates").set_index(["metric", "strategy", "seed"])["value"]
    drop = replicates["accuracy", "mine", "low", 4] - replicates["accuracy", "mine", "ext", 4]
    assert overall["accuracy_drop", "mine", 4] == pytest.approx(drop)
    assert overall["accuracy_slope", "mine", 4] == pytest.approx(-drop / 0.45)
    contrasts = study.table("hybrid/contrasts")
    assert contrasts["p_holm"].notna().sum() == 2 and "mine" in set(contrasts["baseline"])


def test_the_report_quotes_decisions_whose_traces_add_up(study):
    decisions = study.table("hybrid/explanations").set_index(["decision", "action"])
    sums = study.table("hybrid/traces").groupby(["decision", "action"])["value"].sum()
    assert sums[decisions.index].to_numpy() == pytest.approx(decisions["score"].to_numpy(), abs=1e-5)
    scenarios, ratings = sections(study.results, load_config(config()))
    assert [block.text for block in scenarios.blocks if isinstance(block, Quote)] == list(
        decisions["sentence"]
    )
    rating = study.table("hybrid/ratings/example/trials").query("strategy == 'mix'")["rating"].mean()
    assert f"{rating:.2f}" in ratings.finding


@pytest.mark.parametrize(
    ("changes", "simulations"),
    [
        ({"seeds": 60}, 3),
        ({"strategies": {"bold": {"based_on": "mix", "gamma": 4}}}, 1),
        ({"scenarios": {"prompt": {"delay": 0}}}, 3),
        ({"explained": 2}, 0),
    ],
)
def test_only_what_is_new_is_simulated(study, changes, simulations):
    planned = study.planned("hybrid", config=config(**changes))
    assert planned.get("hybrid_simulate", 0) == simulations and "hybrid_replay" not in planned
    assert ("hybrid_explain" in planned) == ("explained" in changes)


def test_a_changed_scenario_is_simulated_alone_and_gives_the_tables_of_a_fresh_run(workflow, new_workflow):
    def run(place, *options, **changes):
        chosen = config(**{"seeds": 3, "strategies": {"mine": None, "aif_learning": None}} | changes)
        place.run("results/hybrid/replicates.parquet", *options, config=chosen)
        log = (place.folder / "logs/hybrid/simulate/mix.0-2.log").read_text()
        return re.search("simulating (.*)", log)[1]

    edited = {"low": {"log_users": 9, "delay": 5}, "med": {"log_users": 20}}
    assert run(workflow) == "low, ext"
    assert run(workflow, scenarios=edited) == "low, med"
    fresh = new_workflow()
    assert run(fresh, scenarios=edited) == "low, med, ext"
    for table in ("trials", "calibration", "replicates"):
        pd.testing.assert_frame_equal(
            *(w.table(f"hybrid/{table}") for w in (workflow, fresh)), check_exact=True
        )
    assert run(workflow, scenarios=edited | {"med": None}) == "nothing"
    assert set(workflow.table("hybrid/trials")["scenario"]) == {"low", "ext"}
    assert run(workflow, "--forceall", scenarios=edited | {"med": None}) == "low, ext"
    assert run(workflow, scenarios=edited, world={"users": 3}) == "low, med, ext"


@pytest.mark.parametrize("change", ["", "sources", "inputs", "versions", "copy"])
def test_an_earlier_run_is_offered_only_if_nothing_but_params_differs(tmp_path, change):
    (target := tmp_path / "a.parquet").write_text("rows")
    now = {"step": "s", "targets": [str(target)], "inputs": {}, "upstream": {}, "sources": {}}
    then = now | {"params": {"x": 1, "y": 2}, "outputs": {str(target): sha256(target)}}
    then |= {"versions": library_versions(), change: {"numpy": "another"}}
    if change == "copy":
        target.write_text("damaged")
    keep_copies(tmp_path, {target: target})
    earlier = earlier_run(tmp_path, now | {"params": {"x": 1, "y": 3}}, {"a": str(target)}, [then])
    if change:
        assert earlier is None
    else:
        assert (earlier.changed, earlier.outputs["a"].read_text()) == ({"y": 2}, "rows")


def test_tuning_gives_a_config_and_keeps_off_the_studys_seeds(workflow):
    refused = workflow.run("hybrid_tune", config=config(seeds=2000), check=False)
    assert refused.returncode and "seeds of the study" in refused.stdout
    workflow.run("hybrid_tune", config=config())
    tuned = load_config(json.loads((workflow.results / "hybrid/tuned.json").read_text())).hybrid.strategies
    history = workflow.table("hybrid/tuning/aif_learning")
    assert len(history) == 2
    assert tuned["mix"].agents.aif.epistemic == history.query("accepted")["agents.aif.epistemic"].iloc[-1]
