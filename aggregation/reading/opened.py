"""What open files of answers, right answers and items have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from aggregation.reading.report import Report
from aggregation.reading.tables import Table


class OpenedFile:
    """Unless a report is passed in, a bad row is listed in `report` and the rest are still read."""

    def __init__(self, table: Table, report: Report | None) -> None:
        self.table = table
        self.columns = table.columns
        self.report = report or Report(keep_going=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.table.close()

    @contextmanager
    def closing_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.close()
            raise

    def preview(self, rows: int = 10) -> list[list[str]]:
        """The first rows as the file has them, under `columns`."""
        return self.table.preview(rows)

    @property
    def progress(self) -> float:
        """From 0 to 1, while rows are read."""
        return self.table.progress
