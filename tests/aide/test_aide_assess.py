import json
import shutil

import numpy as np
import pandas as pd
import pytest

import efeflow
from efeflow.aide.trend import PROBABILITIES
from efeflow.pipeline.cli import main


@pytest.fixture(scope="module")
def new(study, table):
    """The test entities' records."""
    return table[table["entity"].isin(study.table("reports")["entity"])]


@pytest.fixture(scope="module")
def assessed(study, new):
    return efeflow.assess(study.model, new, every_record=True)


@pytest.fixture
def copy(study, tmp_path):
    return shutil.copytree(study.model, tmp_path / "moved model")


def assert_same(a, b):
    assert a["report"].tolist() == b["report"].tolist()
    np.testing.assert_allclose(a[PROBABILITIES], b[PROBABILITIES], atol=1e-5)


def test_the_saved_model_writes_what_the_study_wrote(study, assessed):
    assert_same(assessed, study.table("reports").query("strategy == 'aide'"))
    np.testing.assert_allclose(assessed[PROBABILITIES].sum(axis=1), 1)


def test_a_report_depends_on_no_later_record_other_entity_or_row_order(study, new, assessed):
    alone = new[new["entity"] == new["entity"].iloc[0]][:4]
    expected = assessed[assessed["entity"] == alone["entity"].iloc[0]][3:4]
    assert_same(efeflow.assess(study.model, alone[::-1].drop(columns="reference")), expected)


def test_a_new_entity_is_called_by_no_training_entitys_name(study, table):
    known = study.table("corpus").query("split == 'train'")["entity"].iloc[0]
    twin = table[table["entity"] == known].replace(known, "Žofia", regex=True)
    text = " ".join(efeflow.assess(study.model, twin, every_record=True)["report"])
    assert "Žofia" in text
    assert not any(name in text for name in set(table["entity"]))


def test_the_command_reads_other_names_and_prints_or_writes(copy, new, assessed, tmp_path, capsys):
    path, output = tmp_path / "notes.csv", tmp_path / "out" / "reports.csv"
    new.rename(columns={"entity": "student", "score": "mark"}).to_csv(path, sep=";", index=False)
    command = ["assess", str(copy), str(path), "--column", "entity", "student", "--column", "score", "mark"]
    latest = assessed.drop_duplicates("entity", keep="last")
    assert main(command) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert all(text in printed for text in latest["report"])
    assert main([*command, "-o", str(output)]) == 0
    assert_same(pd.read_csv(output), latest)
    assert main([*command, "-o", str(path)]) != 0
    assert "would overwrite" in capsys.readouterr().err


def test_a_missing_column_is_met_with_the_option_that_names_it(study, new, tmp_path, capsys):
    new.rename(columns={"text": "note"}).to_csv(tmp_path / "notes.csv", index=False)
    assert main(["assess", str(study.model), str(tmp_path / "notes.csv")]) != 0
    message = capsys.readouterr().err
    assert "--column text YOUR_NAME" in message
    assert "config" not in message


def test_records_without_scores_get_no_outlook_and_a_warning(study, new, caplog):
    result = efeflow.assess(study.model, new.drop(columns="score"))
    assert result[["direction", *PROBABILITIES]].isna().all(axis=None)
    assert not result["report"].str.contains(r"\d|expected|likely").any()
    assert "no outlook" in caplog.text


def test_a_model_is_json_and_safetensors_only(study):
    assert {file.suffix for file in study.model.rglob("*.*")} == {".json", ".safetensors"}


@pytest.mark.parametrize("part", [".", "encoder", "style", "dynamics/state_space", "diffusion", "decoder"])
def test_another_format_version_is_refused(copy, new, part):
    file = copy / part / "model.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": 99}))
    with pytest.raises(efeflow.InputError, match="format version 99"):
        efeflow.assess(copy, new[:2])


@pytest.mark.parametrize(
    "file", ["encoder/model.safetensors", "decoder/model.safetensors", "style/model.json"]
)
def test_a_damaged_model_is_named(copy, new, file):
    (copy / file).write_bytes((copy / file).read_bytes()[:100])
    with pytest.raises(efeflow.InputError, match=file.partition("/")[0]):
        efeflow.assess(copy, new[:2])


def test_bad_calls_say_what_is_wrong(study, new, tmp_path):
    with pytest.raises(efeflow.InputError, match="a model folder is"):
        efeflow.assess(tmp_path, new)
    with pytest.raises(efeflow.InputError, match="text"):
        efeflow.assess(study.model, new.drop(columns="text"))
    with pytest.raises(efeflow.InputError, match="cannot rename when"):
        efeflow.assess(study.model, new, columns={"when": "time"})
    with pytest.raises(efeflow.InputError, match="mark"):
        efeflow.assess(study.model, new, columns={"score": "mark"})
