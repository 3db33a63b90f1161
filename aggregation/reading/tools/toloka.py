"""Assignments from Toloka."""

from collections.abc import Iterator
from functools import cached_property

from aggregation.errors import InputError
from aggregation.reading.choices import Choices
from aggregation.reading.tables import Table
from aggregation.reading.tables.base import Row
from aggregation.reading.tools.base import Entry, Tool

WORKER = ("ASSIGNMENT:worker_id", "ASSIGNMENT:user_id")
KEPT = ("approved", "accepted", "submitted", "")


class Toloka(Tool):
    name = "Toloka assignments"
    headers = (*WORKER, "ASSIGNMENT:status", "ASSIGNMENT:task_id", "ASSIGNMENT:assignment_id")
    own_item_id = "ASSIGNMENT:task_id"

    def __init__(self, table: Table, choices: Choices) -> None:
        super().__init__(table, choices)
        if table.find(*WORKER) is None and not choices.worker:
            raise InputError(
                f"This Toloka file has no {WORKER[0]}. Download the assignments with their workers' ids, "
                "not the aggregated results."
            )

    @classmethod
    def recognises(cls, table: Table) -> bool:
        return {"INPUT", "OUTPUT"} <= {_prefix(name) for name in table.columns}

    def short_name(self, name: str) -> str:
        return name.partition(":")[2] if _prefix(name) in ("INPUT", "OUTPUT") else name

    def unfold(self, row: Row) -> Iterator[Entry | str]:
        status = self.word(row, "ASSIGNMENT:status")
        if status not in KEPT:
            yield status if status in ("rejected", "skipped", "expired") else "unfinished"
            return
        data = {name: row[at] for name, at in self._columns["INPUT"].items()}
        if self.cell(row, self.own_item_id) is not None:
            data[self.own_item_id] = self.cell(row, self.own_item_id)
        answers = {self.short_name(name): row[at] for name, at in self._columns["OUTPUT"].items()}
        time = self.cell(row, "ASSIGNMENT:submitted", "ASSIGNMENT:started")
        yield Entry(self.cell(row, *WORKER), time, data, answers)

    @cached_property
    def _columns(self) -> dict[str, dict[str, int]]:
        return {
            prefix: {name: at for at, name in enumerate(self.table.columns) if _prefix(name) == prefix}
            for prefix in ("INPUT", "OUTPUT")
        }


def _prefix(name: str) -> str:
    return name.partition(":")[0].upper() if ":" in name else ""
