"""What every kind of table offers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from itertools import count, islice
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from aggregation.errors import InputError
from aggregation.reading import limits
from aggregation.reading.cells import COLLECTIONS, shown_text_of
from aggregation.reading.report import Report
from aggregation.text import fold, quoted

Row = Sequence[Any]
Batch = tuple[Sequence[int], Sequence[Row]]  # line numbers, and rows as wide as the header

BATCH_ROWS = 2_000


class EvenRows(Sequence[Row]):
    """Rows of text in one flat list, from which a column is a slice: no list is made for each row."""

    def __init__(self, cells: list[str], width: int) -> None:
        self.cells, self.width = cells, width

    def __len__(self) -> int:
        return len(self.cells) // self.width

    def __getitem__(self, at: Any) -> Any:
        start = range(0, len(self.cells), self.width)[at]
        return self.cells[start : start + self.width]

    def __iter__(self) -> Iterator[Row]:
        return zip(*[iter(self.cells)] * self.width, strict=True)


def cells_at(rows: Sequence[Row], position: int) -> list[Any]:
    return (
        rows.cells[position :: rows.width] if isinstance(rows, EvenRows) else [row[position] for row in rows]
    )


class Column(NamedTuple):
    """Cells as positions in a list of values, so that each distinct value is looked at once."""

    codes: NDArray[np.integer]
    values: Any  # a list, or an array of whole numbers


class Coder:
    def __init__(self) -> None:
        self._known: dict[Any, int] = defaultdict(count().__next__)
        self._objects: dict[int, Any] = {}
        self._parts = [np.empty(0, np.int32)]

    def add_from(self, rows: Sequence[Row], position: int) -> Self:
        return self.add(cells_at(rows, position), all_text=isinstance(rows, EvenRows))

    def add(self, cells: Sequence[Any], all_text: bool = False) -> Self:
        code = self._known.__getitem__ if all_text or set(map(type, cells)) <= {str, int} else self._code
        self._parts.append(np.fromiter(map(code, cells), np.int32, len(cells)))
        return self

    def column(self) -> Column:
        values = list(self._known)
        for code, cell in self._objects.items():
            values[code] = cell
        return Column(np.concatenate(self._parts), values)

    def _code(self, cell: Any) -> int:
        if type(cell) is str:
            return self._known[cell]
        # The type is part of the key because True equals 1.
        key = tuple(cell) if isinstance(cell, COLLECTIONS) else (type(cell), cell)
        try:
            code = self._known[key]
        except TypeError:
            code = self._known[object, repr(cell)]
        self._objects.setdefault(code, cell)
        return code


class Table:
    """A header and rows. It can be read many times."""

    format = ""
    unit = "row"
    sheets: Sequence[str] = ()

    def __init__(self, columns: Iterable[Any]) -> None:
        names = list(islice(columns, limits.COLUMNS + 1))
        check_width(len(names))
        self.columns = [shown_text_of(name) or f"column {at}" for at, name in enumerate(names, 1)]
        self.unnamed = {at for at, name in enumerate(names) if not shown_text_of(name)}
        self.progress = 0.0  # of the current reading, from 0 to 1
        self.resources = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.resources.close()

    def find(self, *names: str) -> int | None:
        """The position of the first of `names` that is a column."""
        for name in names:
            found = self._positions.get(header_key(name), [])
            if len(found) > 1:
                found = [at for at in found if self.columns[at] == name] or found
            if len(found) > 1:
                raise InputError(f"{len(found)} columns are called {quoted(name)}. Rename or remove one.")
            if found:
                return found[0]
        return None

    def has(self, *names: str) -> bool:
        return all(header_key(name) in self._positions for name in names)

    def batches(self, report: Report) -> Iterator[Batch]:
        report.unit, self.progress, total = self.unit, 0.0, 0
        for lines, rows in self._batches(report):
            total += len(rows)
            check_length(total)
            if rows:
                yield lines, rows
        self.progress = 1.0

    def rows(self, report: Report | None = None) -> Iterator[tuple[int, Row]]:
        for lines, rows in self.batches(report or Report()):
            yield from zip(lines, rows, strict=True)

    def first_rows(self, number: int) -> list[Row]:
        return [row for _, row in islice(self.rows(Report(keep_going=True)), number)]

    def preview(self, number: int = 10) -> list[list[str]]:
        return [[shown_text_of(cell)[:200] for cell in row] for row in self.first_rows(number)]

    def coded(self, positions: Sequence[int], report: Report) -> tuple[Sequence[int], list[Column]]:
        """Line numbers and whole columns."""
        coders, numbers = [Coder() for _ in positions], [np.empty(0, np.int32)]
        for lines, rows in self.batches(report):
            is_run = isinstance(lines, range)
            numbers.append(
                np.arange(lines[0], lines[-1] + 1, dtype=np.int32) if is_run else np.array(lines, np.int32)
            )
            for coder, at in zip(coders, positions, strict=True):
                coder.add_from(rows, at)
        return np.concatenate(numbers), [coder.column() for coder in coders]  # type: ignore[return-value]

    def cells(self, position: int, rows: NDArray[np.intp]) -> list[Any]:
        """One column's cells in the given rows, which ascend."""
        found, start = [], 0
        for _, batch in self.batches(Report(keep_going=True)):
            low, high = np.searchsorted(rows, [start, start + len(batch)])
            found += [batch[row - start][position] for row in rows[low:high].tolist()]
            start += len(batch)
        return found

    def _batches(self, report: Report) -> Iterator[Batch]:
        raise NotImplementedError

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for at, name in enumerate(self.columns):
            positions[header_key(name)].append(at)
        return dict(positions)


def header_key(name: str) -> str:
    """`Worker ID`, `worker_id` and `WorkerId` are one header."""
    return re.sub(r"[\s_\ufeff-]+", "", fold(name)) or name


def batched(numbered_rows: Iterable[tuple[int, Row]], width: int) -> Iterator[Batch]:
    remaining, size = iter(numbered_rows), batch_rows(width)
    while part := list(islice(remaining, size)):
        yield [line for line, _ in part], [row for _, row in part]


def batch_rows(width: int) -> int:
    return min(BATCH_ROWS, 20 * BATCH_ROWS // max(width, 1))


def check_width(columns: int) -> None:
    if columns > limits.COLUMNS:
        raise InputError(f"The file has more than {limits.COLUMNS:,} columns.")


def check_length(rows: int) -> None:
    if rows > limits.ROWS:
        raise InputError(f"The file has more than {limits.ROWS:,} rows. Split it.")
