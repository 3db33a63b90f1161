import csv
import io
import json
from datetime import UTC, datetime
from itertools import count, islice

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from aggregation import writing
from aggregation.errors import InputError
from aggregation.reading import load_answers
from aggregation.text import clean, fold, guard_formula, join_labels, split_labels, unguard_formula
from aggregation.writing import table_chunks
from tests.reading.helpers import file_of, read, rows_of, table_file

AWKWARD = [
    "-1",
    "=x",
    "'=x",
    "'-1",
    "+a",
    "@b",
    "a|b",
    "a\\",
    '["a"]',
    "[]",
    'q"',
    "a,b",
    "a\nb",
    "a\rb",
    "NA",
]
AWKWARD += ["007", "1e3", "<r>x</r>", "_x000D_", "a\x01b", "{=1}", "#N/A", "http://a.b", "x\u2028y"]
anything = st.text("'=-+@|\\[]{}()\",;\t\n\r 1.aé") | st.text(st.characters(codec="utf-8", min_codepoint=1))
texts = (st.sampled_from(AWKWARD) | anything).map(clean).filter(bool)
label_lists = st.lists(texts, min_size=1, max_size=4, unique_by=fold)


@given(anything)
def test_guarding_a_cell_can_be_undone(text):
    assert unguard_formula(guard_formula(text)) == text


@given(label_lists)
def test_joining_labels_can_be_undone(labels):
    assert split_labels(join_labels(labels)) == labels


@pytest.mark.parametrize("format", writing.FORMATS)
@pytest.mark.parametrize("column", ["label", "labels"])
@given(labels=label_lists, ids=st.lists(texts, min_size=1, max_size=4, unique=True))
@example(labels=AWKWARD, ids=AWKWARD)
def test_answers_survive_export_and_import(format, column, labels, ids):
    records = [
        {
            "item": item,
            "worker": ids[-at],
            column: labels[at:] if column == "labels" else labels[at % len(labels)],
            "feature:=f": labels[at] if at < len(labels) else None,
        }
        for at, item in enumerate(ids)
    ]
    answers = load_answers(records)
    writing.write_answers(file := io.BytesIO(), answers, format)
    assert read(file.getvalue()) == rows_of(answers)
    assert (set(answers.items), set(answers.labels) <= set(labels)) == (set(ids), True)


def test_no_cell_runs_as_a_formula():
    cells = ["=1+1", "+a", "-a", "@a", "\t=a", " =a", "-1+1", ["=a", "b"]]
    header, *rows = csv.reader(io.StringIO(table_file(["=h"], [[cell] for cell in cells]).decode()))
    assert {row[0][0] for row in [header, *rows]} == {"'"}
    sheet = openpyxl.load_workbook(file_of(table_file(["=h"], [[cell] for cell in cells], "xlsx"))).active
    assert {row[0].data_type for row in sheet.iter_rows()} == {"s"}


def test_ordinary_answers_load_into_pandas_as_they_are():
    frame = pd.read_csv(file_of(table_file(["item", "label"], [["it's", "-1"], ["a-b", "+1"]])))
    assert frame.to_dict("list") == {"item": ["it's", "a-b"], "label": [-1, 1]}


def test_numbers_times_and_gaps_keep_their_meaning():
    header, row = list("abcde"), [np.float32(0.5), float("nan"), None, -2, datetime(2025, 6, 1, tzinfo=UTC)]
    assert table_file(header, [row]) == b"a,b,c,d,e\n0.5,,,-2,2025-06-01T00:00:00+00:00\n"
    assert list(json.loads(table_file(header, [row], "jsonl")).values())[:4] == [0.5, None, None, -2]


def test_a_parquet_column_takes_the_type_that_fits_all_its_rows(monkeypatch):
    monkeypatch.setattr(writing, "PARQUET_GROUP_ROWS", 1)
    rows = [[None, 1, (), 1], [0.5, 1.5, ("a",), "x"]]
    table = pq.read_table(file_of(table_file(list("abcd"), rows, "parquet")))
    assert table.to_pydict() == {"a": [None, 0.5], "b": [1, 1.5], "c": [[], ["a"]], "d": ["1", "x"]}
    assert pq.read_table(file_of(table_file(["a"], [], "parquet"))).column_names == ["a"]


def test_rows_past_a_sheets_end_continue_on_the_next(monkeypatch):
    monkeypatch.setattr(writing, "SHEET_ROWS", 3)
    rows = [(str(n), "a", "x") for n in range(5)]
    content = table_file(["item", "worker", "label"], rows, "xlsx")
    monkeypatch.undo()
    assert len(openpyxl.load_workbook(file_of(content)).worksheets) == 3
    assert read(content) == rows


def test_a_text_too_long_for_a_sheet_is_refused_not_cut():
    with pytest.raises(InputError, match="another format"):
        table_file(["text"], [["x" * 40_000]], "xlsx")


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_text_formats_start_before_the_rows_end(format):
    endless = ([number] for number in count())
    assert all(islice(writing.table_chunks(["n"], endless, format), 3))


def test_csv_columns_of_numbers_and_times_are_spelled_as_in_mixed_ones():
    rows = [(-1, -0.5, datetime(2026, 3, 1, 9, tzinfo=UTC)), (True, float("nan"), None), (None, 2, None)]
    text = b"".join(table_chunks("abc", rows))
    assert text == b"a,b,c\n-1,-0.5,2026-03-01T09:00:00+00:00\nTrue,,\n,2,\n"
    assert b"".join(table_chunks("abc", [*rows, ("=x",) * 3])) == text + b"'=x,'=x,'=x\n"
