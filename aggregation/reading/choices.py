"""What the user says about a file, and what the reader asks when the file does not say."""

from collections.abc import Sequence
from dataclasses import dataclass

from aggregation.answers import Kind
from aggregation.errors import InputError
from aggregation.text import listed


@dataclass(frozen=True)
class Choices:
    """Columns, or a tool's questions, by name. Whatever is left out is worked out from the file."""

    item: str | None = None
    worker: str | None = None
    label: str | None = None  # the answer, if it is one category
    labels: str | None = None  # the answer, if it is a label set
    features: Sequence[str] = ()
    workflow: str | None = None  # Zooniverse
    worker_columns: Sequence[str] = ()  # one column per annotator
    sheet: str | None = None
    kind: Kind | None = None  # needed only where neither `label` nor `labels` says it


class Ambiguous(InputError):
    """The file reads in several ways. Set the field `choice` of Choices from `candidates`, and try again."""

    def __init__(
        self,
        question: str,
        choice: str,
        candidates: Sequence[str],
        flags: str = "",
        suggested: Sequence[str] = (),
    ) -> None:
        super().__init__(question, choice, candidates, flags, suggested)
        self.suggested = list(suggested)  # the likely ones, for a page to tick beforehand
        self.question = question  # for a page, so it names no flag
        self.choice = choice
        self.candidates = list(candidates)
        self.flags = flags or f"--{choice.replace('_', '-')}"

    def __str__(self) -> str:
        return f"{self.question} Add {self.flags}, choosing from {listed(self.candidates, 30)}."
