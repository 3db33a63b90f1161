"""What CSV files and sheets share: a header somewhere near the top, and rows of any length."""

from collections import Counter
from collections.abc import Collection, Sequence
from operator import itemgetter
from typing import Any

from aggregation.reading.cells import shown_text_of
from aggregation.reading.report import Report
from aggregation.reading.tables.base import Batch, EvenRows, Row, cells_at, check_width, header_key

TOP_ROWS = 60
# What ends a table that was copied from a chat or from Markdown.
CODE_FENCE = "```"


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def filled_width(row: Row) -> int:
    return next((at + 1 for at in reversed(range(len(row))) if not is_blank(row[at])), 0)


def known_names(row: Row, expected: Collection[str]) -> int:
    return len({header_key(cell) for cell in row if isinstance(cell, str) and len(cell) < 200} & {*expected})


def find_header(top: Sequence[Row], expected: Collection[str]) -> int:
    """The header's position among the first rows that are not empty. `expected` holds header keys."""
    for row in top:
        check_width(filled_width(row))
    filled = [sum(not is_blank(cell) for cell in row) for row in top]
    usual = max(Counter(filled).items(), key=itemgetter(1, 0))[0]
    # One cell may be missing: pandas leaves the index's header empty.
    enough = max(usual - 1, min(max(filled), 2))
    by_shape = next(at for at, number in enumerate(filled) if number >= enough)
    names = [known_names(row, expected) for row in top]
    by_name = names.index(max(names))
    if names[by_name] == names[by_shape]:
        return by_shape
    if by_name < by_shape or filled[by_name] > max(filled[:by_name]):
        return by_name
    # Data can hold such words as "photo" and "text", so a row that is no wider needs more to go on.
    if filled[by_name] == 1:
        is_header = by_name < 3 and max(filled) == 1 and all(" " in str(row[0]) for row in top[:by_name])
    else:
        is_header = names[by_name] > 1 and (names[by_name] == filled[by_name] or not names[by_shape])
    return by_name if is_header else by_shape


def squared(batch: Batch, header: Row, report: Report) -> Batch:
    """Rows as wide as the header, without empty rows and without the header's repeats in joined files."""
    lines, rows = batch
    width = len(header)
    if (isinstance(rows, EvenRows) or set(map(len, rows)) == {width}) and _plainly_filled(rows, header):
        return batch
    kept_lines, kept = [], []
    for line, row in zip(lines, rows, strict=True):
        used = filled_width(row)
        if not used or (used == 1 and row[0] == CODE_FENCE):
            continue
        if used > width:
            cause = f"it has {used} cells and the header has {width}; quote a cell that holds the separator"
            report.refuse(line, cause)
            continue
        row = [*row[:width], *[""] * (width - len(row))]
        if width == 1 or not _is_header(row, header):
            kept_lines.append(line)
            kept.append(row)
    return kept_lines, kept


def _plainly_filled(rows: Sequence[Row], header: Row) -> bool:
    try:
        firsts = set(map(str.strip, cells_at(rows, 0)))
    except TypeError:
        return False
    return firsts.isdisjoint(["", CODE_FENCE, header[0], f"\ufeff{header[0]}"])


def _is_header(row: Row, header: Row) -> bool:
    pairs = zip(row, header, strict=True)
    return all(shown_text_of(cell).removeprefix("\ufeff") == name for cell, name in pairs)
