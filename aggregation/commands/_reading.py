"""The arguments that name a file of answers and its columns, for every command that reads one."""

import argparse
import sys

from aggregation.answers import Answers
from aggregation.reading import Choices, Report, load_answers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="answers as CSV, TSV, xlsx, JSON, JSON Lines or Parquet; - reads a pipe"
    )
    group = parser.add_argument_group("columns", "Needed only where the file does not make them plain.")
    group.add_argument("--item", metavar="COL", help="the column that names the item")
    group.add_argument("--worker", metavar="COL", help="the column that names the worker")
    answer = group.add_mutually_exclusive_group()
    answer.add_argument("--label", metavar="COL", help="the column or question with one category")
    answer.add_argument("--labels", metavar="COL", help="the column or question with a label set")
    group.add_argument(
        "--feature", metavar="COL", action="append", default=[], help="a feature question; may be repeated"
    )
    group.add_argument("--workflow", metavar="ID", help="the Zooniverse workflow, by id or name")
    group.add_argument(
        "--worker-columns",
        metavar="COL",
        nargs="+",
        default=[],
        help="the columns that are one annotator each",
    )
    group.add_argument(
        "--kind", choices=["category", "labels"], help="whether annotators' columns hold label sets"
    )
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")


def load(arguments: argparse.Namespace) -> Answers:
    """The answers that the arguments name. What was left out or merged goes to standard error."""
    choices = Choices(
        item=arguments.item,
        worker=arguments.worker,
        label=arguments.label,
        labels=arguments.labels,
        features=tuple(arguments.feature),
        workflow=arguments.workflow,
        worker_columns=tuple(arguments.worker_columns),
        sheet=arguments.sheet,
        kind=arguments.kind,
    )
    report = Report()
    answers = load_answers(sys.stdin.buffer if arguments.file == "-" else arguments.file, choices, report)
    for line in report.lines():
        print(line, file=sys.stderr)
    return answers
