import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aggregation import commands
from aggregation.errors import InputError
from aggregation.reading import Ambiguous, AnswerFile, Choices, Report, load_answers
from tests.reading.helpers import file_of, read, rows_of

HEADER = "item,worker,label\n"


def test_ids_and_labels_are_text():
    rows = read(HEADER + "01,a,01\n1,a,1\nNA,a,NA\nNone,a,None\n")
    assert rows == [("01", "a", "01"), ("1", "a", "1"), ("NA", "a", "NA"), ("None", "a", "None")]


def test_an_empty_label_set_is_an_answer_and_an_empty_category_is_not():
    assert read("item,worker,labels\ni,a,\ni,b,sun| sky\n") == [("i", "a", ()), ("i", "b", ("sky", "sun"))]
    report = Report()
    assert read(HEADER + "i,a,\ni,b,pug\n", report) == [("i", "b", "pug")]
    assert report.lines() == ["Dropped 1 blank answer."]


def test_labels_ignore_case_and_ids_do_not():
    report = Report()
    rows = read(HEADER + "i,a,Café\ni,A,cafe\u0301 \nI,a,café\n", report)
    assert rows == [("I", "a", "café"), ("i", "A", "café"), ("i", "a", "café")]
    assert report.merged == {"café": ["Café"]}


def test_a_further_column_is_a_feature_only_when_named():
    content = "task,worker,label,Feature:hair,size,truth\ni,a,pug,short,,pug\ni,b,,long,big,pug\n"
    report = Report()
    assert read(content, report, features=["size"]) == [
        ("i", "a", "pug", "short", None),
        ("i", "b", None, "long", "big"),
    ]
    assert report.ignored_columns == ["truth"]


def test_offered_labels_default_to_all_and_include_what_was_ticked():
    rows = read("item,worker,labels,offered\ni,a,sky,sky|sea\ni,b,sun,\ni,c,sun,sky\n")
    assert [row[3] for row in rows] == [("sea", "sky"), ("sea", "sky", "sun"), ("sky", "sun")]


def test_one_workers_repeats_do_not_outvote_two_others():
    report = Report()
    rows = read(HEADER + "i,a,pug\n" * 3 + "i,b,husky\ni,c,husky\n", report)
    assert [row[2] for row in rows] == ["pug", "husky", "husky"]
    assert report.repeats == 2


@pytest.mark.parametrize(
    ("late", "early"),
    [
        ("2025-06-02T08:00:00Z", "2025-06-02T09:00:00+02:00"),
        ("Mon Jun 02 01:00:00 PDT 2025", "2025-06-02 07:30:00 UTC"),
        ("01.07.2025 08:00", "02.06.2025 08:00"),
        ("01/07/2025", "30/06/2025"),
        ("6/2/2025 1:00 PM", "6/2/2025 11:00 AM"),
        ("1748851200000", "999999999"),
        ("", "2025-06-02"),
    ],
)
def test_the_earliest_repeat_counts(late, early):
    assert read(f"item,worker,label,time\ni,a,late,{late}\ni,a,early,{early}\n") == [("i", "a", "early")]


def test_dates_that_decide_a_repeat_must_not_be_ambiguous():
    with pytest.raises(InputError, match="day or the month"):
        read("item,worker,label,time\ni,a,x,01/02/2025\ni,a,y,02/01/2025\n")


@given(st.permutations(["10,b,x", "2,a,X", "2,b,y", "1,c,x", "1,a,X"]))
def test_the_order_of_rows_leaves_no_trace(lines):
    answers = load_answers(file_of(HEADER + "\n".join(lines)))
    assert (answers.items, answers.workers, answers.labels) == (["1", "2", "10"], list("abc"), ["X", "y"])
    assert (answers.item.tolist(), answers.worker.tolist()) == ([0, 0, 1, 1, 2], [0, 2, 0, 1, 1])


@pytest.mark.parametrize("dtype", [None, object, "category", "string"])
def test_a_frame_reads_as_its_csv_file_does(dtype):
    frame = pd.DataFrame(
        {"task": [10, 2, 2, 7], "worker": ["b", "a", "b ", "z"], "label": ["1", "0", "1", None]}
    )
    expected = [("2", "a", "0"), ("2", "b", "1"), ("10", "b", "1")]
    assert rows_of(load_answers(frame.astype(dtype) if dtype else frame)) == expected
    assert read(frame.to_csv()) == expected


def test_whole_numbers_that_a_frame_turned_into_floats_stay_whole():
    frame = pd.DataFrame({"item": [1, 2, 3], "worker": [-1, 5, 5], "label": [1, 0, np.nan]})
    assert rows_of(load_answers(frame.set_index("item"))) == [("1", "-1", "1"), ("2", "5", "0")]


@pytest.mark.parametrize("make", [list, tuple, set, np.array, "|".join])
def test_label_sets_come_as_collections_or_text_and_survive_pandas_printing_them(make):
    frame = pd.DataFrame({"item": "i", "worker": ["a", "b"], "labels": [make(["sun", "it's"]), make([])]})
    expected = [("i", "a", ("it's", "sun")), ("i", "b", ())]
    assert rows_of(load_answers(frame)) == expected
    if make is not set:
        assert read(frame.to_csv(index=False)) == expected


def test_rows_are_dicts_or_tuples():
    expected = [("1", "a", "True"), ("1", "b", "1")]
    assert rows_of(load_answers(iter([(1, "a", True), (1, "b", 1)]))) == expected
    assert rows_of(load_answers([{"task": 1, "worker": w, "label": v} for _, w, v in expected])) == expected
    assert load_answers([("i", "a", ["sky"])]).kind == "labels"


@pytest.mark.parametrize("source", [[], 5, [("i", "a")], ["iab"], [("i", None, "x")], [("i", "a", {"k": 1})]])
def test_bad_rows_from_python_get_an_input_error(source):
    with pytest.raises(InputError):
        load_answers(source)


def test_a_bad_row_stops_the_command_but_not_an_import():
    content = HEADER + 'i,a,"two\nlines"\ni,,pug\ni,b,collie, rough\ni,c,"open\ni,d,pug\n'
    with pytest.raises(InputError, match=r"^Line \d"):
        read(content)
    with AnswerFile(file_of(content)) as file:
        assert [(row.line, row.worker) for row in file.rows()] == [(2, "a"), (7, "d")]
        causes = dict(file.report.bad_rows)
    assert sorted(causes) == [4, 5, 6]
    assert ("worker" in causes[4], "4 cells" in causes[5], "quote" in causes[6]) == (True, True, True)


def test_a_long_file_streams_with_progress_and_true_line_numbers():
    lines = [f'i{n},a,"x\ny"' if n % 9_000 == 0 else f"i{n},a,x" for n in range(30_000)]
    shares = []
    with AnswerFile(file_of(HEADER + "\n".join([*lines, "i1,a,late"]))) as file:
        contents = file.scan(shares.append)
        *_, last = file.rows()
    assert (contents.answers, contents.labels, last.line) == (30_000, ["x", "x\ny"], 30_005)
    assert shares == sorted(shares)
    assert 0 < shares[0] < 0.5 < shares[-1]


def test_unknown_columns_are_asked_about():
    content = "photo,who,says\np,a,pug\n"
    with AnswerFile(file_of(content)) as file:
        assert file.preview() == [["p", "a", "pug"]]
        with pytest.raises(Ambiguous, match="--item") as asked:
            file.resolve()
    assert (asked.value.choice, asked.value.candidates) == ("item", ["photo", "who", "says"])
    with AnswerFile(file_of(content), Choices(item="PHOTO", worker="who", label="says")) as file:
        assert file.resolve().item == "photo"


def test_convert_prints_answers_and_reports_apart(tmp_path, capsys):
    path = tmp_path / "answers.csv"
    path.write_text("item;worker;tags;note\ni;a;sun|sky;\n")
    assert commands.run("convert", [str(path), "--labels", "tags"]) == 0
    assert capsys.readouterr() == ("item,worker,labels\ni,a,sky|sun\n", "Ignored columns: 'note'.\n")
    assert commands.run("convert", [str(path)]) == 1
    assert "--labels" in capsys.readouterr().err


def test_a_piped_csv_file_needs_no_heavy_library():
    code = (
        "import sys; from aggregation import commands; commands.run('convert', ['-']);"
        "print([m for m in ('pandas', 'pyarrow', 'openpyxl', 'xlsxwriter', 'django') if m in sys.modules])"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], input=HEADER + "i,a,x", capture_output=True, text=True
    )
    assert done.stdout == HEADER + "i,a,x\n[]\n"


def test_seconds_spent_are_not_a_time_stamp():
    assert read("item,worker,label,time\ni,w,first,12.5\ni,w,faster,3\n") == [("i", "w", "first")]
