"""xlsx workbooks."""

import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any, NamedTuple

import openpyxl

from aggregation.errors import InputError
from aggregation.reading import limits
from aggregation.reading.cells import shown_text_of
from aggregation.reading.choices import Ambiguous
from aggregation.reading.report import Report
from aggregation.reading.tables.base import Batch, Row, Table, batched, check_width
from aggregation.reading.tables.grid import TOP_ROWS, filled_width, find_header, known_names, squared
from aggregation.reading.tables.source import Source, check_unpacked, refusing_damage
from aggregation.text import fold, quoted
from aggregation.writing import CONTINUED_SHEET, SHEET_ROWS

# How a workbook spells the characters that XML cannot hold, and the underscore of such a spelling.
_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")


class _Sheet(NamedTuple):
    worksheet: Any
    header_row: int
    header: list[str]


class WorkbookTable(Table):
    format = "xlsx"

    def __init__(self, source: Source, sheet: str | None, expected: Collection[str]) -> None:
        with refusing_damage("xlsx"), warnings.catch_warnings(action="ignore"):
            _check_parts(source)
            book = openpyxl.load_workbook(source.file, read_only=True, data_only=True, keep_links=False)
            visible = [found for found in book.worksheets if sheet or found.sheet_state == "visible"]
            sheets = {found.title: top for found in visible if (top := _with_header(found, expected))}
        if not sheets:
            raise InputError("The workbook is empty.")
        first = next(iter(sheets.values()))
        continued: list[_Sheet] = []
        while (name := CONTINUED_SHEET.format(len(continued) + 2)) in sheets:
            if sheets[name].header != first.header:
                break
            continued.append(sheets.pop(name))
        chosen = _choose(sheets, sheet, expected)
        self._parts = [chosen, *continued] if chosen is first else [chosen]
        self.sheets = list(sheets)
        super().__init__(chosen.header)
        self._source = source

    def _batches(self, report: Report) -> Iterator[Batch]:
        for index, (worksheet, header_row, header) in enumerate(self._parts):
            rows = ((index * SHEET_ROWS + at, row) for at, row in _rows(worksheet) if at > header_row)
            for batch in batched(rows, len(header)):
                self.progress = max(self.progress, self._source.share_read())
                # A cell beside the table is a note: unlike in CSV, it cannot be half of another cell.
                yield squared((batch[0], [row[: len(header)] for row in batch[1]]), header, report)


def _check_parts(source: Source) -> None:
    with zipfile.ZipFile(source.file) as archive:
        parts = archive.infolist()
        if not any(part.filename.startswith("xl/") and "workbook.xml" in part.filename for part in parts):
            raise InputError("The file is a zip archive, not a table. Unpack it, or save it as xlsx or CSV.")
        check_unpacked(sum(part.file_size for part in parts), source.size)
        for part in parts:
            if part.file_size <= limits.ROW_CHARACTERS or part.filename.startswith("xl/media/"):
                continue
            if "worksheets/" not in part.filename and part.file_size > limits.WHOLE_BYTES:
                raise InputError(
                    f"The workbook has over {limits.WHOLE_BYTES >> 20} MB of text. Save it as CSV."
                )
            # The parser holds one row or one shared text whole, and all of the styles.
            if not re.search("worksheets/|sharedStrings|styles|workbook|rels|Content_Types", part.filename):
                continue
            with archive.open(part) as content:
                while len(block := content.read(limits.ROW_CHARACTERS)) == limits.ROW_CHARACTERS:
                    if b"row>" not in block and b"si>" not in block:
                        raise InputError("A row or the styles of the workbook are too large. Save it as CSV.")


def _with_header(worksheet: Any, expected: Collection[str]) -> _Sheet | None:
    worksheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    top = list(islice(_rows(worksheet), TOP_ROWS))
    if not top:
        return None
    number, header = top[find_header([row for _, row in top], expected)]
    width = max(len(row) for at, row in top if at >= number)
    return _Sheet(worksheet, number, [*map(shown_text_of, header), *[""] * (width - len(header))])


def _choose(sheets: dict[str, _Sheet], name: str | None, expected: Collection[str]) -> _Sheet:
    if name:
        fitting = [sheet for title, sheet in sheets.items() if fold(title) == fold(name)]
    else:
        names = [known_names(sheet.header, expected) for sheet in sheets.values()]
        fitting = [sheet for sheet, known in zip(sheets.values(), names, strict=True) if known == max(names)]
        if max(names) == 0:  # a sheet of notes has one column
            fitting = [sheet for sheet in fitting if len(sheet.header) > 1] or fitting
    if len(fitting) != 1:
        question = f"No sheet called {quoted(name)} has rows." if name else "Which sheet is to be read?"
        raise Ambiguous(question, "sheet", list(sheets))
    return fitting[0]


def _rows(worksheet: Any) -> Iterator[tuple[int, Row]]:
    """The rows that are not empty, with their numbers."""
    with refusing_damage("xlsx"):
        for number, cells in enumerate(worksheet.iter_rows(), 1):
            if number > SHEET_ROWS:
                raise InputError(f"A sheet has more than {SHEET_ROWS:,} rows.")
            check_width(len(cells))
            row = list(map(_value, cells))
            if width := filled_width(row):
                yield number, row[:width]


def _value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        if len(value) > limits.CELL_CHARACTERS:
            raise InputError(f"A cell is longer than {limits.CELL_CHARACTERS:,} characters.")
        return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), value) if "_x" in value else value
    if type(value) is int and not cell.number_format.strip("0"):  # the sheet shows 7 as 007
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else value
