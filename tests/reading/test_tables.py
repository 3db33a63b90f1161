import io
import json

import openpyxl
import pandas as pd
import pytest

from aggregation.errors import InputError
from aggregation.reading import Ambiguous, Report, open_table
from tests.reading.helpers import file_of, read, workbook

HEADER = ["item", "worker", "label"]
ROWS = [("007", "ann", "pug"), ("008", "bob", "crème, brûlée")]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
CLEAN = 'item,worker,label\n007,ann,pug\n008,bob,"crème, brûlée"\n'
SEMICOLONS = "item;worker;label\n007;ann;pug\n008;bob;crème, brûlée\n"
FRAME = pd.DataFrame(RECORDS)

SPELLINGS = {
    "byte order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "pipes": SEMICOLONS.replace(";", "|"),
    "separator hint": "sep=;\n" + SEMICOLONS,
    "title": "[Draft] Dogs, second round\nExported:,Monday,\n\n" + CLEAN,
    "empty rows": "\n,,\n" + CLEAN.replace("\n", "\n,,\n \n"),
    "header case": CLEAN.replace("item,worker,label", " Item ,WORKER ID,Label"),
    "spaces": 'item, worker, label\n007 , ann, "pug" \n008, bob, "crème, brûlée"',
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "joined files": CLEAN.replace("008", "\ufeffitem,worker,label\n008"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "JSON": json.dumps(RECORDS, indent=2),
    "JSON wrapper": json.dumps({"count": 2, "answers": RECORDS}, indent=1),
    "JSON columns": FRAME.to_json(),
    "JSON key case": json.dumps([RECORDS[0], {key.upper(): value for key, value in RECORDS[1].items()}]),
    "JSON Lines": "\n\n".join(map(json.dumps, RECORDS)),
    "Parquet": FRAME.astype({"label": "category"}).to_parquet(),
    "xlsx": workbook(
        Notes=[["Read me"]], Dogs=[["Round two"], [], [None, *HEADER], *([None, *r] for r in ROWS)]
    ),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_reads_the_same_however_it_was_saved(spelling):
    assert read(SPELLINGS[spelling]) == ROWS


def test_a_title_is_skipped_without_knowing_the_headers():
    with open_table(file_of("Survey;;\nphoto;who;says\n1;a;x\n2;a;y\n")) as table:
        assert (table.columns, table.preview(1)) == (["photo", "who", "says"], [["1", "a", "x"]])


def test_two_sheets_of_answers_are_asked_about():
    content = workbook(May=[HEADER, ROWS[0]], June=[HEADER, ROWS[1]])
    with pytest.raises(Ambiguous, match="--sheet") as asked:
        read(content)
    assert asked.value.candidates == ["May", "June"]
    assert read(content, sheet="june") == ROWS[1:]


def test_a_sheets_numbers_read_as_they_are_shown():
    book = openpyxl.load_workbook(file_of(workbook(Sheet=[HEADER, [7, 12, 1.0]])))
    book.active["A2"].number_format = "000"
    book.save(file := io.BytesIO())
    assert read(file.getvalue()) == [("007", "12", "1")]


def test_a_key_that_only_the_last_record_has_is_a_column():
    records = [{"item": n, "worker": "a", "label": "x" * 30} for n in range(3_000)]
    records[-1]["feature:hair"] = "long"
    assert read(json.dumps(records))[-1] == ("2999", "a", "x" * 30, "long")


def test_a_bad_json_line_does_not_stop_the_rest():
    report = Report(keep_going=True)
    assert read('{"item": \n'.join(json.dumps(record) + "\n" for record in RECORDS), report) == ROWS
    assert [row.line for row in report.bad_rows] == [2]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("item,worker,label\n", "no answers"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN.encode("cp1252"), "UTF-8"),
        (json.dumps(RECORDS)[:-9], "Record 2 is not valid JSON"),
        ("// dogs\n" + json.dumps(RECORDS), "comment"),
        (SPELLINGS["xlsx"][:-40], "damaged"),
        (SPELLINGS["Parquet"][:-40], "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "old xls"),
        ("item,worker,label,label\ni,a,x,y\n", "2 columns are called"),
    ],
    ids=lambda value: value if len(value) < 30 and isinstance(value, str) else "file",
)
def test_an_unreadable_file_is_refused_with_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_a_file_that_is_passed_in_stays_open():
    file = file_of(CLEAN)
    with open_table(file) as table:
        assert len(list(table.rows())) == 2
    assert not file.closed
