"""What the exports of other tools have in common: facts about an item, and answers to named questions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from aggregation.answers import Kind
from aggregation.errors import InputError
from aggregation.reading.cells import BadCell, labels_of, shown_text_of, unsplit
from aggregation.reading.choices import Choices
from aggregation.reading.layout import Layout, ask, choose
from aggregation.reading.repeats import Clock
from aggregation.reading.report import Report
from aggregation.reading.tables import Table
from aggregation.reading.tables.base import Batch, Row, batched, check_width, header_key
from aggregation.text import quoted

# Once every choice has been found, a survey of this many entries is enough to list what is ignored.
SURVEYED = 1_000


class Entry(NamedTuple):
    """One worker's pass over one item."""

    worker: Any
    time: Any
    data: dict[str, Any]  # whatever could name the item
    answers: dict[str, Any]  # by question: a cell, or a tuple of labels; a list if it is known to be a set


@dataclass
class Survey:
    data: dict[str, None] = field(default_factory=dict)
    is_set: dict[str, bool] = field(default_factory=dict)  # by question


class Tool:
    name = ""
    headers: Sequence[str] = ()  # that tell its exports from other tables
    clock = Clock()
    own_item_id = ""  # the key in an entry's data of the tool's id for the item
    prefers_own_item_id = False
    absent_is_none_apply = True

    def __init__(self, table: Table, choices: Choices) -> None:
        self.table = table
        self.choices = choices

    @classmethod
    def recognises(cls, table: Table) -> bool:
        return table.has(*cls.headers)

    def unfold(self, row: Row) -> Iterable[Entry | str]:
        """A row's entries, or for each that is dropped the reason, such as "rejected"."""
        raise NotImplementedError

    def split(self, text: str) -> list[str]:
        """The labels in a cell of a label set."""
        return unsplit(text)

    def short_name(self, name: str) -> str:
        """A column's name without what the tool adds to it."""
        return name

    def likely_questions(self, survey: Survey) -> list[str]:
        return list(survey.is_set)

    def likely_items(self, survey: Survey) -> list[str]:
        return [name for name in survey.data if name != self.own_item_id]

    def cell(self, row: Row, *names: str) -> Any:
        if names not in self._found:
            self._found[names] = self.table.find(*names)
        at = self._found[names]
        return None if at is None else row[at]

    def word(self, row: Row, name: str) -> str:
        return shown_text_of(self.cell(row, name)).lower()

    def entries(self, report: Report) -> Iterator[tuple[int, Row, Entry]]:
        for line, row in self.table.rows(report):
            try:
                found = list(self.unfold(row))
            except BadCell as error:
                report.refuse(line, str(error))
                continue
            for entry in found:
                if isinstance(entry, str):
                    report.dropped[entry] += 1
                else:
                    yield line, row, entry

    def candidates(self) -> dict[str, list[str]]:
        survey = self._survey
        questions = list(survey.is_set)
        return {"item": list(survey.data), "label": questions, "labels": questions, "features": questions}

    def sample(self, count: int) -> tuple[list[str], list[list[str]]]:
        """A header and the first entries: their answers, then what could name the item."""
        questions = list(self._survey.is_set)
        data = [name for name in self._survey.data if name not in questions]
        rows = [
            [
                *(_shown(entry.answers.get(name)) for name in questions),
                *(_shown(entry.data.get(n)) for n in data),
            ]
            for _, _, entry in islice(self.entries(Report(keep_going=True)), count)
        ]
        return [*questions, *data], rows

    def layout(self) -> Layout:
        survey, choices = self._survey, self.choices
        if not survey.is_set:
            raise InputError(f"This is {self.name}, but it has no answers that are a choice of labels.")
        features = [self._named("features", name, survey.is_set) for name in dict.fromkeys(choices.features)]
        if chosen := choices.label or choices.labels:
            question = self._named("label", chosen, survey.is_set)
        else:
            likely = [name for name in self.likely_questions(survey) if name not in features]
            if len(likely) != 1:
                raise ask("label", list(survey.is_set), suggested=likely)
            question = likely[0]
        if question in features:
            raise InputError(f"The question {quoted(question)} is chosen for two things.")
        kind: Kind = choices.kind or ("labels" if survey.is_set[question] else "category")
        kind = "labels" if choices.labels else "category" if choices.label else kind
        resolved = replace(
            choices,
            item=self._item(survey, [question, *features]),
            label=question if kind == "category" else None,
            labels=question if kind == "labels" else None,
            features=tuple(features),
            kind=kind,
        )
        ignored = [name for name in survey.is_set if name not in (question, *features, resolved.item)]
        positions = {name: at for at, name in enumerate(features, 4)}
        table = _Unfolded(self, resolved)
        return Layout(table, resolved, kind, 0, 1, 3, positions, None, 2, self.clock, ignored)

    def _item(self, survey: Survey, questions: Sequence[str]) -> str:
        if self.choices.item:
            return self._named("item", self.choices.item, survey.data)
        likely = [name for name in self.likely_items(survey) if name not in questions]
        likely = [name for name in likely if header_key(self.short_name(name)) in ("ref", "item")] or likely
        if self.own_item_id in survey.data and (self.prefers_own_item_id or not likely):
            return self.own_item_id
        if len(likely) != 1:
            raise ask("item", [name for name in survey.data if name not in questions], suggested=likely)
        return likely[0]

    def _match(self, name: str, names: Iterable[str]) -> str | None:
        names = list(names)
        for spell in (str, header_key, lambda text: header_key(self.short_name(text))):
            if found := [known for known in names if spell(known) == spell(name)]:
                return found[0]
        return None

    def _named(self, choice: str, name: str, names: Iterable[str]) -> str:
        if (found := self._match(name, names)) is None:
            raise ask(choice, list(names), name)
        return found

    @cached_property
    def _found(self) -> dict[tuple[str, ...], int | None]:
        return {}

    @cached_property
    def _survey(self) -> Survey:
        survey, report = Survey(), Report(keep_going=True)
        chosen = self.choices.label or self.choices.labels
        for number, (_, _, entry) in enumerate(self.entries(report), 1):
            survey.data.update(dict.fromkeys(entry.data))
            for question, value in entry.answers.items():
                survey.is_set[question] = survey.is_set.get(question) or self._is_set(value)
            check_width(len(survey.data) + len(survey.is_set))
            wanted = (chosen, *self.choices.features) if chosen and number % SURVEYED == 0 else ()
            if wanted and all(self._match(name, survey.is_set) for name in wanted):
                break
        if not survey.data:
            raise report.no_answers()
        return survey

    def _is_set(self, value: Any) -> bool:
        try:
            return isinstance(value, list) or len(labels_of(value, self.split)) > 1
        except BadCell:
            return False


class _Unfolded(Table):
    """An export with one answer in each row."""

    def __init__(self, tool: Tool, choices: Choices) -> None:
        super().__init__(["item", "worker", "time", "answer", *choices.features])
        self.unit = tool.table.unit
        self._tool, self._choices = tool, choices
        self._worker = choose(tool.table, "worker", choices.worker) if choices.worker else None

    def _batches(self, report: Report) -> Iterator[Batch]:
        return batched(self._rows(report), len(self.columns))

    def _rows(self, report: Report) -> Iterator[tuple[int, Row]]:
        tool, choices = self._tool, self._choices
        split = tool.split if choices.labels else unsplit
        for line, row, entry in tool.entries(report):
            answer = entry.answers.get(choices.label or choices.labels or "")
            if answer is None and choices.labels and not tool.absent_is_none_apply:
                report.dropped["blank"] += 1
                continue
            try:
                features = (labels_of(entry.answers.get(name), unsplit) for name in choices.features)
                labels = [labels_of(answer, split), *features]
            except BadCell as error:
                report.refuse(line, str(error))
                continue
            worker = entry.worker if self._worker is None else row[self._worker]
            yield line, (entry.data.get(choices.item or ""), worker, entry.time, *labels)


def _shown(cell: Any) -> str:
    return ", ".join(map(shown_text_of, cell)) if isinstance(cell, list | tuple) else shown_text_of(cell)


def objects(value: Any, what: str) -> list[dict[str, Any]]:
    """A JSON list of objects, as an export should have it there."""
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(element, dict) for element in value):
        raise BadCell(f"{what} is not a list of objects")
    return value


def fields(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def is_true(cell: Any) -> bool:
    """Whether a box is ticked, as tools write it and as spreadsheets save it again."""
    word = shown_text_of(cell).lower()
    if word not in TRUE_WORDS and word not in FALSE_WORDS:
        raise BadCell(f"{quoted(word)} is neither true nor false")
    return word in TRUE_WORDS


TRUE_WORDS = {"true", "t", "1", "yes", "y", "wahr", "vrai", "verdadero", "vero", "waar", "verdadeiro"}
FALSE_WORDS = {"false", "f", "0", "no", "n", "", "falsch", "faux", "falso", "onwaar"}
