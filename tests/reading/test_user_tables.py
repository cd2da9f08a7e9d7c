import json
import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from efeflow.errors import InputError
from efeflow.pipeline import reading_cells
from efeflow.pipeline.reading import read_user_table
from efeflow.pipeline.records import read_records

KINDS = {"entity": "id", "time": "time", "score": "number", "text": "text"}
CLEAN = "entity,time,score,text\n007,2020-03-14,1234.5,café crème\nNA,2020-04-03,-0.25,風\n7,2021-12-25,3,x\n"
EXPECTED = {
    "entity": ["007", "NA", "7"],
    "time": [pd.Timestamp(day) for day in ("2020-03-14", "2020-04-03", "2021-12-25")],
    "score": [1234.5, -0.25, 3.0],
    "text": ["café crème", "風", "x"],
}
SEMICOLONS = CLEAN.replace(",", ";")


@pytest.fixture
def read(tmp_path):
    def read(text, columns=KINDS, name="table.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_user_table(tmp_path / name, columns, **options)

    return read


def dates(*spellings):
    text = CLEAN
    for iso, spelling in zip(("2020-03-14", "2020-04-03", "2021-12-25"), spellings, strict=True):
        text = text.replace(iso, spelling)
    return text


SAME = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
    "thousands spaces": SEMICOLONS.replace(".", ",").replace("1234", "1\xa0234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "typographic numbers": CLEAN.replace("-0.25", "−０.２５"),
    "title rows": 'Scores, by entity\n\n"exported, today\n' + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\nNA", "\n\n  \n,,,\nNA") + ",,,\n\n",
    "header case": CLEAN.replace("entity,time", " Entity ,TIME"),
    "spaces": CLEAN.replace(",", ", ").replace("風", '"風"'),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "repeated header": CLEAN.replace("\nNA", "\nentity,time,score,text\nNA"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "NUL padding": CLEAN.replace("007", "007\0\0").replace(",3,", ",3 \0,"),
    "no-break space": CLEAN.replace("é c", "é\xa0c"),
    "day first": dates("14/03/2020", "03/04/2020", "25/12/2021"),
    "month first": dates("3/14/2020", "4/3/2020", "12/25/2021"),
    "dots": dates("14.03.2020 00:00", "3.4.2020 0:00", "25.12.2021 00:00"),
    "twelve-hour clock": dates("3/14/2020 12:00 AM", "4/3/2020 12:00 AM", "12/25/2021 12:00:00 AM"),
    "year first": dates("2020/03/14", "2020.4.3", "2021年12月25日"),
    "month names": dates("14 Mar 2020", '"April 3, 2020"', "25-Dec-2021"),
    "offsets": dates("2020-03-14T05:30+05:30", "2020-04-02 20:00:00-0400", "2021-12-25T00:00:00Z"),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_a_file_as_people_save_it_equals_the_clean_one(read, text):
    assert read(text).to_dict("list") == EXPECTED


REFUSED = {
    "line 2, column 'time': found '03/04/2020'.*ambiguous": dates("03/04/2020", "04/04/2020", "05/04/2020"),
    "line 4.*other order": dates("14/03/2020", "15/03/2020", "12/25/2021"),
    "two-digit year": dates("14/03/20", "03/04/20", "25/12/21"),
    "line 3.*'2020-02-30'.*not a date": dates("2020-03-14", "2020-02-30", "2021-12-25"),
    "line 3.*'today'.*not a date": dates("2020-03-14", "today", "2021-12-25"),
    "line 3.*dates only": dates("2020-03-14", "43924", "2021-12-25"),
    "line 4.*'25/12/2021'.*formatted as a date": dates("43904", "43924", "25/12/2021"),
    "line 4.*'Dec 25, 2021'.*formatted as a date": dates("43904", "43924", '"Dec 25, 2021"'),
    "line 4.*'soon'.*not a number": dates("1", "2", "soon"),
    "line 3.*time zone": dates("2020-03-14T00:00Z", "2020-04-03T00:00", "2021-12-25T00:00Z"),
    "line 2.*'1,234'.*ambiguous": CLEAN.replace("1234.5", '"1,234"').replace("-0.25", "2"),
    "line 2.*'1.234'.*ambiguous": SEMICOLONS.replace("1234.5", "1.234").replace("-0.25", "2"),
    "other decimal mark": SEMICOLONS.replace("-0.25", "-0,25"),
    "line 3, column 'score': found '#DIV/0!'": CLEAN.replace("-0.25", "#DIV/0!"),
    "line 3.*finite": CLEAN.replace("-0.25", "1e999"),
    "line 3.*'NaN'.*value is needed": CLEAN.replace("-0.25", "NaN"),
    "line 3, column 'entity': the cell is empty": CLEAN.replace("NA", " "),
    "line 3 has 5 cells": CLEAN.replace("-0.25", "-0,25"),
    "line 4 has 3 cells": CLEAN.removesuffix(",x\n"),
    "line 3: a double quote": CLEAN.replace("風", '"風'),
    "columns 3 and 5 are both called 'score'": CLEAN.replace("text\n", "text,score\n"),
    "no column called 'score'.*'points'": CLEAN.replace("score", "points"),
    "no rows": "entity,time,score,text\n",
    "is empty": "\n",
    "not UTF-8": CLEAN.encode("utf-16"),
}


@pytest.mark.parametrize(("message", "text"), REFUSED.items(), ids=REFUSED)
def test_a_fault_is_named_with_its_file_and_place(read, message, text):
    with pytest.raises(InputError, match=rf"table\.csv: .*{message}"):
        read(text)


def test_the_index_is_the_line_on_which_each_row_starts(read):
    frame = read('Title\n\nid,text\na,"two\r\nlines"\n\nb,one\n', {"id": "id", "text": "text"})
    assert frame["text"].to_dict() == {4: "two\nlines", 7: "one"}


def test_renamed_optional_and_blank_columns(read):
    options = {"optional": {"score": "number", "note": "text"}, "blank_ok": {"score"}}
    frame = read("Task,score\na,NA\nb,2\nc,\n", {"item": "id"}, rename={"item": "task"}, **options)
    assert list(frame) == ["item", "score"]
    np.testing.assert_array_equal(frame["score"], [np.nan, 2, np.nan])
    with pytest.raises(InputError, match="no column called 'remark'"):
        read("item\na\n", {"item": "id"}, rename={"note": "remark"}, **options)


def test_numeric_times_stay_numbers(read):
    assert read("time;x\n1;a\n2,5;b\n", {"time": "time"})["time"].tolist() == [1.0, 2.5]


@pytest.mark.parametrize(
    ("times", "warns"), [(("43904", "43924,25", "44555"), True), (("2019", "2020", "2021"), False)]
)
def test_serial_dates_keep_their_order_and_are_pointed_out(tmp_path, caplog, times, warns):
    rows = [f"a;{time};{text}" for time, text in zip(times, "xyz", strict=True)]
    (path := tmp_path / "t.csv").write_text("\n".join(["entity;time;text", *reversed(rows)]))
    assert read_records(path, {})[0]["text"].tolist() == ["x", "y", "z"]
    assert ("format the column as dates" in caplog.text) == warns


def test_every_format_gives_the_same_table(read, tmp_path):
    original = pd.DataFrame(
        {
            "item": [7, 8, 10**15],
            "truth": [1.0, None, 2.5],
            "flag": [True, False, True],
            "group": pd.Categorical(["a", "b", "a"]),
            "time": pd.to_datetime(["2020-03-14 01:00", "2020-03-15 01:00", "2020-03-16 01:00"], utc=True),
        }
    ).astype({"time": "datetime64[ns, Asia/Tokyo]"})
    original.to_csv(tmp_path / "t.csv")
    original.to_parquet(tmp_path / "t.parquet")
    original.to_json(tmp_path / "t.jsonl", orient="records", lines=True, date_format="iso")
    kinds = {"item": "id", "truth": "id", "flag": "id", "group": "id", "time": "time"}
    csv, *others = (
        read_user_table(tmp_path / name, kinds, blank_ok={"truth"}).reset_index(drop=True)
        for name in ("t.csv", "t.parquet", "t.jsonl")
    )
    assert csv["item"].tolist() == ["7", "8", "1000000000000000"]
    assert csv["truth"].dropna().tolist() == ["1", "2.5"]
    assert csv["time"][0] == pd.Timestamp("2020-03-14 01:00")
    for other in others:
        pd.testing.assert_frame_equal(other, csv)


def test_json_records_may_differ_in_keys_and_types(read):
    text = '{"ID": 7, "x": "1.5"}\n\n{"x": 2, "id": "007", "more": [1]}\n'
    frame = read(text, {"id": "id", "x": "number"}, "t.jsonl")
    assert frame.to_dict("index") == {1: {"id": "7", "x": 1.5}, 3: {"id": "007", "x": 2.0}}


@pytest.mark.parametrize("line", ['[{"id": 1}]', '{"id": 1},', '{"id": [1]}', "[" * 100_000], ids=len)
def test_a_bad_json_line_is_named(read, line):
    with pytest.raises(InputError, match="line 2"):
        read('{"id": 1}\n' + line, {"id": "id"}, "t.jsonl")


def test_other_files_are_refused(read, tmp_path):
    pq.write_table(pa.table({"id": [[1]]}), tmp_path / "nested.parquet")
    with pytest.raises(InputError, match="column 'id' holds list"):
        read_user_table(tmp_path / "nested.parquet", {"id": "id"})
    with pytest.raises(InputError, match="cannot be read"):
        read(CLEAN, name="t.parquet")
    with pytest.raises(InputError, match=r"save the table as \.csv"):
        read(CLEAN, name="t.xlsx")
    with pytest.raises(InputError, match="no such file"):
        read_user_table(tmp_path / "absent.csv", KINDS)


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_BYTES", "MAX_CELL_CHARACTERS"])
def test_limits(read, monkeypatch, limit):
    monkeypatch.setattr(reading_cells, limit, 2)
    with pytest.raises(InputError, match="limit"):
        read(CLEAN)


def test_a_table_longer_than_one_chunk_keeps_every_row(read):
    frame = read("n\n" + "".join(f"{n}\n" for n in range(70_000)), {"n": "number"})
    np.testing.assert_array_equal(frame["n"], frame.index - 2)
    assert len(frame) == 70_000


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.text('0123456789 ,./-:+eETZ"NaMar\n', max_size=12) | st.text(max_size=4), max_size=3))
def test_any_cells_give_a_table_or_an_input_error(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "fuzz.jsonl"
    path.write_text("".join(json.dumps({"x": cell}) + "\n" for cell in cells))
    for kind in ("id", "text", "number", "time"):
        try:
            frame = read_user_table(path, {"x": kind})
        except InputError as error:
            assert str(error).startswith(str(path))
        else:
            assert frame["x"].notna().all()


def test_the_error_for_unknown_columns_shows_the_header_even_if_prose_has_more_commas(tmp_path):
    (path := tmp_path / "t.csv").write_text("Notes\nWho;Said\na;one, two, three, four\nb;five, six\n")
    with pytest.raises(InputError, match=r"found 'Who', 'Said'"):
        read_user_table(path, {"entity": "id", "text": "text"})
