"""Tells which tool wrote a table, and where its answers are."""

from aggregation.reading.choices import Choices
from aggregation.reading.layout import Layout
from aggregation.reading.tables import Table
from aggregation.reading.tools import plain

HEADERS = plain.HEADERS


def lay_out(table: Table, choices: Choices, report: object) -> Layout:
    return plain.layout(table, choices)
