"""Columns of raw cells in; ids and labels out, with the rows that hold no answer marked."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import lt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aggregation.errors import InputError
from aggregation.reading import limits
from aggregation.reading.cells import BadCell, label_of, labels_of, text_of
from aggregation.reading.layout import Layout
from aggregation.reading.report import Report
from aggregation.reading.tables.base import Column
from aggregation.text import fold


@dataclass
class Parsed:
    item: Column  # values are texts, or an array of whole numbers
    worker: Column
    answer: Column  # here and below, values are tuples of labels
    features: list[Column]
    offered: Column | None
    kept: NDArray[np.bool_]


def parse(layout: Layout, lines: Sequence[int], columns: Sequence[Column], report: Report) -> Parsed:
    parser = _Parser(len(lines))
    item, worker, answer, *rest = columns
    parsed = Parsed(
        item=parser.ids(item, "item"),
        worker=parser.ids(worker, "worker"),
        answer=parser.each(answer, labels_of if layout.kind == "labels" else label_of, ()),
        features=[parser.each(column, label_of, ()) for column in rest[: len(layout.features)]],
        offered=None if layout.offered is None else parser.each(rest[-1], labels_of, ()),
        kept=np.ones(len(lines), bool),
    )
    blank = None
    if layout.kind == "category" and not all(parsed.answer.values):
        blank = _all_empty([parsed.answer, *parsed.features]) & ~parser.unreadable
        report.dropped["blank"] += int((blank & ~_all_empty([parsed.item, parsed.worker])).sum())
        parsed.kept &= ~blank
    if parser.causes:
        bad = parser.cause >= 0
        bad &= ~_all_empty([parsed.item, parsed.worker, parsed.answer, *parsed.features]) | parser.unreadable
        for row in np.flatnonzero(bad & parsed.kept).tolist():
            report.refuse(int(lines[row]), parser.causes[parser.cause[row]])
        parsed.kept &= parser.cause < 0
    return parsed


class _Parser:
    """Parses each column's distinct values, and remembers what is wrong with each row."""

    def __init__(self, rows: int) -> None:
        self.causes: list[str] = []
        self.cause = np.full(rows, -1, np.int32)
        self.unreadable = np.zeros(rows, bool)

    def ids(self, column: Column, role: str) -> Column:
        if isinstance(column.values, np.ndarray):
            return column
        if _is_plain_ascii(column.values):
            column = Column(column.codes, list(map(str.strip, column.values)))
        else:
            column = self.each(column, text_of, "")
        if not all(column.values):
            self._blame(
                column, {code: f"the {role} is missing" for code, v in enumerate(column.values) if not v}
            )
        return column

    def each(self, column: Column, read: Callable[[Any], Any], empty: Any) -> Column:
        values, causes = [], {}
        for code, value in enumerate(column.values):
            try:
                values.append(read(value))
            except BadCell as error:
                values.append(empty)
                causes[code] = str(error)
        if causes:
            self.unreadable |= self._blame(column, causes)
        return Column(column.codes, values)

    def _blame(self, column: Column, causes: dict[int, str]) -> NDArray[np.bool_]:
        by_value = np.full(len(column.values), -1, np.int32)
        by_value[list(causes)] = np.arange(len(causes)) + len(self.causes)
        self.causes += causes.values()
        by_row = by_value[column.codes]
        self.cause = np.where(self.cause < 0, by_row, self.cause)
        return by_row >= 0


def _is_plain_ascii(values: list[Any]) -> bool:
    try:
        joined = "".join(values)
    except TypeError:
        return False
    return joined.isascii() and "\0" not in joined


def _all_empty(columns: Sequence[Column]) -> NDArray[np.bool_]:
    empty = [np.array([value in ("", ()) for value in _listed(c.values)], bool)[c.codes] for c in columns]
    return np.logical_and.reduce(empty)


def _listed(values: Any) -> list[Any]:
    return values.tolist() if isinstance(values, np.ndarray) else values


class Spellings:
    """A question's labels. Spellings that differ in letter case become the one that is used most."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def count(self, column: Column) -> None:
        uses = np.bincount(column.codes, minlength=len(column.values)).tolist()
        for labels, number in zip(column.values, uses, strict=True):
            for label in labels if number else ():
                self._uses[label] += number
        if len(self._uses) > limits.LABELS:
            raise InputError(f"There are more than {limits.LABELS:,} different labels. Is the column right?")

    def settle(self, report: Report) -> tuple[list[str], dict[str, int]]:
        """The labels in order, and the position there of every spelling."""
        groups = defaultdict(list)
        for spelling in sorted(self._uses, key=lambda spelling: (-self._uses[spelling], spelling)):
            groups[fold(spelling)].append(spelling)
        keys = list(groups)
        ordered = [groups[keys[at]] for at in text_order(keys)]
        for kept, *others in ordered:
            if others:
                report.merged[kept] = sorted({*others, *report.merged.get(kept, ())})
        positions = {spelling: at for at, group in enumerate(ordered) for spelling in group}
        return [group[0] for group in ordered], positions


def is_in_order(texts: list[str]) -> bool:
    """Whether the texts are distinct and `text_order` would leave them as they are."""
    return all(map(lt, texts, texts[1:])) and bool(texts[0]) and not all(map(str.isdecimal, texts))


def text_order(texts: list[str]) -> list[int]:
    """Positions in alphabetical order, or with 2 before 10 if all are whole numbers."""
    order = sorted(range(len(texts)), key=texts.__getitem__)
    if all(map(str.isdecimal, texts)):
        order.sort(key=list(map(len, texts)).__getitem__)
    return order
