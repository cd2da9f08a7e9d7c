from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

import efeflow
from efeflow.inference.information import information_gain
from efeflow.studies.sources.asking import Panel
from efeflow.studies.sources.synthetic import generate_crowd


def binary_panel(accuracies):
    confusion = np.array([[[a, 1 - a], [1 - a, a]] for a in accuracies])
    return Panel.of(SimpleNamespace(confusion=confusion, prior=np.full(2, 0.5)))


def exact_worth(panel, belief):
    """Errors avoided per report by the best number of the first sources, over all their outcomes."""
    worths = []
    for m in range(1, len(panel.confusion) + 1):
        joints = [belief * panel.confusion[range(m), o].prod(axis=0) for o in product((0, 1), repeat=m)]
        worths.append((np.max(joints, axis=1).sum() - belief.max()) / m)
    return worths


@pytest.mark.parametrize("leading", [0.5, 0.7, 0.9, 0.97])
def test_worth_is_near_its_exact_value(leading):
    panel, belief = binary_panel([0.8, 0.78, 0.75, 0.72, 0.7, 0.7, 0.65]), np.array([leading, 1 - leading])
    appraisal = panel.appraise(np.log(belief)[None], np.arange(7)[None])
    assert appraisal.worth[0] == pytest.approx(max(exact_worth(panel, belief)), rel=0.3)


def test_an_item_stays_open_when_only_several_reports_could_change_its_label():
    panel, belief = binary_panel([0.8] * 5), np.array([0.9, 0.1])
    assert exact_worth(panel, belief)[0] == pytest.approx(0)
    assert panel.appraise(np.log(belief)[None], np.arange(5)[None]).worth[0] > 1 / 500


def test_a_reliable_liar_is_the_best_source_and_a_coin_is_worthless():
    panel, belief = binary_panel([0.5, 0.7, 0.05]), np.log([[0.6, 0.4]])
    assert panel.appraise(belief, np.arange(3)[None]).order.tolist() == [[2, 1, 0]]
    assert panel.appraise(belief, np.array([[0]])).worth[0] == pytest.approx(0, abs=1e-9)


def test_next_source_has_the_most_information_among_those_not_yet_heard():
    reports, truth, _ = generate_crowd(200, 12, 3, 3)
    result = efeflow.label_items(reports, truth[:50])
    (period,) = result.periods
    beliefs = dict(zip(result.labels["item"][period.items], period.learned.beliefs.uncalibrated, strict=True))
    assert len(result.next) > 20
    assert set(result.next["item"]) == set(result.labels.query("open and not gold")["item"])
    for item, source, gain in result.next.itertuples(index=False):
        gains = result.sources.assign(gain=information_gain(period.learned.fit.confusion, beliefs[item]))
        unheard = gains[~gains["source"].isin(reports.loc[reports["item"] == item, "source"])]
        assert source == unheard.loc[unheard["gain"].idxmax(), "source"]
        assert gain == pytest.approx(unheard["gain"].max())


def test_only_the_ratio_of_prices_matters_and_dearer_errors_open_more_items():
    reports = generate_crowd(200, 12, 2, 3).reports

    def open_items(report, error):
        return set(efeflow.label_items(reports, report_price=report, error_price=error).next["item"])

    assert set() == open_items(1, 1) < open_items(1, 20) == open_items(0.25, 5) < open_items(1, 2000)
