"""Gold and truth files: an item and its right answer in each row."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from aggregation.errors import InputError
from aggregation.reading.cells import BadCell, label_of, labels_of, shown_text_of, text_of
from aggregation.reading.choices import Choices
from aggregation.reading.layout import ITEM_NAMES, choose, feature_columns
from aggregation.reading.opened import OpenedFile
from aggregation.reading.report import Report
from aggregation.reading.tables import open_table
from aggregation.reading.tools.plain import answer_column
from aggregation.text import fold, listed, quoted

# What such files call the answer when it is not `label` or `labels`.
OTHER_ANSWER_NAMES = ("truth", "gold", "true_label", "gold_label", "ground_truth", "answer")


class TruthRow(NamedTuple):
    line: int
    item: str
    labels: tuple[str, ...]  # empty is "none apply" in a label set; in a category only features are known
    features: dict[str, str]  # those that are filled in
    explanation: str
    use: str  # folded; a site's own download says "gold" or "training"


class TruthFile(OpenedFile):
    """Use in a `with` block. `kind` in the choices says how a column such as `truth` is read."""

    def __init__(self, source: Any, choices: Choices | None = None, report: Report | None = None) -> None:
        choices = choices or Choices()
        if isinstance(source, Mapping):
            source = [{"item": item, "label": answer} for item, answer in source.items()]
        elif hasattr(source, "iloc") and not hasattr(source, "columns"):
            source = source.rename_axis("item")
        expected = (*ITEM_NAMES, "label", "labels", "explanation", *OTHER_ANSWER_NAMES)
        super().__init__(open_table(source, choices.sheet, expected, ("item", "label")), report)
        with self.closing_on_error():
            self._find_columns(choices)

    def _find_columns(self, choices: Choices) -> None:
        table = self.table
        self._item = table.find(choices.item) if choices.item else table.find(*ITEM_NAMES, "id")
        named = choices.label or choices.labels or table.find("label", "labels") is not None
        other = None if named else table.find(*OTHER_ANSWER_NAMES)
        if not (choices.item or choices.label or choices.labels) and (
            self._item is None or (not named and other is None)
        ):
            raise InputError(
                "A file of right answers needs the columns item, and label or labels. "
                f"This one has {listed(table.columns)}."
            )
        self._item = choose(table, "item", choices.item, (*ITEM_NAMES, "id"))
        if other is None:
            self._answer, self.kind = answer_column(table, choices)
        else:
            self._answer, self.kind = other, choices.kind or "category"
        self._features = feature_columns(table, choices.features)
        self.features = list(self._features)
        self._explanation, self._use = table.find("explanation"), table.find("use")
        used = {self._item, self._answer, self._explanation, *self._features.values()}
        if self._use in used:
            self._use = None
        self.report.ignored_columns = [name for at, name in enumerate(table.columns) if at not in used]

    def rows(self) -> Iterator[TruthRow]:
        """Each item once. A second row that gives it another answer is a bad row."""
        read: Callable[[Any], tuple[str, ...]] = labels_of if self.kind == "labels" else label_of
        if self.kind == "category" and self._answer == self.table.find("labels"):
            read = _only_label
        seen: dict[str, int] = {}
        for line, row in self.table.rows(self.report):
            try:
                item, labels = text_of(row[self._item or 0]), read(row[self._answer])
                features = {name: value for name, at in self._features.items() for value in label_of(row[at])}
            except BadCell as error:
                self.report.refuse(line, str(error))
                continue
            if not labels and not features and (self.kind == "category" or not item):
                self.report.dropped["blank"] += 1
                continue
            answer = hash((frozenset(map(fold, labels)), *((k, fold(v)) for k, v in features.items())))
            if not item:
                self.report.refuse(line, "the item is missing")
            elif item not in seen:
                seen[item] = answer
                explanation = "" if self._explanation is None else shown_text_of(row[self._explanation])
                use = None if self._use is None else row[self._use]
                yield TruthRow(
                    line, item, labels, features, explanation, fold(use) if isinstance(use, str) else ""
                )
            elif seen[item] != answer:
                self.report.refuse(line, f"the item {quoted(item)} already has another right answer")


def _only_label(cell: Any) -> tuple[str, ...]:
    return label_of(labels_of(cell))


def load_truth(
    source: Any, choices: Choices | None = None, report: Report | None = None
) -> dict[str, tuple[str, ...]]:
    """Each item's right labels, as the file spells them: compare them with `text.fold`.

    The source is what `load_answers` takes, or a dict or series from item to label or labels.
    """
    with TruthFile(source, choices, report or Report()) as file:
        return {row.item: row.labels for row in file.rows() if row.labels or file.kind == "labels"}
