"""The one reader: files, frames and rows in; answers, right answers and items out."""

from typing import Any

from aggregation.answers import Answers
from aggregation.reading.choices import Ambiguous, Choices
from aggregation.reading.coding import code_answers
from aggregation.reading.items import ItemChoices, ItemFile, ItemRow
from aggregation.reading.report import BadRow, Report
from aggregation.reading.streaming import AnswerFile, AnswerRow, Contents
from aggregation.reading.tables import Table, open_table
from aggregation.reading.truth import TruthFile, TruthRow, load_truth

__all__ = [
    "Ambiguous",
    "AnswerFile",
    "AnswerRow",
    "BadRow",
    "Choices",
    "Contents",
    "ItemChoices",
    "ItemFile",
    "ItemRow",
    "Report",
    "Table",
    "TruthFile",
    "TruthRow",
    "load_answers",
    "load_truth",
    "open_table",
]


def load_answers(source: Any, choices: Choices | None = None, report: Report | None = None) -> Answers:
    """Read a path, a binary file, a data frame, or rows (dicts, or tuples of item, worker and label).

    Pass a `Report()` to learn from its `lines()` what was left out or merged.
    """
    with AnswerFile(source, choices, report or Report()) as file:
        return code_answers(file.layout, file.report)
