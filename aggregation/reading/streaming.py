"""A file of answers, row by row, for an import that must not hold the file in memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aggregation.answers import Kind
from aggregation.reading import tools
from aggregation.reading.choices import Choices
from aggregation.reading.layout import Layout
from aggregation.reading.opened import OpenedFile
from aggregation.reading.parsing import Parsed, Spellings, parse
from aggregation.reading.repeats import Positions, earliest
from aggregation.reading.report import Report
from aggregation.reading.tables import open_table
from aggregation.reading.tables.base import Coder, Column, Row, cells_at
from aggregation.reading.times import sure_time_of

Progress = Callable[[float], object]


class AnswerRow(NamedTuple):
    line: int
    item: str
    worker: str
    labels: tuple[str, ...]  # empty is "none apply" in a label set; in a category only features were answered
    features: dict[str, str]  # those that were answered
    offered: tuple[str, ...] | None  # None is every label
    time: datetime | None  # in UTC


@dataclass(frozen=True)
class Contents:
    kind: Kind
    answers: int
    labels: list[str]
    features: dict[str, list[str]]  # each feature's options


class AnswerFile(OpenedFile):
    """Use in a `with` block.

    `tool`, `columns`, `preview()` and `candidates()` describe the file. `resolve()` settles the choices or
    raises Ambiguous; so does opening, about a workbook's sheet. `scan()` reads the file through, after which
    `report` is complete. `rows()` gives the answers that `load_answers` gives, in the file's order and the
    same each time, so an import can resume by skipping rows. Memory grows by some tens of bytes an answer.
    """

    def __init__(self, source: Any, choices: Choices | None = None, report: Report | None = None) -> None:
        self._choices = choices or Choices()
        super().__init__(open_table(source, self._choices.sheet, tools.HEADERS), report)
        with self.closing_on_error():
            self.tool = tools.tool_name(self.table, self._choices)
        self._contents: Contents | None = None
        self._counting = np.empty(0, bool)  # for each row of the layout's table
        self._spelled: list[dict[str, str]] = []  # for the main question, then for each feature

    def candidates(self) -> dict[str, list[str]]:
        """For each field of Choices that applies to this file, what it can be set to."""
        sheets = {"sheet": list(self.table.sheets)} if len(self.table.sheets) > 1 else {}
        return sheets | tools.candidates(self.table, self._choices)

    def sample(self, rows: int) -> tuple[list[str], list[list[str]]]:
        """A header and first rows to choose from. Of another tool's export, only its questions and items."""
        return tools.sample(self.table, self._choices, rows)

    def resolve(self) -> Choices:
        return self.layout.choices

    @cached_property
    def layout(self) -> Layout:
        layout = tools.lay_out(self.table, self._choices)
        self.report.tool = "" if self.tool == tools.plain.NAME else self.tool
        self.report.ignored_columns = list(layout.ignored)
        return layout

    def scan(self, on_progress: Progress | None = None) -> Contents:
        """Find the labels, repeats and bad rows. `on_progress` is often told the share that is read."""
        if self._contents is None:
            self._contents = self._scan(on_progress or (lambda _: None))
        return self._contents

    def rows(self) -> Iterator[AnswerRow]:
        names, layout = list(self.scan().features), self.layout
        main, *spelled = self._spelled
        for lines, rows, parsed in self._counting_batches():
            kept, flags = parsed.kept, parsed.kept.tolist()
            answers = _cells(_respelled(parsed.answer, main), kept)
            features: list[dict[str, str]] = [{} for _ in answers]
            for name, column, spellings in zip(names, parsed.features, spelled, strict=True):
                for found, value in zip(features, _cells(_respelled(column, spellings), kept), strict=True):
                    if value:
                        found[name] = value[0]
            offers: list[Any] = [None] * len(answers)
            if parsed.offered:
                pairs = zip(_cells(_respelled(parsed.offered, main), kept), answers, strict=True)
                offers = [tuple(sorted({*shown, *ticked})) if shown else None for shown, ticked in pairs]
            times: list[datetime | None] = [None] * len(answers)
            if layout.time is not None:
                cells = compress(cells_at(rows, layout.time), flags)
                times = [sure_time_of(cell, layout.clock.month_first) for cell in cells]
            ids = _cells(parsed.item, kept), _cells(parsed.worker, kept)
            yield from map(AnswerRow, compress(lines, flags), *ids, answers, features, offers, times)

    def _scan(self, on_progress: Progress) -> Contents:
        layout, report = self.layout, self.report
        tally, keys, kept = _Tally(layout), [np.empty(0, np.int64)], [np.empty(0, bool)]
        for _, _, parsed in self._batches(report):
            tally.count(parsed)
            keys.append(_pair_keys(parsed))
            kept.append(parsed.kept)
            on_progress(self.progress)
        candidates = np.concatenate(kept)
        if not candidates.any():
            raise report.no_answers()

        def time_cells(rows: Positions) -> list[Any]:
            return layout.table.cells(layout.time or 0, np.flatnonzero(candidates)[rows])

        all_keys = np.concatenate(keys)
        keys.clear()
        counts = np.zeros(len(all_keys), bool)
        counts[earliest(all_keys, None if layout.time is None else time_cells, layout.clock)] = True
        self._counting = candidates.copy()
        self._counting[candidates] = counts
        answers = int(counts.sum())
        report.repeats = len(counts) - answers
        if report.repeats:  # a label that only a repeat has is no label
            tally = _Tally(layout)
            for _, _, parsed in self._counting_batches():
                tally.count(parsed)
                on_progress(1.0)
        settled = [spellings.settle(report) for spellings in tally.questions]
        self._spelled = [{text: labels[at] for text, at in found.items()} for labels, found in settled]
        labels, *options = (labels for labels, _ in settled)
        return Contents(layout.kind, answers, labels, dict(zip(layout.features, options, strict=True)))

    def _batches(self, report: Report) -> Iterator[tuple[Sequence[int], Sequence[Row], Parsed]]:
        for lines, rows in self.layout.table.batches(report):
            columns = [Coder().add_from(rows, at).column() for at in self.layout.positions]
            yield lines, rows, parse(self.layout, lines, columns, report)

    def _counting_batches(self) -> Iterator[tuple[Sequence[int], Sequence[Row], Parsed]]:
        start = 0
        for lines, rows, parsed in self._batches(Report(keep_going=True)):
            parsed.kept = self._counting[start : start + len(rows)]
            start += len(rows)
            yield lines, rows, parsed


class _Tally:
    def __init__(self, layout: Layout) -> None:
        self.questions = [Spellings() for _ in range(1 + len(layout.features))]

    def count(self, parsed: Parsed) -> None:
        pairs = list(zip(self.questions, [parsed.answer, *parsed.features], strict=True))
        if parsed.offered:
            pairs.append((self.questions[0], parsed.offered))
        for spellings, column in pairs:
            spellings.count(Column(column.codes[parsed.kept], column.values))


def _pair_keys(parsed: Parsed) -> NDArray[np.int64]:
    """A 64-bit hash stands for each (item, worker), so that no id has to be kept."""
    item, worker = (
        np.fromiter(map(hash, column.values), np.int64)[column.codes[parsed.kept]]
        for column in (parsed.item, parsed.worker)
    )
    return item * 0x5851F42D4C957F2D + worker


def _respelled(column: Column, spelled: dict[str, str]) -> Column:
    values = [tuple(sorted({spelled.get(label, label) for label in labels})) for labels in column.values]
    return Column(column.codes, values)


def _cells(column: Column, rows: NDArray[np.bool_]) -> list[Any]:
    return list(map(column.values.__getitem__, column.codes[rows].tolist()))
