"""CSV and TSV, with any common separator."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, islice, pairwise
from typing import IO, NamedTuple

from aggregation.errors import InputError
from aggregation.reading import limits
from aggregation.reading.cells import shown_text_of
from aggregation.reading.report import Report
from aggregation.reading.tables.base import Batch, EvenRows, Row, Table, check_length
from aggregation.reading.tables.grid import TOP_ROWS, filled_width, find_header, known_names, squared
from aggregation.reading.tables.source import Source, read_lines
from aggregation.text import unguard_formula

SEPARATORS = ",\t;|"
# For one column of texts, in which a comma is only a comma.
NO_SEPARATOR = "\x1f"
BLOCK_CHARACTERS = 1 << 16

csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))


class DelimitedTable(Table):
    unit = "line"

    def __init__(self, source: Source, expected: Collection[str]) -> None:
        self._source = source
        with source.text() as text:
            start = read_lines(text, 4 * BLOCK_CHARACTERS)
        if start[:1000].count("\0") > 2:
            raise InputError("The file is not a table in UTF-8 CSV or TSV, xlsx, JSON or Parquet.")
        # Excel reads a first line such as "sep=;".
        hint = re.match(r'"?sep=([^\w"\r\n])"?[,;\t]*(?=[\r\n])', start, re.IGNORECASE)
        separators = hint[1] if hint else [mark for mark in SEPARATORS if mark in start] or ","
        start = start[hint.end() if hint else 0 :]
        best = max((_guess(start, mark, expected) for mark in separators), key=lambda guess: guess.fit)
        if not hint and "text" in expected and best.is_prose:
            best = _guess(start, NO_SEPARATOR, expected)
        _, self._separator, header_line, header, _ = best
        if not header:
            raise InputError("The file is empty." if not start.strip(SEPARATORS + " \r\n") else _NO_HEADER)
        self._lines_above_rows = header_line - 1 + _height(header)
        if len(header) == 1:
            self._separator = NO_SEPARATOR
        self._header = [shown_text_of(cell) for cell in header[: max(filled_width(header), limits.COLUMNS)]]
        self.format = "tsv" if self._separator == "\t" else "csv"
        super().__init__(self._header)

    def _batches(self, report: Report) -> Iterator[Batch]:
        with self._source.text() as text:
            for _ in range(self._lines_above_rows):
                text.readline()
            first_line, width, total = self._lines_above_rows + 1, len(self._header), 0
            for batch in _records(text, self._separator, first_line, report, width):
                self.progress = self._source.share_read()
                total += len(batch[1])
                check_length(total)  # empty rows count too
                yield squared(batch, self._header, report)


_NO_HEADER = "The file does not start with a header that can be read: look for a stray quote."


class _Guess(NamedTuple):
    fit: tuple[float, ...]
    separator: str
    header_line: int
    header: Row
    is_prose: bool = False  # the separator seems to be punctuation in a list of texts


def _guess(start: str, separator: str, expected: Collection[str]) -> _Guess:
    batches = _records(io.StringIO(start, newline=""), separator, 1, Report(keep_going=True))
    numbered = (pair for batch in batches for pair in zip(*batch, strict=True) if filled_width(pair[1]))
    top = list(islice(numbered, TOP_ROWS))
    if not top:
        return _Guess((-1,), separator, 0, [])
    at = find_header([row for _, row in top], expected)
    line, header = top[at]
    fitting = sum(len(row) == len(header) for _, row in top[at:]) / len(top)
    names = known_names(header, expected)
    # A title stands only above the header, but a list has lines without the separator anywhere.
    is_rare = at > 0 and (fitting < 0.5 or any(len(row) == 1 for _, row in top[at:]))
    is_spaced = start.count(separator) == start.count(f"{separator} ")
    is_prose = not names and fitting < 1 and (is_spaced or is_rare)
    return _Guess((names, len(header) > 1, fitting, len(header)), separator, line, header, is_prose)


def _records(
    text: IO[str], separator: str, first_line: int, report: Report, width: int = 0
) -> Iterator[Batch]:
    """Rows with the lines on which they start. After a row that cannot be read, the next line is tried."""
    unfinished = ""
    while True:
        fresh = read_lines(text, BLOCK_CHARACTERS + len(unfinished))
        block = unfinished + fresh
        if fresh and not block.strip(separator + " \r\n"):  # a sheet's unused rows, which can be a million
            first_line += _height([block]) - 1
            check_length(first_line)
            continue
        if even := _even_rows(block, separator, width):
            yield range(first_line, first_line + len(even)), even
            first_line += len(even)
            continue
        lines, at, unfinished = io.StringIO(block, newline="").readlines(), 0, ""
        guarded = "'" in block
        while at < len(lines):
            rows, starts, error = _parse(lines, at, separator)
            if (joined := _first_joined(lines, starts, separator, width)) is not None:
                rows, starts, error = rows[:joined], starts[: joined + 1], "a stray quote"
            may_go_on = "end of data" in error and fresh
            if error and not may_go_on and _is_one_sloppy_row(lines[starts[-1]], separator, width):
                rows.append(_sloppy_cells(lines[starts[-1]], separator))
                starts, error = [*starts, starts[-1] + 1], ""
            if guarded:
                rows = [[unguard_formula(c) if c[:1] == "'" else c for c in row] for row in rows]
            yield [first_line + start for start in starts[:-1]], rows
            at = starts[-1]
            if "end of data" in error and fresh and len(block) < limits.ROW_CHARACTERS:
                unfinished = "".join(lines[at:])
                break
            if error:
                too_long = f"a cell is longer than {limits.CELL_CHARACTERS:,} characters, or "
                report.refuse(first_line + at, too_long * ("limit" in error) + "a quote is not closed")
                at += 1
        first_line += at
        if not fresh:
            return


def _parse(lines: list[str], at: int, separator: str) -> tuple[list[Row], Sequence[int], str]:
    """The rows up to the first error; where each starts, and where the last ends; the error."""
    remaining = map(lines.__getitem__, range(at, len(lines))) if at else lines
    reader = csv.reader(remaining, delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[Row] = []
    error = ""
    try:
        rows.extend(reader)
    except csv.Error as caught:
        error = str(caught)
    if not error and reader.line_num == len(rows):
        return rows, range(at, at + len(rows) + 1), error
    return rows, list(accumulate(map(_height, rows), initial=at)), error


def _height(row: Row) -> int:
    text = ",".join(row)
    return 1 + text.count("\n") + text.count("\r") - text.count("\r\n")


def _even_rows(block: str, separator: str, width: int) -> EvenRows | None:
    """Lines with no quotes and the right number of cells, as most large files have, need only splitting."""
    block = block.replace("\r\n", "\n") if "\r" in block else block
    if not width or len(block) > limits.CELL_CHARACTERS or any(mark in block for mark in "\"'\r"):
        return None
    lines = block.count("\n")
    cells = block.replace("\n", f"{separator}\n{separator}").split(separator)
    if cells.pop() or len(cells) != lines * (width + 1) or cells[width :: width + 1].count("\n") != lines:
        return None
    del cells[width :: width + 1]
    return EvenRows(cells, width)


def _first_joined(lines: list[str], starts: Sequence[int], separator: str, width: int) -> int | None:
    """The first row that is really several. Many TSV files never quote, so a text may open with a quote."""
    if separator != "\t" or isinstance(starts, range):
        return None
    for number, (start, end) in enumerate(pairwise(starts)):
        if end - start > 1 and all(_is_whole_tsv_row(line, separator, width) for line in lines[start:end]):
            return number
    return None


def _is_whole_tsv_row(line: str, separator: str, width: int) -> bool:
    return separator == "\t" and line.count(separator) == width - 1 > 0


def _is_one_sloppy_row(line: str, separator: str, width: int) -> bool:
    """As `"pug" ,w1` is: its quotes close, with more text after them."""
    is_whole = line.count('"') % 2 == 0 or _is_whole_tsv_row(line, separator, width)
    return '"' in line and is_whole and len(line) < limits.CELL_CHARACTERS


def _sloppy_cells(line: str, separator: str) -> Row:
    """Quotes around a whole cell are removed. Others, as in `"Great" is the word`, are part of its text."""
    mark = re.escape(separator)
    inside = '[^"\\t]' if separator == "\t" else '[^"]'
    cell = re.compile(f' *(?:"((?:{inside}|"")*+)" *|((?:"{inside}*+")?[^{mark}]*)){mark}')
    found = cell.findall(line.rstrip("\r\n") + separator)
    return [literal or wrapped.replace('""', '"') for wrapped, literal in found]
