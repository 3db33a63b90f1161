"""Batch results of Amazon Mechanical Turk."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from aggregation.reading.cells import json_of, labels_of, shown_text_of, unsplit
from aggregation.reading.tables.base import Row
from aggregation.reading.tools.base import FALSE_WORDS, TRUE_WORDS, Entry, Tool, is_true, objects
from aggregation.text import clean

# The question made of boxes that each have a name of their own.
LONE_BOXES = "checkboxes"


class MTurk(Tool):
    name = "MTurk batch results"
    headers = ("HITId", "WorkerId")
    own_item_id = "HITId"

    def split(self, text: str) -> list[str]:
        return [label for label in map(clean, text.split("|")) if label]

    def short_name(self, name: str) -> str:
        return re.sub(r"^(input|answer)\.|\.labels?$", "", name, flags=re.IGNORECASE)

    def unfold(self, row: Row) -> Iterator[Entry | str]:
        if self.word(row, "AssignmentStatus") == "rejected":
            yield "rejected"
            return
        answers: dict[str, Any] = {}
        for question, (at, is_set) in self._plain_columns.items():
            cell = "" if row[at] == "{}" else row[at]  # MTurk's mark for a field left empty
            answers[question] = list(labels_of(cell, self.split)) if is_set else cell
        for question, boxes in self._boxes.items():
            answers[question] = tuple(option for option, at in boxes.items() if is_true(row[at]))
        if form := self.cell(row, "Answer.taskAnswers"):
            for part in objects(json_of(form), "Answer.taskAnswers"):
                answers.update(_form_answers(part))
        data = {name: row[at] for name, at in self._inputs.items()} | {"HITId": self.cell(row, "HITId")}
        yield Entry(self.cell(row, "WorkerId"), self.cell(row, "SubmitTime"), data, answers)

    @cached_property
    def _inputs(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.table.columns) if name.lower().startswith("input.")}

    @cached_property
    def _answer_columns(self) -> dict[int, str]:
        names = {at: name for at, name in enumerate(self.table.columns) if name.lower().startswith("answer.")}
        form = self.table.find("Answer.taskAnswers")
        return {at: name.partition(".")[2] for at, name in names.items() if at != form}

    @cached_property
    def _boxes(self) -> dict[str, dict[str, int]]:
        """The true/false columns `Answer.QUESTION.OPTION`."""
        sample = self.table.first_rows(200)
        groups: dict[str, dict[str, int]] = defaultdict(dict)
        for at, name in self._answer_columns.items():
            question, _, option = name.partition(".")
            words = {shown_text_of(row[at]).lower() for row in sample}
            if option and (words <= TRUE_WORDS | FALSE_WORDS or words & {"true", "false"}):
                groups[question][option] = at
        for question, boxes in list(groups.items()):
            only = next(iter(boxes)).lower() if len(boxes) == 1 else None
            if only in ("label", "labels"):
                del groups[question]
            elif only in ("on", question.lower()):
                groups[LONE_BOXES][question] = groups.pop(question).popitem()[1]
        return dict(groups)

    @cached_property
    def _plain_columns(self) -> dict[str, tuple[int, bool]]:
        boxes = {at for options in self._boxes.values() for at in options.values()}
        return {
            self.short_name(name): (at, name.lower().endswith(".labels"))
            for at, name in self._answer_columns.items()
            if at not in boxes
        }


def _form_answers(form: dict[str, Any]) -> dict[str, Any]:
    answers: dict[str, Any] = {}
    for question, value in form.items():
        if not isinstance(value, dict):
            answers[question] = value
        elif not all(isinstance(ticked, bool) for ticked in value.values()):
            answers[question] = value.get("labels", value.get("label", value))
        elif value.keys() in ({"on"}, {question}):
            answers[LONE_BOXES] = (*answers.get(LONE_BOXES, ()), *([question] if any(value.values()) else []))
        else:
            answers[question] = labels_of(value, unsplit)
    return answers
