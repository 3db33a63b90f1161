"""Streamed writers: a header and rows in, bytes out, in flat memory.

A cell is text, a number, a boolean, a time, None, or a label set (a list or tuple of texts). A label set
is joined by `|` in CSV and xlsx, and is a list in JSON Lines and Parquet.
"""

import csv
import io
import json
import math
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime
from itertools import chain, islice, pairwise
from os import PathLike
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from aggregation.answers import Answers
from aggregation.errors import InputError
from aggregation.text import guard_formula, join_labels, quoted

Rows = Iterable[Sequence[Any]]

BATCH_ROWS = 2_000
PARQUET_GROUP_ROWS = 20_000
SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
SHEET_CELL_CHARACTERS = 32_767
# Rows that one sheet cannot hold go on to sheets with this name, which the reader joins up again.
CONTINUED_SHEET = "Continued {}"


def csv_chunks(header: Sequence[str], rows: Rows, separator: str = ",") -> Iterator[bytes]:
    for batch in chain([[header]], _batches(rows, BATCH_ROWS)):
        columns = [_csv_column(column) for column in zip(*batch, strict=True)]
        text = _csv_text(columns, separator, "\n")
        # Before Python 3.13 a carriage return in a cell is quoted only if the line ending has one.
        yield (_csv_text(columns, separator, "\r\n") if "\r" in text else text).encode()


def tsv_chunks(header: Sequence[str], rows: Rows) -> Iterator[bytes]:
    return csv_chunks(header, rows, "\t")


def jsonl_chunks(header: Sequence[str], rows: Rows) -> Iterator[bytes]:
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    for batch in _batches(rows, BATCH_ROWS):
        records = (dict(zip(header, map(_native, row), strict=True)) for row in batch)
        yield ("\n".join(map(encode, records)) + "\n").encode()


def xlsx_chunks(header: Sequence[str], rows: Rows) -> Iterator[bytes]:
    import xlsxwriter

    if len(header) > SHEET_COLUMNS:
        raise InputError(f"A sheet holds at most {SHEET_COLUMNS:,} columns. Choose another format.")
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as file:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        with xlsxwriter.Workbook(file, options) as book:
            sheet, number = _add_sheet(book, header), 1
            for row in rows:
                if number == SHEET_ROWS:
                    sheet, number = _add_sheet(book, header), 1
                _write_sheet_row(sheet, number, row)
                number += 1
        yield from _read_back(file)


def parquet_chunks(header: Sequence[str], rows: Rows) -> Iterator[bytes]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    # A column's type is known only after its last row (it may start empty, or with whole numbers),
    # so row groups wait on disk.
    with tempfile.TemporaryFile() as waiting, tempfile.TemporaryFile() as file:
        sizes, types = [], [pa.null()] * len(header)
        for batch in _batches(rows, PARQUET_GROUP_ROWS):
            arrays = [_arrow_array(column) for column in zip(*batch, strict=True)]
            types = [_wider_type(known, array.type) for known, array in zip(types, arrays, strict=True)]
            group, sink = pa.table(arrays, names=list(header)), pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, group.schema) as stream:
                stream.write_table(group)
            sizes.append(waiting.write(sink.getvalue()))
        unknown = {pa.null(): pa.string(), pa.list_(pa.null()): pa.list_(pa.string())}
        schema = pa.schema([(name, unknown.get(t, t)) for name, t in zip(header, types, strict=True)])
        waiting.seek(0)
        with pq.ParquetWriter(file, schema) as writer:
            for size in sizes:
                writer.write_table(pa.ipc.open_stream(waiting.read(size)).read_all().cast(schema, safe=False))
        yield from _read_back(file)


class Format(NamedTuple):
    chunks: Callable[[Sequence[str], Rows], Iterator[bytes]]
    content_type: str


FORMATS = {
    "csv": Format(csv_chunks, "text/csv; charset=utf-8"),
    "tsv": Format(tsv_chunks, "text/tab-separated-values; charset=utf-8"),
    "xlsx": Format(xlsx_chunks, "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    "jsonl": Format(jsonl_chunks, "application/jsonl; charset=utf-8"),
    "parquet": Format(parquet_chunks, "application/vnd.apache.parquet"),
}


def table_chunks(header: Sequence[str], rows: Rows, format: str = "csv") -> Iterator[bytes]:
    if format not in FORMATS:
        raise InputError(f"There is no format {quoted(format)}. Choose from {', '.join(FORMATS)}.")
    return FORMATS[format].chunks(header, rows)


def write_table(
    target: str | PathLike[str] | IO[bytes], header: Sequence[str], rows: Rows, format: str | None = None
) -> None:
    """Write to a binary file, or to a path whose ending names the format. The default is CSV."""
    if not isinstance(target, str | PathLike):
        target.writelines(table_chunks(header, rows, format or "csv"))
        return
    ending = Path(target).suffix.lower().removeprefix(".")
    chunks = table_chunks(header, rows, format or (ending if ending in FORMATS else "csv"))
    with open(target, "wb") as file:
        file.writelines(chunks)


def answer_table(
    answers: Answers, chosen: Sequence[int] | np.ndarray | None = None
) -> tuple[list[str], Iterator[Sequence[Any]]]:
    """The plain format's header and rows, for all answers or for those at the positions `chosen`."""
    header = ["item", "worker", "labels" if answers.kind == "labels" else "label"]
    header += [f"feature:{feature.name}" for feature in answers.features]
    if answers.offers is not None:
        header.append("offered")
    positions = np.arange(len(answers)) if chosen is None else np.asarray(chosen, dtype=np.intp)
    return header, _answer_rows(answers, positions)


def write_answers(
    target: str | PathLike[str] | IO[bytes], answers: Answers, format: str | None = None
) -> None:
    write_table(target, *answer_table(answers), format)


def _answer_rows(answers: Answers, positions: np.ndarray) -> Iterator[Sequence[Any]]:
    offers = [] if answers.offers is None else _label_sets(answers.offers, answers.labels)
    for start in range(0, len(positions), 10 * BATCH_ROWS):
        part = positions[start : start + 10 * BATCH_ROWS]
        sets = _label_sets(answers.ticked[part], answers.labels)
        columns: list[Sequence[Any]] = [
            [answers.items[code] for code in answers.item[part].tolist()],
            [answers.workers[code] for code in answers.worker[part].tolist()],
            sets if answers.kind == "labels" else [found[0] if found else None for found in sets],
        ]
        for feature in answers.features:
            options = [*feature.options, None]
            columns.append([options[code] for code in feature.value[part].tolist()])
        if answers.offer is not None:
            columns.append([offers[code] for code in answers.offer[part].tolist()])
        yield from zip(*columns, strict=True)


def _label_sets(ticked: csr_array, labels: Sequence[str]) -> list[tuple[str, ...]]:
    names = tuple(labels[code] for code in ticked.indices.tolist())
    return [names[start:end] for start, end in pairwise(ticked.indptr.tolist())]


def _batches(rows: Rows, size: int) -> Iterator[list[Sequence[Any]]]:
    remaining = iter(rows)
    while batch := list(islice(remaining, size)):
        yield batch


def _read_back(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    while chunk := file.read(1 << 18):
        yield chunk


def _native(cell: Any) -> Any:
    """A cell as one of JSON's types."""
    if cell is None or isinstance(cell, str | int | list | tuple | dict):
        return cell
    if isinstance(cell, float):
        return float(cell) if math.isfinite(cell) else None
    if isinstance(cell, np.generic):
        return _native(cell.item())
    return cell.isoformat() if isinstance(cell, date) else str(cell)


def _flat(cell: Any) -> Any:
    """A cell for formats without nesting."""
    cell = _native(cell)
    if isinstance(cell, list | tuple) and all(isinstance(label, str) for label in cell):
        return join_labels(cell)
    return json.dumps(cell, ensure_ascii=False) if isinstance(cell, list | tuple | dict) else cell


def _csv_column(cells: Sequence[Any]) -> Sequence[Any]:
    types = set(map(type, cells)) - {type(None)}
    # No number, boolean or time reads as a formula.
    if types <= {int, bool}:
        return cells
    if types <= {int, bool, float}:
        return [None if type(cell) is float and not math.isfinite(cell) else cell for cell in cells]
    if types <= {date, datetime}:
        return [cell and cell.isoformat() for cell in cells]
    if not types <= {str, tuple}:
        return [guard_formula(cell) if isinstance(cell, str) else cell for cell in map(_flat, cells)]
    spelled = {cell: guard_formula(cell if type(cell) is str else _flat(cell) or "") for cell in set(cells)}
    return list(map(spelled.__getitem__, cells))


def _csv_text(columns: Sequence[Sequence[Any]], separator: str, ending: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=ending).writerows(zip(*columns, strict=True))
    return text.getvalue()


def _add_sheet(book: Any, header: Sequence[str]) -> Any:
    before = len(book.worksheets())
    sheet = book.add_worksheet(CONTINUED_SHEET.format(before + 1) if before else None)
    sheet.freeze_panes(1, 0)
    _write_sheet_row(sheet, 0, header)
    return sheet


def _write_sheet_row(sheet: Any, number: int, row: Sequence[Any]) -> None:
    for column, cell in enumerate(map(_flat, row)):
        if isinstance(cell, bool):
            sheet.write_boolean(number, column, cell)
        elif isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 10**15):
            sheet.write_number(number, column, cell)
        elif cell:
            text = str(cell)
            if len(text) > SHEET_CELL_CHARACTERS:
                raise InputError(
                    f"{quoted(text)} is longer than the {SHEET_CELL_CHARACTERS:,} characters that a "
                    "spreadsheet's cell holds. Choose another format."
                )
            if text.startswith("<r>") and text.endswith("</r>"):
                # XlsxWriter would copy such a string into the sheet as markup.
                sheet.write_rich_string(number, column, text[0], text[1], text[2:])
            else:
                sheet.write_string(number, column, text)


def _arrow_array(column: Sequence[Any]) -> Any:
    import pyarrow as pa

    try:
        array = pa.array(column, from_pandas=True)
        if not pa.types.is_struct(array.type):
            return array
    except (pa.ArrowException, OverflowError):
        pass
    return pa.array([None if cell is None else str(cell) for cell in map(_flat, column)], pa.string())


def _wider_type(known: Any, found: Any) -> Any:
    import pyarrow as pa

    try:
        schemas = [pa.schema([("cell", known)]), pa.schema([("cell", found)])]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return pa.string()
