"""Tells which tool wrote a table, and where its answers are."""

from contextlib import suppress

from aggregation.errors import InputError
from aggregation.reading.choices import Choices
from aggregation.reading.layout import Layout
from aggregation.reading.tables import Table
from aggregation.reading.tools import plain, wide
from aggregation.reading.tools.appen import Appen
from aggregation.reading.tools.base import Tool
from aggregation.reading.tools.label_studio import FlatLabelStudio, LabelStudio
from aggregation.reading.tools.mturk import MTurk
from aggregation.reading.tools.toloka import Toloka
from aggregation.reading.tools.zooniverse import Zooniverse

TOOLS: list[type[Tool]] = [MTurk, Toloka, Zooniverse, Appen, LabelStudio, FlatLabelStudio]
HEADERS = (*plain.HEADERS, *(header for tool in TOOLS for header in tool.headers))


def tool_name(table: Table, choices: Choices) -> str:
    if tool := _recognise(table, choices):
        return tool.name
    return wide.NAME if wide.recognises(table, choices) else plain.NAME


def candidates(table: Table, choices: Choices) -> dict[str, list[str]]:
    if tool := _recognise(table, choices):
        return tool(table, choices).candidates()
    return dict.fromkeys(["item", "worker", "label", "labels", "features", "worker_columns"], table.columns)


def sample(table: Table, choices: Choices, count: int) -> tuple[list[str], list[list[str]]]:
    if tool := _recognise(table, choices):
        with suppress(InputError):  # as when a workflow is still to be chosen
            return tool(table, choices).sample(count)
    return table.columns, table.preview(count)


def lay_out(table: Table, choices: Choices) -> Layout:
    if choices.label and choices.labels:
        raise InputError("Choose a column of categories or one of label sets, not both.")
    tool = _recognise(table, choices)
    if choices.workflow and tool is not Zooniverse:
        raise InputError("Only a Zooniverse export has workflows, and this is not one.")
    if tool:
        return tool(table, choices).layout()
    return (wide if wide.recognises(table, choices) else plain).layout(table, choices)


def _recognise(table: Table, choices: Choices) -> type[Tool] | None:
    # A table that someone has put into the plain format may still carry a tool's columns.
    is_plain = table.has("item", "worker") and (table.has("label") or table.has("labels"))
    if choices.worker_columns or is_plain:
        return None
    return next((tool for tool in TOOLS if tool.recognises(table)), None)
