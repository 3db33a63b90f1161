"""A column of JSON objects, spread out into columns."""

from collections.abc import Iterator

from aggregation.reading.report import Report
from aggregation.reading.tables.base import Batch, Table, check_width


def spread(table: Table, column: str) -> Table:
    """The table with the objects' fields in place of `column`; unchanged if that holds no objects."""
    at = table.find(column)
    if at is None or not any(isinstance(row[at], dict) for row in table.first_rows(10)):
        return table
    return _Spread(table, at)


class _Spread(Table):
    def __init__(self, table: Table, at: int) -> None:
        keys: dict[str, None] = {}
        for _, row in table.rows(Report(keep_going=True)):
            keys.update(dict.fromkeys(row[at] if isinstance(row[at], dict) else ()))
            check_width(len(keys))
        self._table, self._at, self._keys = table, at, list(keys)
        self._others = [other for other, name in enumerate(table.columns) if other != at and name not in keys]
        super().__init__([*keys, *(table.columns[other] for other in self._others)])
        self.format, self.unit = table.format, table.unit
        self.resources.enter_context(table)

    def _batches(self, report: Report) -> Iterator[Batch]:
        for lines, rows in self._table.batches(report):
            self.progress = self._table.progress
            objects: list[dict] = [row[self._at] if isinstance(row[self._at], dict) else {} for row in rows]
            pairs = zip(objects, rows, strict=True)
            yield (
                lines,
                [[*map(inner.get, self._keys), *(row[at] for at in self._others)] for inner, row in pairs],
            )
