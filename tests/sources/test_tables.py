import pandas as pd
import pytest

import efeflow
from efeflow.studies.sources.data import encode
from efeflow.studies.sources.synthetic import generate_crowd


def reports_of(*rows):
    return pd.DataFrame(rows, columns=["item", "source", "report"])


def truth_of(*rows):
    return pd.DataFrame(rows, columns=["item", "truth"])


SMALL = reports_of(*((item, source, ("no", "yes")[item % 2]) for item in range(6) for source in "abc"))


def test_order_repeats_and_types_do_not_change_the_labels():
    reports, truth, _ = generate_crowd(120, 10, 3, 4)
    clean = efeflow.aggregate_reports(reports, truth[:40])
    repeated = pd.concat([reports, reports[:100]]).sample(frac=1, random_state=0)
    with_blanks = truth.assign(truth=truth["truth"].where(truth["item"] < 40))  # pandas makes these floats
    pd.testing.assert_frame_equal(efeflow.aggregate_reports(repeated, with_blanks), clean)
    for kind in (str, "category", object):
        other = efeflow.aggregate_reports(reports.astype(kind), truth[:40])
        assert other["probability"].tolist() == clean["probability"].tolist()


@pytest.mark.parametrize(
    "times",
    [
        [10, 9],
        ["10", "9"],
        pd.Categorical(["10", "9"]),
        ["2020-10-1", "2020-9-1"],
        ["2020-01-01T01:00Z", "2020-01-01T02:00+05:00"],
        pd.to_datetime(["2020-10-01", "2020-09-01"], utc=True),
        pd.to_datetime(["2020-10-01", "2020-09-01"]).date,
    ],
    ids=lambda times: type(times[0]).__name__,
)
def test_times_of_any_type_give_the_order_in_time(times):
    reports = reports_of((0, "a", "x"), (1, "a", "y")).assign(time=times)
    assert encode(reports).arrival.tolist() == [1, 0]


def test_an_item_with_only_blank_reports_is_kept_and_open():
    result = efeflow.label_items(pd.concat([SMALL, reports_of((9, "a", None))]))
    row = result.labels.set_index("item").loc[9]
    assert (row["reports"], row["open"], row["probability"]) == (0, True, pytest.approx(0.5))


def test_a_gold_label_that_no_source_gave_is_kept_and_explained():
    truth = truth_of((0, "no"), (1, "yes"), (2, "maybe"), (77, "no"))
    result = efeflow.label_items(SMALL, truth)
    assert result.labels["label"].tolist() == ["no", "yes", "maybe", "yes", "no", "yes"]
    assert "'maybe'" in result.warnings[0] and "no report" in result.warnings[1]
    listed = efeflow.label_items(SMALL, truth, classes=["yes", "no", "maybe"])
    assert set(listed.beliefs["label"]) == {"yes", "no", "maybe"}


@pytest.mark.parametrize(
    ("reports", "truth"),
    [
        (reports_of((0, 0, 0), (0, 1, 1)), None),
        (reports_of((0, 0, 0), (0, 1, 1)), truth_of((0, 1))),
        (reports_of(*((item, 0, item % 2) for item in range(9))), truth_of((0, 1), (1, 1))),
        (SMALL, truth_of()),
    ],
    ids=["one item", "one gold item", "one source", "empty truth"],
)
def test_the_smallest_tables_give_finite_results(reports, truth):
    assert efeflow.label_items(reports, truth).labels["probability"].between(0.49, 1).all()
    assert efeflow.compare_strategies(reports, truth, seeds=2).replicates["value"].between(0, 20).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"reports": SMALL.drop(columns="source")}, "no column 'source'"),
        ({"reports": SMALL.to_numpy()}, "must be a pandas DataFrame"),
        ({"reports": reports_of((0, "a", "x"), (None, "b", "y"))}, "row 1 .* an item and a source"),
        ({"reports": SMALL.assign(report="yes")}, "fewer than two labels"),
        ({"reports": reports_of(*((i, i, i) for i in range(300)))}, "300 distinct labels"),
        ({"reports": reports_of((0, "a", "Yes."), (0, "b", "yes"))}, "both 'Yes.' and 'yes'"),
        ({"classes": ["yes", "maybe"]}, "row 0 .*'no'.* not one of `classes`"),
        ({"truth": truth_of((0, "no"), (0, "no"), (0, "yes"))}, "row 2 .* another gold label"),
        ({"truth": truth_of(("x0", "no"))}, "none of its items has a report"),
        ({"truth": truth_of((0, 0), (1, 1))}, "not among the classes"),
        ({"truth": truth_of((0, "no"), (2, "no"), (1, "Yes"))}, "row 2: the gold labels 'Yes'"),
        ({"error_price": 0}, "error"),
        ({"reports": SMALL.assign(time="03/04/2020")}, "row 0 .*pandas.to_datetime"),
        ({"reports": SMALL.assign(time=[*range(17), None])}, "row 17 .*a time must be"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(efeflow.InputError, match=message):
        efeflow.label_items(**{"reports": SMALL} | arguments)
