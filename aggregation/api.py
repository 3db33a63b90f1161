"""The one call that most users need."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from aggregation.answers import Answers
from aggregation.errors import InputError
from aggregation.fitting import fit
from aggregation.reading import Choices, Report, load_answers
from aggregation.reading.truth import TruthFile
from aggregation.result import Consensus
from aggregation.text import fold


def aggregate(
    source: Any,
    method: str = "auto",
    gold: Any = None,
    seed: int = 0,
    max_iter: int | None = None,
    tol: float | None = None,
    **options: Any,
) -> Consensus:
    """The consensus of the answers in a file, a data frame or rows.

    `gold` is a file, frame, series or dict of right answers. `options` are those of `fit`, and those of
    `reading.Choices` to name columns, such as `features=["hair", "size"]`.
    """
    columns = {field.name: options.pop(field.name) for field in fields(Choices) if field.name in options}
    answers = load(source, **columns)
    truths = load_gold(gold, answers)
    if truths and truths.keys().isdisjoint(answers.items):
        raise InputError(f"No gold item has any answers: the first is {next(iter(truths))!r}.")
    return fit(answers, method, gold=truths, seed=seed, max_iter=max_iter, tol=tol, **options)


def load(source: Any, **columns: Any) -> Answers:
    return source if isinstance(source, Answers) else load_answers(source, Choices(**columns))


def load_gold(source: Any, answers: Answers, report: Report | None = None) -> dict[str, Any]:
    """Right answers to the questions of `answers`, in the form that `fit` takes."""
    if source is None or (isinstance(source, Mapping) and not source):
        return {}
    choices = Choices(kind=answers.kind)
    if isinstance(source, Mapping):
        if any(isinstance(truth, Mapping) for truth in source.values()):
            return {str(item): truth for item, truth in source.items()}
        column = "labels" if answers.kind == "labels" else "label"
        source = [{"item": item, column: truth} for item, truth in source.items()]
    asked = {fold(feature.name) for feature in answers.features}
    with TruthFile(source, choices, report) as file:
        return {
            row.item: {name: value for name, value in row.features.items() if fold(name) in asked}
            | ({"label": row.labels} if row.labels or answers.kind == "labels" else {})
            for row in file.rows()
        }
