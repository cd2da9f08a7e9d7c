import numpy as np
import pandas as pd

import efeflow
from efeflow.settings.sources import Monitoring
from efeflow.studies.sources.data import encode
from efeflow.studies.sources.monitoring import change_evidence
from efeflow.studies.sources.rehearsal import rehearse
from efeflow.studies.sources.synthetic import generate_crowd


def accuracy(labels, truth):
    return labels[~labels["gold"]].merge(truth).eval("label == truth").mean()


def warned(result, words):
    return any(words in warning for warning in result.warnings)


def turned(reports, rows):
    return reports.assign(report=reports["report"] ^ rows.astype(int))


def test_false_alarms_stay_under_alpha_for_skewed_tied_scores():
    rng = np.random.default_rng(0)
    peaks = [change_evidence(rng.poisson(0.5, 300).astype(float), rng).max() for _ in range(1000)]
    assert np.mean(np.array(peaks) >= np.log(20)) <= 0.05


def test_rehearsal_tells_faults_from_a_matched_world():
    data = encode(*generate_crowd(400, 20, 2, 7)[:2])
    rates = rehearse(data, Monitoring(rehearsals=400)).set_index(["world", "test"])["alarm_rate"].sort_index()
    assert len(rates) == 4
    assert rates["matched"].max() <= 0.05
    assert rates.drop("matched").min() >= 0.8


def test_sources_that_turn_are_caught_and_the_model_is_revised_without_labels():
    reports, truth, _ = generate_crowd(1500, 12, 2, 6, careless=0, seed=4)
    assert not warned(efeflow.label_items(reports), "changed")
    reports = turned(reports, (reports["item"] >= 900) & (reports["source"] % 3 == 0))
    result = efeflow.label_items(reports)
    assert warned(result, "A new model takes over")
    assert abs(len(result.periods[0].items) - 900) < 50
    assert accuracy(result.labels, truth) > accuracy(efeflow.aggregate_reports(reports), truth) + 0.01
    assert ((result.sources["accuracy"] < 0.5) == (result.sources["source"] % 3 == 0)).all()

    timed = reports.assign(time=reports["item"]).sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(efeflow.label_items(timed).labels, result.labels)


def test_a_table_sorted_by_class_keeps_one_model():
    reports, truth, _ = generate_crowd(1500, 12, 3, 6, imbalance=8, misleading=0.2)
    assert len(efeflow.label_items(reports.merge(truth).sort_values("truth", kind="stable")).periods) == 1


def test_gold_labels_overrule_a_majority_that_lies():
    reports, truth, _ = generate_crowd(800, 9, 2, 5, careless=0, seed=3)
    assert not efeflow.label_items(reports, truth[:60]).revisions[0].decision.accepted
    reports = turned(reports, reports["source"] < 6)
    blind, told = efeflow.label_items(reports), efeflow.label_items(reports, truth[:60])
    assert accuracy(blind.labels, truth) < 0.2 and warned(blind, "cannot be identified")
    assert accuracy(told.labels, truth) > 0.85 and told.revisions[0].decision.accepted


def test_dependent_sources_are_reported():
    assert warned(efeflow.label_items(*generate_crowd(500, 20, 3, 8, misleading=0.3)[:2]), "refute")
    assert not warned(efeflow.label_items(*generate_crowd(500, 20, 3, 8)[:2]), "refute")


def test_two_sources_are_not_identifiable_without_labels():
    reports, truth, _ = generate_crowd(100, 2, 2, 2)
    assert warned(efeflow.label_items(reports), "not identifiable")
    assert not warned(efeflow.label_items(reports, truth), "not identifiable")
