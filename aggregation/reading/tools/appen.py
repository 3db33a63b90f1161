"""Full reports from Appen, formerly CrowdFlower and Figure Eight."""

from collections.abc import Iterator
from functools import cached_property

from aggregation.errors import InputError
from aggregation.reading.choices import Choices
from aggregation.reading.repeats import Clock
from aggregation.reading.tables import Table
from aggregation.reading.tables.base import Row
from aggregation.reading.tools.base import Entry, Survey, Tool, is_true
from aggregation.text import clean


class Appen(Tool):
    name = "an Appen full report"
    headers = ("_unit_id", "_worker_id", "_tainted", "_trusted_judgments")
    own_item_id = "_unit_id"
    clock = Clock(month_first=True)

    def __init__(self, table: Table, choices: Choices) -> None:
        super().__init__(table, choices)
        if not table.has("_worker_id"):
            raise InputError(
                "This is an aggregated Appen report, with no individual answers. Download the full report."
            )

    @classmethod
    def recognises(cls, table: Table) -> bool:
        marks = ("_tainted", "_trust", "_trusted_judgments", "_unit_state")
        return table.has("_unit_id") and ("_unit_id" in table.columns or any(map(table.has, marks)))

    def split(self, text: str) -> list[str]:
        return [label for label in map(clean, text.splitlines()) if label]

    def likely_questions(self, survey: Survey) -> list[str]:
        return []  # nothing marks which columns are answers

    def unfold(self, row: Row) -> Iterator[Entry | str]:
        if is_true(self.cell(row, "_tainted")):
            yield "tainted"
            return
        cells = {name: row[at] for name, at in self._own_columns.items()}
        data = cells | {"_unit_id": self.cell(row, "_unit_id")}
        yield Entry(self.cell(row, "_worker_id"), self.cell(row, "_created_at"), data, cells)

    @cached_property
    def _own_columns(self) -> dict[str, int]:
        """The requester's columns. Appen's own, with workers' addresses and cities, start with `_`."""
        return {
            name: at
            for at, name in enumerate(self.table.columns)
            if not name.startswith("_") and not name.lower().endswith(("_gold", "_gold_reason"))
        }
