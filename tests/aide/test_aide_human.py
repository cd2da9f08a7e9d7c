import numpy as np
import pandas as pd
import pytest
from scipy import stats

from efeflow import InputError
from efeflow.aide.human import CRITERIA, z_scores
from efeflow.pipeline.steps.aide.human import read_ratings, write_sheets
from efeflow.settings.base import InputFile


@pytest.fixture
def sheets(study, tmp_path):
    """Two raters' blank sheets."""
    write_sheets(
        study.path("corpus"), study.path("trials"), tmp_path / "sheets", tmp_path / "key", 2, 6, True, 0
    )
    return [pd.read_csv(tmp_path / f"sheets/rater_{rater}.csv") for rater in (1, 2)]


def hand_in(folder, *sheets):
    files = [folder / f"filled_{i}.csv" for i in range(len(sheets))]
    for sheet, file in zip(sheets, files, strict=True):
        sheet.to_csv(file, sep=";", index=False)
    read_ratings(folder / "key", folder / "ratings", tuple(InputFile(path=str(file)) for file in files))
    return folder / "ratings"


def test_sheets_are_blinded_shuffled_and_show_no_future(sheets, study, tmp_path):
    first, second = sheets
    assert list(first) == ["item", "case", "history", "report", *CRITERIA]
    assert set(first["item"]) == set(second["item"])
    assert first["item"].tolist() != second["item"].tolist()
    key = pd.read_parquet(tmp_path / "key").merge(study.table("corpus")).merge(first)
    assert key["strategy"].value_counts().eq(6).all()
    assert all(row.history.endswith(row.text) for row in key.itertuples())
    assert not first.stack().dropna().astype(str).str.contains("aide|trans_seq|retrieval", case=False).any()


def test_z_scores_are_within_rater_and_criterion():
    ratings = pd.DataFrame({"rater": list("aaabbbcc"), "criterion": "x", "rating": [1, 2, 5, 4, 5, 5, 3, 3]})
    expected = [*stats.zscore([1, 2, 5], ddof=1), *stats.zscore([4, 5, 5], ddof=1), 0, 0]
    np.testing.assert_allclose(z_scores(ratings)["z"], expected)


def test_a_harsh_and_a_kind_rater_count_alike(sheets, study, tmp_path):
    liked = pd.read_parquet(tmp_path / "key").query("strategy == 'retrieval'")["item"]
    harsh, kind = (
        sheet.assign(**dict.fromkeys(CRITERIA, low + step * sheet["item"].isin(liked)))
        for sheet, low, step in zip(sheets, (1, 2), (1, 3), strict=True)
    )
    human = study.summarise(hand_in(tmp_path, harsh, kind)).xs("human", level="metric")
    assert human.idxmax() == "retrieval"
    assert human["retrieval"] == pytest.approx(stats.zscore(harsh["coherence"], ddof=1).max())


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda sheet: sheet, "holds no ratings"),
        (lambda sheet: sheet.assign(coherence=6), "line 2: .* outside 1 to 5"),
        (lambda sheet: sheet.assign(coherence="good"), "good"),
        (lambda sheet: sheet.assign(item="r0"), "not on the current sheets"),
        (lambda sheet: sheet.iloc[[0, 0]], "rated twice"),
    ],
)
def test_a_spoilt_sheet_is_refused(sheets, tmp_path, spoil, message):
    with pytest.raises(InputError, match=message):
        hand_in(tmp_path, spoil(sheets[0]))
