import re

import numpy as np
import pandas as pd
import pytest
import sacrebleu

import efeflow
from efeflow.aide.strategies import ABLATIONS, BASELINES
from efeflow.aide.trend import DIRECTIONS, PROBABILITIES
from efeflow.aide.wording import stated_direction
from efeflow.pipeline.report import aide as report
from efeflow.pipeline.steps.aide import figures

CASE = ["strategy", "entity", "time"]


def own_reports(study, strategy="aide"):
    return study.table("trials").query("strategy == @strategy")


def draw_and_describe(study):
    """The figures and the report's section, whose finding is returned."""
    names = ("comparison", "planning_horizon", "policy_count", "calibration", "case")
    files = [study.folder / f"{name}.png" for name in names]
    figures.draw(*map(study.path, ("corpus", "trials", "summary", "sweeps")), files, "score", True)
    assert all(file.stat().st_size for file in files)
    return report._section(study.folder, "tiny", study.entry, False).finding


def test_every_strategy_reports_on_every_test_record(study):
    tested = (study.table("corpus")["split"] == "test").sum()
    counts = study.table("reports")["strategy"].value_counts().to_dict()
    assert counts == dict.fromkeys(("aide", *BASELINES, *ABLATIONS), tested)


def test_neither_the_future_nor_a_reference_changes_any_strategys_report(study, run_study, table):
    tested = table["entity"].isin(study.table("reports")["entity"])
    position = table.groupby("entity").cumcount()
    later = tested & (position > 4)
    changed = table.assign(
        text=table["text"].mask(later, "Zebulon lost 977 staff and will decline."),
        score=table["score"].mask(later, 100 - table["score"]),
        reference=table["reference"].mask(tested, "Zebulon is likely to weaken to 977."),
    )
    other = run_study(changed[~(tested & (position > 7))])
    for file in study.model.rglob("*.safetensors"):
        assert file.read_bytes() == (other.model / file.relative_to(study.model)).read_bytes(), file
    before, after = (run.table("reports").set_index(CASE) for run in (study, other))
    early = after.groupby(["strategy", "entity"]).cumcount() <= 4
    same = before.loc[after.index, "report"] == after["report"]
    assert same[early].all()
    assert not same[~early].all()
    np.testing.assert_allclose(
        after.loc[early, PROBABILITIES], before.loc[after.index[early], PROBABILITIES], atol=1e-5
    )


def test_reports_hold_no_number_or_name_from_outside_their_history(study):
    records = study.table("corpus")
    names = set(records["entity"]) | {"Norvale", "Estbrook", "Marlowen", "Quillon", "Tessary", "Vantor"}
    written = own_reports(study)
    assert written["report"].str.contains(r"\d").any()
    assert any(row.entity in row.report for row in written.itertuples())
    for row in written.itertuples():
        past = records[(records["entity"] == row.entity) & (records["time"] <= row.time)]
        known = " ".join([*past["text"], *(f"{score:g}" for score in past["score"])])
        said = re.findall(r"\w+", row.report.replace("next 9 months", ""))
        assert {word for word in said if word.isdigit() or word in names} <= set(re.findall(r"\w+", known))
    assert not written["unsupported"].any()
    assert own_reports(study, "retrieval")["unsupported"].mean() > 0.8


def test_reports_state_the_forecast_and_hedge_when_it_is_uncertain(study):
    written = own_reports(study)
    assert [DIRECTIONS[stated_direction(text)] for text in written["report"]] == written["direction"].tolist()
    uncertain = written[PROBABILITIES].max(axis=1) < study.settings.writing.hedge_below
    assert 0 < uncertain.mean() < 1
    assert (written["report"].str.contains("uncertain") == uncertain).all()


def test_the_summary_pools_as_the_standard_library_does(study):
    summary, written = study.summarise(), own_reports(study)
    expected = sacrebleu.corpus_bleu(written["report"].tolist(), [written["reference"].tolist()]).score
    assert summary["aide", "bleu"] == pytest.approx(expected)
    judged = written.dropna(subset="realised")
    assert summary["aide", "trend_accuracy"] == pytest.approx(
        (judged["direction"] == judged["realised"]).mean()
    )
    contrasts = study.table("contrasts").set_index(["strategy", "baseline", "metric"])
    assert contrasts.loc[("aide", "template", "bleu"), "mean"] == pytest.approx(
        expected - summary["template", "bleu"]
    )
    assert "human" not in summary["aide"]
    assert f"BLEU {expected:.1f}" in draw_and_describe(study)


def test_the_decoder_adds_to_the_template_and_uses_its_latents(study):
    rouge = study.table("trials").groupby("strategy")["rouge_l"].mean()
    assert rouge["aide"] > rouge["template"]
    agreement = study.table("trials").groupby("strategy")["agreement"].mean()
    assert agreement["unchecked"] > agreement["unchecked_shuffled"] + 0.2


def test_without_references_outlooks_are_scored_and_reports_are_templated(run_study, table):
    study = run_study(table.drop(columns="reference"), score_name="mark")
    summary = study.summarise()
    assert summary["aide", "log_loss"] < np.log(3)
    assert "bleu" not in summary["aide"]
    assert not {"trans_seq", "retrieval"} & set(summary.index.get_level_values(0))
    assert own_reports(study)["report"].str.contains("The mark is expected to").all()
    assert efeflow.assess(study.model, table)["report"].str.contains("The mark is expected to").all()
    assert "BLEU" not in draw_and_describe(study)


def test_without_scores_reports_are_scored_and_give_no_outlook(run_study, table):
    study = run_study(table.drop(columns="score"))
    summary, written = study.summarise(), own_reports(study)
    assert summary["aide", "rouge_l"] > 0.1
    assert not {"trend_accuracy", "log_loss", "consistency"} & set(summary["aide"].index)
    assert written[PROBABILITIES].isna().all(axis=None)
    assert {stated_direction(text) for text in written["report"]} == {-1}
    assert "trend accuracy" not in draw_and_describe(study)
    few = table[:30]
    pd.testing.assert_frame_equal(
        efeflow.assess(study.model, few), efeflow.assess(study.model, few.drop(columns="score"))
    )


def test_a_corpus_with_neither_is_refused(run_study, table):
    with pytest.raises(efeflow.InputError, match="neither scores nor references"):
        run_study(table[["entity", "time", "text"]])
