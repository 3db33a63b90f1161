import io

import openpyxl

from aggregation.reading import AnswerFile, Choices, Report, load_answers
from aggregation.writing import answer_table, table_chunks


def file_of(content):
    return io.BytesIO(content.encode() if isinstance(content, str) else content)


def table_file(header, rows, format="csv"):
    return b"".join(table_chunks(header, rows, format))


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def rows_of(answers):
    return list(answer_table(answers)[1])


def read(content, report=None, **choices):
    """The plain rows of a file. Loading it whole and streaming it must agree."""
    report = report or Report()
    answers = load_answers(file_of(content), Choices(**choices), report)
    with AnswerFile(file_of(content), Choices(**choices), Report(keep_going=report.keep_going)) as file:
        contents, streamed = file.scan(), list(file.rows())
        assert sorted(file.report.lines()) == sorted(report.lines())
    rows = rows_of(answers)
    assert (contents.kind, contents.labels, contents.answers) == (answers.kind, answers.labels, len(rows))
    whole = {row[:2]: set(row[2]) if answers.kind == "labels" else {row[2]} - {None} for row in rows}
    assert {(row.item, row.worker): set(row.labels) for row in streamed} == whole
    for at, name in enumerate(contents.features, 3):
        assert {row[1:3]: row.features.get(name) for row in streamed} == {row[:2]: row[at] for row in rows}
    return rows
