"""Which column of a table holds what."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from aggregation.answers import Kind
from aggregation.reading.choices import Ambiguous, Choices
from aggregation.reading.repeats import Clock
from aggregation.reading.tables import Table
from aggregation.text import quoted

ITEM_NAMES = ("item", "task", "item_id", "task_id", "ref")
FEATURE_PREFIX = "feature:"


@dataclass(frozen=True)
class Layout:
    """A table with one answer per row. Another tool's export is first unfolded into such a table."""

    table: Table
    choices: Choices  # with nothing left to work out
    kind: Kind
    item: int
    worker: int
    answer: int
    features: dict[str, int] = field(default_factory=dict)
    offered: int | None = None
    time: int | None = None
    clock: Clock = field(default_factory=Clock)
    ignored: Sequence[str] = ()

    @property
    def positions(self) -> list[int]:
        offered = [] if self.offered is None else [self.offered]
        return [self.item, self.worker, self.answer, *self.features.values(), *offered]


QUESTIONS = {
    "item": "Which column names the item?",
    "worker": "Which column names the worker?",
    "label": "Which column holds the answer?",
}
ANSWER_FLAGS = "--label (one category) or --labels (a label set)"


def ask(
    choice: str, candidates: Sequence[str], missing: str | None = None, suggested: Sequence[str] = ()
) -> Ambiguous:
    """The question for a choice that was left open, or that names a column which is `missing`."""
    question = QUESTIONS.get(choice, "") if missing is None else f"There is no column {quoted(missing)}."
    flags = {"label": ANSWER_FLAGS, "features": "--feature"}.get(choice, "")
    return Ambiguous(question, choice, candidates, flags, suggested)


def choose(table: Table, choice: str, chosen: str | None, usual: Sequence[str] = ()) -> int:
    at = table.find(chosen) if chosen else table.find(*usual)
    if at is None:
        raise ask(choice, table.columns, chosen or None)
    return at


def feature_columns(table: Table, chosen: Sequence[str] = ()) -> dict[str, int]:
    """The columns headed `feature:NAME` and the chosen ones, by the features' names."""
    positions = {choose(table, "features", name) for name in table.columns if _is_feature(name)}
    for name in chosen:
        at = table.find(FEATURE_PREFIX + name, name)
        if at is None:
            raise ask("features", table.columns, name)
        positions.add(at)
    names = {at: table.columns[at] for at in sorted(positions)}
    return {name.partition(":")[2].strip() if _is_feature(name) else name: at for at, name in names.items()}


def _is_feature(header: str) -> bool:
    prefix, _, name = header.partition(":")
    return prefix.strip().lower() + ":" == FEATURE_PREFIX and bool(name.strip())
