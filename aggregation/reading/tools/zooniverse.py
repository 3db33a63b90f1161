"""Classification exports from Zooniverse."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from aggregation.reading.cells import json_of, shown_text_of
from aggregation.reading.choices import Ambiguous
from aggregation.reading.layout import Layout
from aggregation.reading.report import Report
from aggregation.reading.tables.base import Row
from aggregation.reading.tools.base import Entry, Tool, fields, objects
from aggregation.text import fold, quoted


class Zooniverse(Tool):
    name = "Zooniverse classifications"
    headers = ("user_name", "annotations", "subject_ids")
    own_item_id = "subject_ids"
    prefers_own_item_id = True
    absent_is_none_apply = False  # a workflow can branch past a task

    def unfold(self, row: Row) -> Iterator[Entry | str]:
        if shown_text_of(self.cell(row, "workflow_id")) != self._workflow:
            yield "other-workflow"
            return
        data = {"subject_ids": self.cell(row, "subject_ids")}
        for subject in fields(json_of(self.cell(row, "subject_data") or None)).values():
            data = {name: value for name, value in fields(subject).items() if name != "retired"} | data
        answers = dict(_tasks(json_of(self.cell(row, "annotations"))))
        yield Entry(self.cell(row, "user_name"), self.cell(row, "created_at"), data, answers)

    def candidates(self) -> dict[str, list[str]]:
        try:
            return {"workflow": list(self._workflows), **super().candidates()}
        except Ambiguous:
            return {"workflow": list(self._workflows)}

    def layout(self) -> Layout:
        layout = super().layout()
        return replace(layout, choices=replace(layout.choices, workflow=self._workflow or None))

    @cached_property
    def _workflows(self) -> dict[str, str]:
        """Names by id."""
        names: dict[str, str] = {}
        for _, row in self.table.rows(Report(keep_going=True)):
            if (key := shown_text_of(self.cell(row, "workflow_id"))) not in names and len(names) < 1_000:
                names[key] = shown_text_of(self.cell(row, "workflow_name"))
        return names

    @cached_property
    def _workflow(self) -> str:
        known, chosen = self._workflows, fold(str(self.choices.workflow or ""))
        fitting = [key for key, name in known.items() if not chosen or chosen == fold(name)]
        fitting = [chosen] if chosen in known and chosen else [key for key in fitting if key] or fitting
        if not known:
            raise Report().no_answers()
        if len(fitting) != 1:
            names = "; ".join(f"{quoted(key)} is {quoted(name)}" for key, name in list(known.items())[:12])
            start = f"No single workflow is called {quoted(chosen)}." if chosen else "Which workflow?"
            raise Ambiguous(f"{start} {names}.", "workflow", list(known))
        return fitting[0]


def _tasks(annotations: Any) -> Iterator[tuple[str, Any]]:
    """Each task whose answer is a choice. Drawings are not."""
    for annotation in objects(annotations, "annotations"):
        task, value = shown_text_of(annotation.get("task")), annotation.get("value")
        parts = [value] if isinstance(value, dict) else value
        if not isinstance(parts, list) or not any(isinstance(part, dict) for part in parts):
            yield task, value
        elif all("task" in fields(part) for part in parts):  # a combination of tasks
            yield from _tasks(parts)
        elif all("choice" in fields(part) for part in parts):  # a survey
            yield task, tuple(part["choice"] for part in parts)
        elif all(fields(part).keys() & {"select_label", "option"} for part in parts):  # drop-down lists
            yield task, " / ".join(shown_text_of(part.get("label", part.get("value"))) for part in parts)
