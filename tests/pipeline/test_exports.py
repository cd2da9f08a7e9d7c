import csv

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from efeflow import InputError
from efeflow.pipeline.exports import write_csv, write_latex
from efeflow.pipeline.report.blocks import Note, Quote, Section, Table, as_text
from efeflow.pipeline.report.page import render
from efeflow.pipeline.tables import FORMAT_KEY, read_table, write_parts


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers(tmp_path):
    text = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "-0.5", "a=b", "é"]
    write_csv(pd.DataFrame({"=name": text, "value": -1.5}), tmp_path / "t.csv")
    header, *rows = csv.reader((tmp_path / "t.csv").read_text(encoding="utf-8-sig").splitlines())
    assert header == ["'=name", "value"]
    assert [row[0] for row in rows] == ["'=1+1", "'+A1", "'-2+3", "'@SUM(A1)", "' =1", "-0.5", "a=b", "é"]
    assert {row[1] for row in rows} == {"-1.5"}


def test_text_stays_text_in_latex(tmp_path):
    write_latex(pd.DataFrame({"a_b": [r"\input{x} 5% & $", "−1 [0, 1]"]}), tmp_path / "t.tex")
    text = (tmp_path / "t.tex").read_text(encoding="utf-8")
    assert r"a\_b" in text
    assert r"\textbackslash input\{x\} 5\% \& \$" in text
    assert "$-$1 {[}0, 1{]}" in text


def test_text_stays_text_in_the_report():
    text = '"><script>{{ 6 * 7 }}</script>'
    blocks = [Note(text), Quote(text, text), Table("t", text, pd.DataFrame({text: [text]}))]
    names = {text: text}
    provenance = {
        "versions": {},
        "inputs": names,
        "sources": {},
        "tables": {},
        "confidence": 0.95,
        "config": text,
    }
    page = render([Section(text, text, text, text, blocks)], provenance)
    assert "<script" not in page
    assert page.count("&lt;script&gt;{{ 6 * 7 }}") == 15


def test_a_table_in_parts_reads_back_whole_with_plain_ids(tmp_path):
    parts = [pd.DataFrame({"item": pd.Categorical(ids)}) for ids in (["007", "NA"], ["é"])]
    write_parts(parts, tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet")["item"].tolist() == ["007", "NA", "é"]
    assert pq.read_schema(tmp_path / "t.parquet").metadata[FORMAT_KEY] == b"1"


def test_a_table_from_a_later_release_is_refused(tmp_path):
    pq.write_table(pa.table({"a": [1]}, metadata={FORMAT_KEY: "2"}), tmp_path / "t.parquet")
    with pytest.raises(InputError, match="format version 2"):
        read_table(tmp_path / "t.parquet")


def test_a_columns_numbers_are_shown_with_the_same_decimals():
    frame = pd.DataFrame(
        {"p": [1 / 15, 0.5, None], "t": [25.5, -60, 0], "n": [1, 2, 3], "s": ["a", None, "007"]}
    )
    assert as_text(frame).T.to_numpy().tolist() == [
        ["0.0667", "0.5000", "–"],
        ["25.5", "−60.0", "0.0"],
        ["1", "2", "3"],
        ["a", "–", "007"],
    ]
    assert as_text(frame.head(0)).shape == (0, 4)
