import numpy as np
import pandas as pd
import pytest

import efeflow
from efeflow.pipeline.config import load_config
from efeflow.pipeline.model_store import load_model
from efeflow.pipeline.report.sources import sections
from efeflow.settings.base import WORKFLOW
from efeflow.studies.sources.synthetic import example

QUICK = {"seeds": 2, "frontier": [30], "monitoring": {"rehearsals": 2}}
MINE = {
    "reports": "mine.csv",
    "columns": {"item": "Foto", "source": "Wer", "report": "Antwort", "time": "Tag"},
}
CONFIG = {"sources": {"example": QUICK, "mine": MINE | QUICK}}


@pytest.fixture(scope="module")
def run(new_workflow):
    workflow = new_workflow()
    workflow.folder.mkdir(parents=True)
    reports = example()[0].replace({"fox": "NA", "badger": "=007", "marten": "$é_"})
    reports.assign(time="2024-03-01").set_axis(list(MINE["columns"].values()), axis=1).to_csv(
        workflow.folder / "mine.csv", sep=";", index=False
    )
    workflow.run("sources", config=CONFIG)
    return workflow


def test_the_bundled_example_is_what_the_generator_gives():
    for name, table in zip(("reports", "truth"), example(), strict=True):
        assert pd.read_csv(WORKFLOW / "resources" / "sources" / f"{name}.csv").equals(
            table.reset_index(drop=True)
        )


def test_scores_can_be_recomputed_from_the_posteriors(run):
    posteriors, keys = run.table("sources/example/posteriors"), ["strategy", "seed"]
    assert posteriors.groupby([*keys, "item"])["probability"].sum().tolist() == pytest.approx(
        [1] * 5 * 2 * 400
    )
    scored = posteriors[posteriors["held_out"]].merge(example()[1])
    chosen = scored.loc[scored.groupby([*keys, "item"])["probability"].idxmax()]
    true = scored.query("label == truth")
    written = run.table("sources/example/replicates").pivot(index=keys, columns="metric", values="value")
    right, loss = chosen.eval("right = label == truth"), true.assign(loss=-np.log(true["probability"]))
    assert written["accuracy"].tolist() == pytest.approx(right.groupby(keys)["right"].mean().tolist())
    assert written["log_loss"].tolist() == pytest.approx(loss.groupby(keys)["loss"].mean().tolist())
    used = run.table("sources/example/trials").groupby(keys)["observations"].mean()
    assert written["observations"].tolist() == pytest.approx(used.tolist())


def test_files_and_dataframes_give_the_same_labels(run):
    pd.testing.assert_frame_equal(run.table("sources/example/labels"), efeflow.label_items(*example()).labels)


def test_the_stored_model_is_the_reliabilities_and_the_ledger_names_stored_models(run):
    folder = run.results / "sources/example/models"
    (digest,) = run.table("sources/example/periods")["model"]
    table = run.table("sources/example/reliabilities").pivot(index=["source", "report"], columns="truth")
    assert table.to_numpy() == pytest.approx(24 * load_model(folder, digest).A)
    (entry,) = run.table("sources/example/ledger").itertuples()
    assert (entry.child if entry.accepted else entry.parent) == digest
    assert load_model(folder, entry.child).A.shape == (72, 3)


def test_without_truth_labels_stay_text_and_no_accuracy_is_claimed(run):
    assert set(run.table("sources/mine/labels")["label"]) == {"NA", "=007", "$é_"}
    assert ",'=007," in (run.results / "sources/mine/labels.csv").read_text(encoding="utf-8")
    assert "accuracy" not in set(run.table("sources/mine/summary")["metric"])


def test_report_sections(run, monkeypatch):
    monkeypatch.chdir(run.folder)
    with_gold, without = sections(run.results, load_config(CONFIG))
    mean = run.table("sources/example/summary").set_index(["strategy", "metric"])["mean"]
    assert f"{mean['learned', 'accuracy']:.1%}" in with_gold.finding
    assert "cannot be identified" in without.blocks[0].text


def test_more_splits_leave_the_labels_and_other_entries_alone(run):
    more = {"sources": CONFIG["sources"] | {"example": QUICK | {"seeds": 3}}}
    assert run.planned("sources", config=more) == {
        "sources_compare": 1,
        "sources_summarise": 1,
        "sources_figures": 1,
    }
