"""Print another tool's answers in the plain format."""

import argparse
import sys

from aggregation.commands import _reading
from aggregation.writing import FORMATS, write_answers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _reading.add_arguments(parser)
    parser.add_argument("--format", choices=list(FORMATS), default="csv", help="what to print (default: csv)")


def run(arguments: argparse.Namespace) -> None:
    write_answers(sys.stdout.buffer, _reading.load(arguments), arguments.format)
