"""Exports of Label Studio: JSON, and the flat JSON_MIN, CSV and TSV."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

from aggregation.reading.cells import json_of, shown_text_of
from aggregation.reading.repeats import Clock
from aggregation.reading.tables.base import Row, header_key
from aggregation.reading.tools.base import Entry, Survey, Tool, fields, is_true, objects

_WRAPPED = re.compile(r'\[\{"(rating|number|taxonomy)":')


class LabelStudio(Tool):
    name = "a Label Studio export"
    headers = ("data", "annotations")
    own_item_id = "id"

    def unfold(self, row: Row) -> Iterator[Entry | str]:
        data = {**fields(json_of(self.cell(row, "data")))}
        data.setdefault("id", self.cell(row, "id"))
        for annotation in objects(json_of(self.cell(row, "annotations")), "annotations"):
            if is_true(annotation.get("was_cancelled")):
                yield "skipped"
                continue
            answers: dict[str, tuple[Any, ...]] = {}
            for result in objects(annotation.get("result"), "a result"):
                if (labels := _labels(fields(result.get("value")))) is not None:
                    question = shown_text_of(result.get("from_name"))
                    answers[question] = (*answers.get(question, ()), *labels)
            yield Entry(_worker(annotation.get("completed_by")), annotation.get("created_at"), data, answers)


class FlatLabelStudio(Tool):
    name = LabelStudio.name
    headers = ("annotation_id", "annotator", "id")
    own_item_id = "id"
    clock = Clock(newest_first=True)
    bookkeeping = (*headers, "created_at", "updated_at", "lead_time", "was_cancelled", "agreement")

    def unfold(self, row: Row) -> Iterator[Entry | str]:
        if is_true(self.cell(row, "was_cancelled")):
            yield "skipped"
        elif shown_text_of(self.cell(row, "annotator")):  # otherwise the item has no answers
            cells = {name: row[at] for name, at in self._own_columns.items()}
            data = cells | {"id": self.cell(row, "id")}
            answers = {name: _unwrapped(cell) for name, cell in cells.items()}
            yield Entry(_worker(self.cell(row, "annotator")), self.cell(row, "created_at"), data, answers)

    def likely_questions(self, survey: Survey) -> list[str]:
        """Nothing marks the answers, but only they differ between the rows of one item."""
        rows = self.table.first_rows(5_000)
        pairs = [(a, b) for a, b in pairwise(rows) if self.cell(a, "id") == self.cell(b, "id")]
        return [name for name, at in self._own_columns.items() if any(a[at] != b[at] for a, b in pairs)]

    def likely_items(self, survey: Survey) -> list[str]:
        questions = self.likely_questions(survey)
        return [name for name in self._own_columns if name not in questions]

    @cached_property
    def _own_columns(self) -> dict[str, int]:
        added = set(map(header_key, self.bookkeeping))
        return {name: at for at, name in enumerate(self.table.columns) if header_key(name) not in added}


def _worker(user: Any) -> Any:
    return user.get("id", user.get("email")) if isinstance(user, dict) else user


def _unwrapped(cell: Any) -> Any:
    """Flat exports keep ratings, numbers and taxonomies as a list of results' values."""
    values = json_of(cell) if isinstance(cell, str) and _WRAPPED.match(cell) else cell
    if not (isinstance(values, list) and values and all(isinstance(value, dict) for value in values)):
        return cell
    found = [labels for value in values if (labels := _labels(value)) is not None]
    return tuple(chain(*found)) if found else cell


def _labels(value: dict[str, Any]) -> list[Any] | None:
    """None for what is no choice about the whole item: a box, a span or free text."""
    if value.keys() & {"x", "start", "points"}:
        return None
    if isinstance(paths := value.get("taxonomy"), list):
        return [" / ".join(map(shown_text_of, path)) if isinstance(path, list) else path for path in paths]
    for key in ("choices", "rating", "number", "selected"):
        if key in value:
            return value[key] if isinstance(value[key], list) else [value[key]]
    return None
