"""The choices that say which column holds what, and the question put when a file leaves them open."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from typing import Any

from aggregation.reading import Ambiguous, AnswerFile, Choices, ItemChoices, Table
from aggregation.text import fold
from crowdsite.common.errors import Refused
from crowdsite.projects.schema import schema_of
from crowdsite.transfer.models import Import, Upload

CHOICES: dict[str, tuple[str, ...]] = {
    Import.Kind.ITEMS: ("sheet", "text", "image_url", "ref"),
    Import.Kind.ANSWERS: (
        *("sheet", "workflow", "item", "worker", "worker_columns"),
        *("label", "labels", "kind", "features"),
    ),
    Import.Kind.GOLD: ("sheet", "item", "label", "labels", "features"),
}
LISTS = ("features", "worker_columns")
KINDS = ("category", "labels")
PREVIEW_ROWS, PREVIEW_COLUMNS, PREVIEW_CHARACTERS = 6, 60, 120


class Asking(Exception):
    """The import waits until someone answers."""

    def __init__(self, question: dict[str, Any]) -> None:
        super().__init__(question["message"])
        self.question = question


def checked_choices(job: Import, given: Mapping[str, Any]) -> dict[str, Any]:
    for name, value in given.items():
        if name not in CHOICES[job.kind]:
            raise Refused(f"The choices are: {', '.join(CHOICES[job.kind])}.", field="choices")
        names = value if name in LISTS else [value or ""]
        if not isinstance(names, list) or not all(
            isinstance(text, str) and "\0" not in text for text in names
        ):
            raise Refused(f"This needs to be {'a list of names' if name in LISTS else 'a name'}.", field=name)
    if given.get("kind") and given["kind"] not in KINDS:
        raise Refused("The kind is category or labels.", field="kind")
    return {name: value for name, value in given.items() if value or name == "features"}


def answer_choices(job: Import) -> Choices:
    """In an existing project, its kind says how the answer's column is read."""
    given = dict(job.choices)
    kind = job.project.kind if job.project and not job.makes_project else given.get("kind")
    if kind and (given.get("label") or given.get("labels")):
        column = given.pop("labels", None) or given["label"]
        given |= {"label": None, "labels" if kind == "labels" else "label": column}
    given["kind"] = kind
    return Choices(**given)


def with_features(job: Import, choices: Choices, unused: Iterable[str]) -> Choices:
    """Unless features were chosen, columns that bear the name of one of the project's features are read."""
    if job.project is None or job.makes_project or choices.features or "features" in job.choices:
        return choices
    features = {fold(question.name) for question in schema_of(job.project).features}
    return replace(choices, features=tuple(name for name in unused if fold(name) in features))


def ask(
    job: Import,
    upload: Upload,
    error: Ambiguous | None,
    file: AnswerFile | Table | None,
    known: Choices | ItemChoices | None = None,
) -> Asking:
    """With no error, the columns in `known` are only shown to be confirmed."""
    if isinstance(file, AnswerFile):
        candidates = _candidates(file)
        columns, rows = file.sample(PREVIEW_ROWS)
    else:
        columns, rows = (file.columns, file.preview(PREVIEW_ROWS)) if file else ([], [])
        candidates = dict.fromkeys(CHOICES[job.kind][1:], file.columns) if file else {}
    if isinstance(known, Choices):
        known = with_features(job, known, candidates.get("features", ()))
    chosen = asdict(known) if known else {}
    chosen = job.choices | {name: value for name, value in chosen.items() if value}
    if error:
        candidates[error.choice] = error.candidates
        if error.choice in LISTS:
            chosen[error.choice] = error.suggested
        else:
            chosen[error.choice] = error.suggested[0] if len(error.suggested) == 1 else None
    return Asking(
        {
            "message": error.question if error else "Are these the right columns?",
            "choice": error.choice if error else None,
            "upload": upload.pk,
            "file": upload.name,
            "tool": file.tool if isinstance(file, AnswerFile) else "",
            "candidates": candidates,
            "suggested": {name: value for name, value in chosen.items() if value},
            "columns": columns[:PREVIEW_COLUMNS],
            "preview": [[cell[:PREVIEW_CHARACTERS] for cell in row[:PREVIEW_COLUMNS]] for row in rows],
        }
    )


def _candidates(file: AnswerFile) -> dict[str, list[str]]:
    try:
        return file.candidates()
    except Ambiguous:  # the rest depends on the answer, as a workflow's tasks do
        return {}
