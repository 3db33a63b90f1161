"""A table with one row per item and one column per annotator."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from aggregation.answers import Kind
from aggregation.errors import InputError
from aggregation.reading.cells import COLLECTIONS, shown_text_of
from aggregation.reading.choices import Ambiguous, Choices
from aggregation.reading.layout import ITEM_NAMES, Layout, ask, choose
from aggregation.reading.report import Report
from aggregation.reading.tables import Table
from aggregation.reading.tables.base import Batch, Row, batched, header_key
from aggregation.reading.tools.plain import WORKER_NAMES
from aggregation.text import fold, quoted

NAME = "one column per annotator"
NOT_ANNOTATORS = ("final", "gold", "truth", "consensus", "majority", "adjudicat", "note", "comment", "agree")


def recognises(table: Table, choices: Choices) -> bool:
    if choices.worker_columns:
        return True
    return not (choices.worker or any(map(table.has, WORKER_NAMES))) and len(_likely_annotators(table)) > 1


def layout(table: Table, choices: Choices) -> Layout:
    if not choices.worker_columns:
        flags = "--worker-columns (or --worker, if one column names the worker)"
        question = "Which columns are one annotator each?"
        raise Ambiguous(question, "worker_columns", table.columns, flags, _likely_annotators(table))
    if choices.features or choices.label or choices.labels or choices.worker:
        raise InputError("With one column per annotator, no worker, label or feature column can be chosen.")
    workers = sorted({choose(table, "worker_columns", name) for name in choices.worker_columns})
    item = _item(table, choices, workers)
    if item in workers:
        raise InputError(f"The column {quoted(table.columns[item])} is chosen for two things.")
    kind: Kind = choices.kind or ("labels" if _has_sets(table, workers) else "category")
    names = tuple(table.columns[at] for at in workers)
    resolved = replace(choices, item=table.columns[item], worker_columns=names, kind=kind)
    ignored = [name for at, name in enumerate(table.columns) if at != item and at not in workers]
    return Layout(_Stacked(table, item, workers), resolved, kind, 0, 1, 2, ignored=ignored)


def _item(table: Table, choices: Choices, workers: Sequence[int]) -> int:
    if choices.item or any(map(table.has, ITEM_NAMES)):
        return choose(table, "item", choices.item, ITEM_NAMES)
    others = [at for at in range(len(table.columns)) if at not in workers]
    before = [at for at in others if at < workers[0]] or others
    if len(before) != 1:
        raise ask("item", [table.columns[at] for at in others])
    return before[0]


def _has_sets(table: Table, workers: Sequence[int]) -> bool:
    cells = (row[at] for _, row in table.rows(Report(keep_going=True)) for at in workers)
    return any("|" in cell if isinstance(cell, str) else isinstance(cell, COLLECTIONS) for cell in cells)


def _likely_annotators(table: Table) -> list[str]:
    """The columns after the first that share a value with another."""
    sample = table.first_rows(50)
    values = {
        name: {fold(shown_text_of(row[at])) for row in sample} - {""}
        for at, name in enumerate(table.columns)
        if at and not any(word in header_key(name) for word in NOT_ANNOTATORS)
    }
    seen: set[str] = set()
    shared: set[str] = set()
    for found in values.values():
        shared |= found & seen
        seen |= found
    return [name for name, found in values.items() if found & shared]


class _Stacked(Table):
    def __init__(self, table: Table, item: int, workers: Sequence[int]) -> None:
        super().__init__(["item", "worker", "answer"])
        self.unit = table.unit
        self._table, self._item, self._workers = table, item, workers

    def _batches(self, report: Report) -> Iterator[Batch]:
        return batched(self._rows(report), 3)

    def _rows(self, report: Report) -> Iterator[tuple[int, Row]]:
        for line, row in self._table.rows(report):
            for at in self._workers:
                if isinstance(row[at], COLLECTIONS) or shown_text_of(row[at]):
                    yield line, (row[self._item], self._table.columns[at], row[at])
