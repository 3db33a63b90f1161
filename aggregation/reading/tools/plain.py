"""The plain format: one answer per row."""

from dataclasses import replace

from aggregation.answers import Kind
from aggregation.errors import InputError
from aggregation.reading.cells import COLLECTIONS
from aggregation.reading.choices import Choices
from aggregation.reading.layout import ITEM_NAMES, Layout, ask, choose, feature_columns
from aggregation.reading.tables import Table
from aggregation.text import quoted

NAME = "the plain format"
WORKER_NAMES = ("worker", "worker_id", "annotator", "annotator_id", "performer", "rater")
TIME_NAMES = ("time", "timestamp", "answered_at", "submitted_at", "created_at", "created")
HEADERS = (*ITEM_NAMES, *WORKER_NAMES, "label", "labels", "offered")


def layout(table: Table, choices: Choices) -> Layout:
    item = choose(table, "item", choices.item, ITEM_NAMES)
    worker = choose(table, "worker", choices.worker, WORKER_NAMES)
    answer, kind = answer_column(table, choices)
    features = feature_columns(table, choices.features)
    offered, time = table.find("offered"), table.find(*TIME_NAMES)
    used = [item, worker, answer, *features.values()]
    for at in used:
        if used.count(at) > 1:
            raise InputError(f"The column {quoted(table.columns[at])} is chosen for two things.")
    resolved = replace(
        choices,
        item=table.columns[item],
        worker=table.columns[worker],
        label=table.columns[answer] if kind == "category" else None,
        labels=table.columns[answer] if kind == "labels" else None,
        features=tuple(features),
        kind=kind,
    )
    ignored = [name for at, name in enumerate(table.columns) if at not in (*used, offered, time)]
    return Layout(table, resolved, kind, item, worker, answer, features, offered, time, ignored=ignored)


def answer_column(table: Table, choices: Choices) -> tuple[int, Kind]:
    if chosen := choices.label or choices.labels:
        return choose(table, "label", chosen), "labels" if choices.labels else "category"
    if table.has("label", "labels"):
        raise ask("label", ["label", "labels"])
    at = choose(table, "label", None, ("label", "labels"))
    is_set = table.has("labels") or any(isinstance(row[at], COLLECTIONS) for row in table.first_rows(100))
    return at, choices.kind or ("labels" if is_set else "category")
