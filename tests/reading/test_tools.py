import pytest

from aggregation.errors import InputError
from aggregation.reading import Ambiguous, AnswerFile, Report
from tests.reading import exports
from tests.reading.helpers import file_of, read, table_file


def asked(content, **choices):
    with pytest.raises(Ambiguous) as caught:
        read(content, **choices)
    return caught.value


@pytest.mark.parametrize(
    ("columns", "ticked", "nothing"),
    [
        (["Answer.birds"], ["wren|owl"], ["{}"]),
        (["Answer.birds.labels"], ['["wren", "owl"]'], ["[]"]),
        (["Answer.birds.owl", "Answer.birds.wren"], ["true", "TRUE"], ["false", "FALSE"]),
        (["Answer.owl.on", "Answer.wren.on"], ["true", "true"], ["false", "false"]),
        (
            ["Answer.taskAnswers"],
            ['[{"birds": {"labels": ["owl", "wren"]}}]'],
            ['[{"birds": {"labels": []}}]'],
        ),
    ],
)
def test_mturk_label_sets_in_every_spelling(columns, ticked, nothing):
    report = Report()
    rows = read(exports.mturk(columns, ticked, nothing), report)
    assert rows == [("c1", "W0", ("owl", "wren")), ("c1", "W1", ())]
    assert report.lines() == ["Read as MTurk batch results.", "Dropped 1 rejected answer."]


def test_mturk_form_with_a_feature():
    assert asked(exports.MTURK_FORM).candidates == ["bird", "loud"]
    rows = read(exports.MTURK_FORM, item="HITId", label="Answer.bird", features=["loud"])
    assert rows == [("H1", "W0", "owl", "yes"), ("H1", "W1", "wren", None)]


def test_several_ticks_are_no_category():
    content = exports.mturk(["Answer.b.owl", "Answer.b.wren"], ["true", "true"], ["true", "false"])
    with pytest.raises(InputError, match=r"Line 2: .* several labels"):
        read(content, label="b")


def test_toloka_keeps_approved_and_submitted_and_never_reads_the_gold():
    report = Report()
    assert read(exports.TOLOKA, report) == [("c2", "u1", "wren"), ("two\nlines", "u1", "owl")]
    assert report.dropped == {"rejected": 1, "skipped": 1}
    assert read("INPUT:clip\tOUTPUT:bird\tASSIGNMENT:worker_id\nc\towl\tu\n") == [("c", "u", "owl")]


def test_zooniverse_asks_for_the_workflow_and_keys_by_task():
    question = asked(exports.ZOONIVERSE)
    assert (question.choice, question.candidates) == ("workflow", ["8", "9"])
    assert read(exports.ZOONIVERSE, workflow="8") == [("55", "ann", ("owl", "wren")), ("55", "bob", ())]
    assert read(exports.ZOONIVERSE, workflow="flow 9", item="file") == [("c1.wav", "bob", "Yes")]


def test_appen_asks_for_the_answer_and_offers_no_personal_column():
    assert asked(exports.APPEN).candidates == ["birds", "clip"]
    assert read(exports.APPEN, labels="birds") == [
        ("c1", "41", ("owl, barn", "wren")),
        ("c1", "42", ("wren",)),
    ]


@pytest.mark.parametrize(
    "content",
    ["_unit_id,_trusted_judgments,bird,bird:confidence\n1,3,owl,0.9\n", "INPUT:clip\tOUTPUT:bird\nc\towl\n"],
)
def test_aggregated_reports_are_refused(content):
    with pytest.raises(InputError, match="aggregated"):
        read(content)


@pytest.mark.parametrize("form", ["LABEL_STUDIO", "LABEL_STUDIO_MIN", "LABEL_STUDIO_CSV"])
def test_label_studios_three_forms_agree(form):
    rows = read(getattr(exports, form))
    assert rows == [("c1", "3", ("owl, barn", "wren")), ("c1", "4", ()), ("c1", "6", ("owl, barn",))]


def test_annotators_columns_are_confirmed():
    question = asked(exports.WIDE)
    assert (question.choice, question.suggested) == ("worker_columns", ["Ann", "Bob"])
    rows = read(exports.WIDE, worker_columns=["ann", "Bob"])
    assert rows == [("01", "Ann", "owl"), ("01", "Bob", "owl"), ("02", "Bob", "wren")]
    assert read("clip,A,B\n1,x|y,\n", worker_columns=["A", "B"]) == [("1", "A", ("x", "y"))]


def test_resolved_choices_read_the_same_again():
    with AnswerFile(file_of(exports.LABEL_STUDIO)) as file:
        choices, rows = file.resolve(), list(file.rows())
        assert (file.tool, file.candidates()["item"]) == ("a Label Studio export", ["clip", "id"])
    with AnswerFile(file_of(exports.LABEL_STUDIO), choices) as file:
        assert (file.resolve(), list(file.rows())) == (choices, rows)


def test_a_broken_cell_of_an_export_costs_only_its_row():
    report = Report(keep_going=True)
    content = exports.mturk(["Answer.taskAnswers"], ['[{"bird": "owl"}]'], ['[{"bird'])
    assert read(content, report) == [("c1", "W0", "owl")]
    assert [row.line for row in report.bad_rows] == [3]


def test_an_export_of_many_blocks_loses_no_row():
    header = ["HITId", "WorkerId", "Answer.birds.owl", "Answer.birds.wren"]
    rows = [[f"{number:060}", "W1", "true", "true"] for number in range(3_000)]
    assert [row[0] for row in read(table_file(header, rows))] == [row[0] for row in rows]


@pytest.mark.parametrize("format", ["csv", "jsonl"])
@pytest.mark.parametrize(
    ("value", "label"), [({"rating": 3}, "3"), ({"taxonomy": [["Dog", "Pug"]]}, "Dog / Pug")]
)
def test_flat_label_studio_exports_wrap_ratings_and_taxonomies(format, value, label):
    rows = [[1, 1, 7, [value]], [1, 2, 8, [value]]]
    content = table_file(["id", "annotation_id", "annotator", "answer"], rows, format)
    assert read(content, label="answer") == [("1", "7", label), ("1", "8", label)]


def test_a_sample_of_an_export_shows_what_there_is_to_choose_from():
    header = ["HITId", "WorkerId", "AssignmentStatus", "Reward", "Input.photo", "Answer.breed"]
    with AnswerFile(file_of(table_file(header, [["h", "w", "Approved", "$1", "1.jpg", "pug"]]))) as file:
        columns, rows = file.sample(5)
        assert set(columns) == {*file.candidates()["item"], *file.candidates()["label"]}
    assert rows == [["pug", "1.jpg", "h"]]
