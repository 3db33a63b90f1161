"""Any file, frame or list of rows as a Table. A file's kind is told from its content, not its name."""

import re
import tempfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from os import PathLike
from typing import IO, Any

from aggregation.errors import InputError
from aggregation.reading.tables.base import Table, header_key
from aggregation.reading.tables.delimited import DelimitedTable
from aggregation.reading.tables.memory import FrameTable, RowsTable
from aggregation.reading.tables.records import RecordsTable
from aggregation.reading.tables.source import Source, check_size

__all__ = ["Table", "open_table"]

# Not every bracket: a title such as "[Draft] Answers" may stand above a CSV header.
_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\{\s*["}]|\[\s*([\[\]{"]|null|$))')
_TEXT_ABOVE_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*(```|//|/\*|#).*\n\s*(\[\s*)?\{\s*"')


def open_table(
    source: Any,
    sheet: str | None = None,
    expected: Collection[str] = (),
    positional: Sequence[str] = ("item", "worker", "label"),
) -> Table:
    """Open a path, a binary file, a frame or rows. Close the table, or use it in a `with` block.

    `expected` names likely headers, which help to tell the header from a title above it, and the sheet with
    the data from one with notes. `positional` names the values of plain tuples. A file that is passed in
    stays open.
    """
    if hasattr(source, "iloc"):
        return FrameTable(source if hasattr(source, "columns") else source.to_frame(positional[-1]))
    if hasattr(source, "iter_rows") and hasattr(source, "columns"):  # Polars
        return RowsTable(source.iter_rows(named=True), positional)
    if not isinstance(source, str | PathLike) and not hasattr(source, "read"):
        if isinstance(source, Mapping | bytes) or not isinstance(source, Iterable):
            raise InputError(f"Pass a path, a file, a data frame or rows, not {type(source).__name__}.")
        return RowsTable(source, positional)
    with ExitStack() as resources:
        file = resources.enter_context(open(source, "rb")) if isinstance(source, str | PathLike) else source
        if not (hasattr(file, "seekable") and file.seekable() and isinstance(file.read(0), bytes)):
            file = _copy(file, resources.enter_context(tempfile.TemporaryFile()))
        table = _open_file(Source(file), sheet, {header_key(name) for name in expected})
        table.resources.enter_context(resources.pop_all())
        return table


def _copy(stream: IO[Any], file: IO[bytes]) -> IO[bytes]:
    while chunk := stream.read(1 << 20):
        file.write(chunk.encode() if isinstance(chunk, str) else chunk)
        check_size(file.tell())
    return file


def _open_file(source: Source, sheet: str | None, expected: Collection[str]) -> Table:
    start = source.start(4096)
    # The libraries for xlsx and Parquet take longer to import than most files take to read.
    if start.startswith(b"PK\x03\x04"):
        from aggregation.reading.tables.workbook import WorkbookTable

        return WorkbookTable(source, sheet, expected)
    if sheet:
        raise InputError("Only an xlsx workbook has sheets, and this is not one.")
    if start.startswith(b"PAR1") and b"\0" in start:
        from aggregation.reading.tables.parquet import ParquetTable

        return ParquetTable(source)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("The file is an old xls workbook, or has a password. Save it as xlsx or CSV.")
    if _JSON_START.match(start):
        return RecordsTable(source)
    if _TEXT_ABOVE_JSON.match(start):
        raise InputError("JSON cannot have a comment or a ``` line around it. Remove such lines.")
    return DelimitedTable(source, expected)
