"""A table of items to label: texts or image addresses, with any other columns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

from aggregation.reading.cells import BadCell, shown_text_of, text_of
from aggregation.reading.choices import Ambiguous
from aggregation.reading.layout import ask
from aggregation.reading.opened import OpenedFile
from aggregation.reading.report import Report
from aggregation.reading.tables import Table, open_table
from aggregation.reading.tables.base import Row
from aggregation.reading.tables.nested import spread
from aggregation.text import quoted

REF_NAMES = ("ref", "item", "item_id", "id", "task_id")
TEXT_NAMES = ("text", "sentence", "content", "body")
IMAGE_NAMES = ("image_url", "image", "img_url", "image_address", "img", "photo", "picture")
# Beside a text, such a column is where the text came from.
ADDRESS_NAMES = ("url", "address", "link")

_ADDRESS = re.compile(r"https?://[^\s/?#]+[^\x00-\x1f]*", re.IGNORECASE)


@dataclass(frozen=True)
class ItemChoices:
    """Columns by name. Whatever is left out is worked out from the file."""

    ref: str | None = None
    text: str | None = None
    image_url: str | None = None
    sheet: str | None = None


class ItemRow(NamedTuple):
    line: int
    ref: str  # empty if the file gives none
    text: str
    image_url: str  # an http or https address, or empty; at least one of this and `text` is filled
    extra: dict[str, str]  # every other column, in the file's order


class ItemFile(OpenedFile):
    """Use in a `with` block. `resolve()` (or opening, about a sheet) may raise Ambiguous."""

    def __init__(self, source: Any, choices: ItemChoices | None = None, report: Report | None = None) -> None:
        self._choices = choices or ItemChoices()
        expected = (*REF_NAMES, *TEXT_NAMES, *IMAGE_NAMES, *ADDRESS_NAMES)
        super().__init__(open_table(source, self._choices.sheet, expected, ("ref", "text")), report)
        with self.closing_on_error():
            self.table = spread(self.table, "data")  # as Label Studio's tasks have their fields
            self.columns = self.table.columns

    def resolve(self) -> ItemChoices:
        ref, text, image = (None if at is None else self.columns[at] for at in self._positions())
        return replace(self._choices, ref=ref, text=text, image_url=image)

    def rows(self) -> Iterator[ItemRow]:
        """Every row, also one whose ref or content an earlier row has."""
        positions = self._positions()
        extras = _extra_columns(self.columns, positions)
        unnamed = [name for name, at in extras.items() if at in self.table.unnamed]
        first: list[tuple[int, Row]] = [(1, self.columns)] if _has_no_header(self.table) else []
        for line, row in chain(first, self.table.rows(self.report)):
            try:
                ref, text, image = ("" if at is None else text_of(row[at]) for at in positions)
                if image and not _ADDRESS.fullmatch(image):
                    raise BadCell(f"{quoted(image)} is not an address that starts with http:// or https://")
                if not text and not image:
                    raise BadCell("it has neither a text nor an image address")
            except BadCell as error:
                self.report.refuse(line, str(error))
                continue
            extra = {name: shown_text_of(row[at]) for name, at in extras.items()}
            for name in unnamed:
                if not extra[name]:
                    del extra[name]
            yield ItemRow(line, ref, text, image, extra)

    def _positions(self) -> tuple[int | None, int | None, int | None]:
        table, choices = self.table, self._choices
        ref, text, image = (
            _chosen(table, name, getattr(choices, name)) for name in ("ref", "text", "image_url")
        )
        if text is None and image is None:
            text, image = _content(table, ref)
        if ref is None:
            found = (table.find(name) for name in REF_NAMES)
            ref = next((at for at in found if at not in (None, text, image)), None)
        return ref, text, image


def _chosen(table: Table, choice: str, name: str | None) -> int | None:
    at = table.find(name) if name else None
    if name and at is None:
        raise ask(choice, table.columns, name)
    return at


def _content(table: Table, ref: int | None) -> tuple[int | None, int | None]:
    sample = table.first_rows(50)
    text, image = table.find(*TEXT_NAMES), table.find(*IMAGE_NAMES)
    if text is not None and image is not None and not table.has("image_url"):
        image = image if _has_addresses(sample, image) else None
    if text is not None or image is not None:
        return text, image
    ref = table.find(*REF_NAMES) if ref is None and len(table.columns) > 1 else ref
    others = [at for at in range(len(table.columns)) if at != ref and at not in table.unnamed]
    if len(others) != 1:
        addresses = [table.columns[at] for at in others if _has_addresses(sample, at)]
        if addresses:
            question = "Which column holds the images' addresses, or the text to label?"
            raise Ambiguous(question, "image_url", table.columns, suggested=addresses)
        raise Ambiguous("Which column holds the text to label?", "text", table.columns)
    return (None, others[0]) if _has_addresses(sample, others[0]) else (others[0], None)


def _has_no_header(table: Table) -> bool:
    """Whether the table is a bare list, whose first line is an address or a sentence like the others."""
    first = table.columns[0] if len(table.columns) == 1 and table.format in ("csv", "xlsx") else ""
    return bool(_ADDRESS.fullmatch(first)) or len(first.split()) > 3 or first.endswith((".", "!", "?", "。"))


def _has_addresses(sample: list[Row], at: int) -> bool:
    cells = [text for row in sample if (text := shown_text_of(row[at]))]
    return 2 * sum(bool(_ADDRESS.fullmatch(cell)) for cell in cells) >= max(len(cells), 1)


def _extra_columns(columns: list[str], used: tuple[int | None, ...]) -> dict[str, int]:
    """Positions by name. Two columns with one name are both kept."""
    extras: dict[str, int] = {}
    for at, name in enumerate(columns):
        if at not in used:
            extras[f"{name} (column {at + 1})" if name in extras else name] = at
    return extras
