"""The paper's printed figures, and the targets for criticism, through real Snakemake runs."""

from hashlib import sha256

import numpy as np
import pytest

from efeflow.model.files import read_model
from efeflow.pipeline.config import load_config
from efeflow.pipeline.report.page import SECTIONS

STUDIES = ("sensor", "action", "mismatch")
SENSOR_TABLE = """
fixed 76.36 0.1781 0.5519 3.000
metadata 84.68 0.1235 0.4051 3.000
adaptive 90.34 0.0812 0.2896 3.892
learned 84.68 0.1258 0.4114 3.000
misleading 54.12 0.3306 1.1861 3.000
fixed_four 86.75 0.0924 0.3017 4.000
fixed_five 90.74 0.0708 0.2361 5.000
"""
ACTION_TABLE = """
sampled_efe 71.23 0.1747 0.5270 0.617
always_inspect 84.90 0.1282 0.4244 1.000
always_blind 49.97 0.2500 0.6931 0.000
"""


@pytest.fixture(scope="module")
def paper(new_workflow):
    workflow = new_workflow()
    workflow.run(*STUDIES)
    return workflow


def means(table):
    return table.set_index(["strategy", "metric"])["mean"]


def interval(row, scale, digits):
    return "{:.{d}f} [{:.{d}f}, {:.{d}f}]".format(*scale * row[["mean", "ci_low", "ci_high"]], d=digits)


@pytest.mark.parametrize(
    ("study", "cost", "printed"),
    [("sensor", "observations", SENSOR_TABLE), ("action", "inspections", ACTION_TABLE)],
)
def test_tables_11_6_2_and_11_6_3(paper, study, cost, printed):
    m = means(paper.table(f"{study}/summary"))
    ours = [
        f"{s} {100 * m[s, 'accuracy']:.2f} {m[s, 'brier']:.4f} {m[s, 'log_loss']:.4f} {m[s, cost]:.3f}"
        for s in m.index.unique("strategy")
    ]
    assert ours == printed.strip().splitlines()


def test_the_three_hypotheses(paper):
    primary = paper.table("sensor/contrasts").query("family == 'primary'")
    ours = [
        f"{r.strategy} {r.baseline} {interval(r, 100, 3)} {r.dz:.3f} {r.p_holm:.5f}"
        for _, r in primary.iterrows()
    ]
    assert ours == [
        "metadata fixed 8.325 [7.442, 9.217] 3.439 0.00030",
        "adaptive metadata 5.658 [5.058, 6.267] 3.275 0.00030",
        "learned fixed 8.325 [7.442, 9.217] 3.439 0.00030",
    ]


def test_the_intervals_of_section_11_4(paper):
    explored = paper.table("sensor/contrasts").query("family == 'exploratory'")
    assert len(explored) == 6 * 4 and explored["p_holm"].isna().all()
    adaptive = explored.query("strategy == 'adaptive' and metric == 'accuracy'").set_index("baseline")
    assert interval(adaptive.loc["fixed_four"], 100, 3) == "3.592 [3.117, 4.042]"
    assert interval(adaptive.loc["fixed_five"], 100, 3) == "-0.400 [-0.650, -0.158]"

    sampled = paper.table("action/summary").query("strategy == 'sampled_efe'").set_index("metric")
    assert interval(sampled.loc["accuracy"], 100, 2) == "71.23 [70.23, 72.28]"
    assert interval(sampled.loc["inspections"], 1, 3) == "0.617 [0.607, 0.626]"
    exact = paper.table("action/exact").query("strategy == 'sampled_efe'").set_index("metric")["value"]
    assert f"{100 * exact['accuracy']:.2f} {exact['inspections']:.4f}" == "71.64 0.6182"
    assert (len(sampled), len(paper.table("action/contrasts")), len(paper.table("action/trials"))) == (
        7,
        14,
        18_000,
    )


def test_mismatch_equals_equation_7(paper):
    exact = (
        paper.table("mismatch/summary").set_index(["strategy", "metric", "reliability"])["mean"].sort_index()
    )
    r, rho, inspects = np.linspace(0.5, 1, 21), 0.85, 0.61816159
    inspecting = {
        "accuracy": r,
        "brier": r * (1 - rho) ** 2 + (1 - r) * rho**2,
        "log_loss": -r * np.log(rho) - (1 - r) * np.log(1 - rho),
    }
    for (metric, value), blind in zip(inspecting.items(), (0.5, 0.25, np.log(2)), strict=True):
        np.testing.assert_allclose(exact["always_inspect", metric], value, rtol=1e-12)
        np.testing.assert_allclose(exact["always_blind", metric], blind, rtol=1e-12)
        np.testing.assert_allclose(exact["sampled_efe", metric], inspects * value + (1 - inspects) * blind)
    cells = paper.table("mismatch/calibration").query("outcome == 2")
    np.testing.assert_allclose(cells[["mass", "forecast", "frequency"]], np.c_[[0.5] * 21, [rho] * 21, r])


def test_the_policy_surface_has_its_closed_form(paper):
    cells = paper.table("action/surface/cells")
    r = cells["reliability"].to_numpy()
    gap = cells["preference"] - np.log(2 * r**r * (1 - r) ** (1 - r))
    np.testing.assert_allclose(cells["efe_inspect"] - cells["efe_blind"], gap, atol=1e-14)
    np.testing.assert_allclose(cells["inspect_probability"], 1 / (1 + np.exp(4 * gap)))
    assert len(list((paper.results / "action/surface/models").glob("*.md"))) == len(cells) == 11 * 17


def test_the_identities_hold(paper):
    residuals = paper.table("sensor/identities/residuals")
    assert residuals["identity"].value_counts().to_dict() == {"efe": 200, "vfe": 150}
    assert residuals["residual"].abs().max() < 1e-13
    curve = paper.table("sensor/identities/decomposition")
    np.testing.assert_allclose(curve["information_gain"] + curve["ambiguity"], np.log(2))
    np.testing.assert_allclose(curve["risk"], np.log(np.cosh(1)))


def test_the_sweep_and_the_bins_agree_with_the_trials(paper):
    main, sweep = means(paper.table("sensor/summary")), paper.table("sensor/thresholds/summary")
    assert sweep["threshold"].nunique() == 11
    for threshold, strategy in ((0.5, "metadata"), (0.9, "adaptive"), (1.0, "fixed_five")):
        np.testing.assert_allclose(means(sweep[sweep["threshold"] == threshold]), main[strategy])

    trials = paper.table("sensor/trials").query("strategy == 'adaptive'")
    assert ((trials["probability"] - trials["state"]) ** 2).mean() == pytest.approx(main["adaptive", "brier"])
    cells = paper.table("sensor/calibration").query("strategy == 'adaptive'")
    assert cells.groupby("bins")["size"].sum().to_dict() == {5: 12_000, 10: 12_000, 20: 12_000}
    groups = trials.groupby(trials["probability"] * 20 // 1)
    np.testing.assert_allclose(cells.query("bins == 20")["frequency"], groups["state"].mean())
    np.testing.assert_array_equal(cells.query("bins == 20")["seeds"], groups["seed"].nunique())


@pytest.mark.parametrize("study", ["sensor", "mismatch"])
def test_false_alarms_stay_under_five_percent(paper, study):
    matched = paper.table(f"{study}/criticism/detection").query("sample == 'matched'")
    assert set(matched["runs"]) == {1000} and 0 < matched["alarm_rate"].max() <= 0.05


def test_misleading_metadata_is_caught_and_repaired(paper):
    caught = paper.table("sensor/criticism/detection").query("sample == 'study'").set_index("strategy")
    assert caught["alarm_rate"]["misleading"] >= 0.95
    accuracy = means(paper.table("sensor/revision/summary"))[:, "accuracy"]
    assert accuracy["misleading"] < 0.55 and accuracy["misleading_revised"] > accuracy["metadata"] - 0.02


def test_the_ledger_names_the_files_and_follows_the_evidence(paper):
    ledger = paper.table("sensor/revision/ledger")
    assert ledger.query("accepted")["gain_low"].min() > 0
    assert ledger.query("strategy == 'metadata'")["accepted"].mean() < 0.1
    row = ledger.query("strategy == 'misleading'").iloc[0]
    parent, child = (
        paper.results / "sensor" / f for f in (f"models/{row.parent}.md", f"revision/models/{row.child}.md")
    )
    assert [sha256(path.read_bytes()).hexdigest() for path in (parent, child)] == [row.parent, row.child]
    assert [a[0, 0] for a in read_model(parent).likelihoods] == [0.95, 0.85, 0.55]
    np.testing.assert_allclose(
        [a[0, 0] for a in read_model(child).likelihoods], [0.55, 0.65, 0.85], atol=0.06
    )


def test_correlated_sensors_are_caught_and_not_refitted(paper):
    caught = paper.table("sensor/worlds/correlated/criticism/detection").set_index("strategy")["alarm_rate"]
    assert caught["all_sensors"] >= 0.95
    ledger = paper.table("sensor/worlds/correlated/revision/ledger")
    assert not ledger["accepted"].any() and ledger["reason"].str.startswith("not identifiable").all()


def test_mismatch_shows_only_when_contexts_are_revealed(paper):
    far = paper.table("mismatch/criticism/detection").query("reliability == 0.5").set_index("watching")
    assert far["alarm_rate"]["contexts"] == 1 and far["alarm_rate"]["outcomes"] <= 0.1
    assert far["caveat"]["outcomes"].startswith("not identifiable without labels")
    ledger = paper.table("mismatch/revision/ledger").groupby("reliability").mean(numeric_only=True)
    assert ledger["accepted"][0.5] == 1 and ledger["accepted"][0.85] <= 0.1
    assert ledger["log_loss_after"][0.5] == pytest.approx(np.log(2), abs=0.002)


def test_the_report_sets_our_digits_beside_the_papers(paper):
    for study in ("sensor", "action"):
        table = SECTIONS[study](paper.results, load_config({}))[0].blocks[0].frame.to_numpy()
        assert (table[:, 1::2] == table[:, 2::2]).all()
    assert "0.3725 against 0.2500" in SECTIONS["mismatch"](paper.results, load_config({}))[0].finding


@pytest.mark.parametrize(
    ("config", "jobs"),
    [
        ({}, {}),
        (
            {"sensor": {"threshold": 0.8}},
            {"sensor_simulate": 5, "sensor_summarise": 5}
            | {"sensor_calibrate": 1, "sensor_summarise_analysis": 1, "sensor_figures": 1},
        ),
        ({"sensor": {"worlds": None}}, {"sensor_criticism_figure": 1}),
        (
            {"sensor": {"calibration_bins": [4]}, "action": {"surface_preferences": [0, 1]}},
            {"sensor_calibrate": 1, "sensor_figures": 1, "action_surface": 1, "action_figures": 1},
        ),
        (
            {"sensor": {"worlds": {"drifting": {"drift": 1}}}, "mismatch": {"criticism": {"alpha": 0.01}}},
            {f"sensor_{r}": 1 for r in ("specify", "simulate", "summarise", "criticise", "criticism_figure")}
            | {"mismatch_criticise": 1, "mismatch_figures": 1},
        ),
    ],
)
def test_a_changed_key_reruns_only_what_depends_on_it(paper, config, jobs):
    assert paper.planned(*STUDIES, config=config) == jobs


def test_more_resamples_never_simulate_again(paper):
    jobs = paper.planned(*STUDIES, config={"statistics": {"bootstrap_resamples": 6000}})
    assert jobs and all("summarise" in rule or "figures" in rule for rule in jobs)


@pytest.mark.parametrize(
    ("reliabilities", "budgets"), [([0.6, 0.7], set()), ([0.6] * 8 + [0.9], {"fixed_four", "fixed_five"})]
)
def test_other_numbers_of_sensors(workflow, reliabilities, budgets):
    files = "results/sensor/summary.parquet", "results/sensor/revision/ledger.parquet"
    workflow.run(
        *files, config={"sensor": {"reliabilities": reliabilities, "criticism": {"matched_runs": 10}}}
    )
    m = means(workflow.table("sensor/summary"))
    assert set(m.index.unique("strategy")) == {
        "fixed",
        "metadata",
        "adaptive",
        "learned",
        "misleading",
        *budgets,
    }
    assert m["metadata", "accuracy"] == pytest.approx(0.648 if budgets else 0.7, abs=0.015)
    assert workflow.table("sensor/trials")["observations"].max() == len(reliabilities)
    assert workflow.table("sensor/revision/ledger")["identified"].any() == bool(budgets)
