"""Frames and rows that a Python caller passes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aggregation.errors import InputError
from aggregation.reading.report import Report
from aggregation.reading.tables.base import Batch, Coder, Column, Row, Table, batched, header_key


class FrameTable(Table):
    """A pandas frame, read through its own methods so that pandas is never imported."""

    format = "frame"

    def __init__(self, frame: Any) -> None:
        named_index = [name for name in frame.index.names if name is not None and name not in frame.columns]
        self._frame = frame.reset_index(named_index) if named_index else frame
        super().__init__(self._frame.columns)

    def first_rows(self, number: int) -> list[Row]:
        return list(self._frame.head(number).itertuples(index=False, name=None))

    def coded(self, positions: Sequence[int], report: Report) -> tuple[Sequence[int], list[Column]]:
        report.unit = self.unit
        return range(1, len(self._frame) + 1), [_factorized(self._frame.iloc[:, at]) for at in positions]

    def cells(self, position: int, rows: NDArray[np.intp]) -> list[Any]:
        return self._frame.iloc[rows, position].tolist()

    def _batches(self, report: Report) -> Iterator[Batch]:
        return batched(enumerate(self._frame.itertuples(index=False, name=None), 1), len(self.columns))


def _factorized(series: Any) -> Column:
    try:
        # The frame sorts its own texts several times faster than Python would.
        codes, values = series.factorize(sort=series.dtype.name in ("str", "string"))
    except (TypeError, NotImplementedError):  # lists cannot be hashed
        return Coder().add(series.tolist()).column()
    if len(codes) and codes.min() < 0:
        return Column(np.where(codes < 0, len(values), codes), [*values.tolist(), None])
    if values.dtype.kind in "iu":
        return Column(codes, np.asarray(values))
    return Column(codes, list(values.to_numpy()) if values.dtype.kind == "f" else values.tolist())


class RowsTable(Table):
    """Dicts, named tuples, or tuples in the order of `positional` (with or without a header)."""

    format = "rows"

    def __init__(self, rows: Iterable[Any], positional: Sequence[str]) -> None:
        found = rows.tolist() if isinstance(rows, np.ndarray) else list(rows)
        types = set(map(type, found))
        columns: Sequence[Any] = positional
        if found and all(issubclass(kind, Mapping) for kind in types):
            columns = list(dict.fromkeys(chain.from_iterable(found)))
            found = [tuple(map(row.get, columns)) for row in found]
        elif not all(issubclass(kind, list | tuple) for kind in types):
            raise InputError(f"Rows must be all dicts, or all tuples of {', '.join(positional)}.")
        elif found and hasattr(found[0], "_fields"):
            columns = found[0]._fields
        elif found and _is_header(found[0], positional):
            columns = found.pop(0)
        if set(map(len, found)) - {len(columns)}:
            number = next(at for at, row in enumerate(found, 1) if len(row) != len(columns))
            raise InputError(f"Row {number} does not have the values {', '.join(map(str, columns))}.")
        self._rows = found
        super().__init__(columns)

    def _batches(self, report: Report) -> Iterator[Batch]:
        return batched(enumerate(self._rows, 1), len(self.columns))


def _is_header(row: Row, positional: Sequence[str]) -> bool:
    keys = {header_key(cell) for cell in row if isinstance(cell, str)}
    return bool(keys & {"item", "task"} and keys & {"label", "labels"}) and len(row) >= len(positional)
