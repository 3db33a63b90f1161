"""One cell of any table, as text or as labels."""

import ast
import json
import re
import warnings
from collections.abc import Callable
from datetime import date, datetime, time
from typing import Any

import numpy as np

from aggregation.errors import InputError
from aggregation.reading import limits
from aggregation.text import PRINTED_LIST, clean, quoted, split_labels

COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)
Splitter = Callable[[str], list[str]]

_QUOTED = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\"""")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class BadCell(InputError):
    """The message is a cause, to follow a line number."""


def text_of(cell: Any) -> str:
    """The text that a CSV file would have for the cell, trimmed."""
    if isinstance(cell, str):
        if not cell.isprintable() and _UNSTORABLE.search(cell):
            raise BadCell(f"{quoted(cell)} holds a character that is not text")
        return clean(cell)
    if isinstance(cell, np.generic):
        cell = float(str(cell)) if isinstance(cell, np.floating) else cell.item()
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(cell, float):
        # A column of whole numbers turns into floats as soon as one cell is empty.
        return "" if cell != cell else str(int(cell)) if cell.is_integer() else repr(cell)
    if isinstance(cell, datetime) and cell.time() == time() and cell.tzinfo is None:
        return cell.date().isoformat()
    if isinstance(cell, date | time):
        return str(cell)
    if isinstance(cell, bytes):
        return text_of(cell.decode(errors="surrogateescape"))
    if isinstance(cell, (*COLLECTIONS, dict)):
        raise BadCell("a list or an object stands where one value belongs")
    return text_of(str(cell))


def shown_text_of(cell: Any) -> str:
    """Text for any cell, for a header, a preview or a column that is only kept."""
    try:
        return text_of(cell)
    except BadCell:
        text = cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False, default=str)
        return _UNSTORABLE.sub("\ufffd", text)


def labels_of(cell: Any, split: Splitter = split_labels) -> tuple[str, ...]:
    """The labels of a label set, whether it is a list, a printed list or joined text."""
    if isinstance(cell, dict):
        if all(isinstance(ticked, bool) for ticked in cell.values()):
            return labels_of([label for label, ticked in cell.items() if ticked])
        if len(cell) != 1 or not cell.keys() & {"choices", "labels"}:
            raise BadCell("an object stands where labels belong")
        return labels_of(cell.get("choices", cell.get("labels")), split)
    if isinstance(cell, COLLECTIONS):
        return tuple(sorted(set(map(text_of, cell)) - {""}))
    text = text_of(cell)
    printed = _printed_list(text) if PRINTED_LIST.fullmatch(text) else None
    return tuple(sorted(set(split(text)))) if printed is None else labels_of(printed, split)


def label_of(cell: Any) -> tuple[str, ...]:
    """A category or a feature's value, as no label or one."""
    labels = labels_of(cell) if isinstance(cell, (*COLLECTIONS, dict)) else unsplit(text_of(cell))
    if len(labels) > 1:
        raise BadCell(f"{quoted(', '.join(labels))} is several labels where one belongs")
    return tuple(labels)


def unsplit(text: str) -> list[str]:
    return [text] if text else []


def json_of(cell: Any) -> Any:
    """A cell that holds JSON, whether the table has parsed it or not."""
    if not isinstance(cell, str):
        return cell
    try:
        value = json.loads(cell)
        return shallow(value) if cell.count("[") + cell.count("{") > limits.NESTING else value
    except RecursionError:
        raise BadCell(TOO_DEEP) from None
    except ValueError as error:
        raise error if isinstance(error, BadCell) else BadCell(f"{quoted(cell)} is not JSON") from None


TOO_DEEP = f"JSON is nested more than {limits.NESTING} levels deep"


def shallow(value: Any) -> Any:
    level = [value] if isinstance(value, list | dict) else []
    for _ in range(limits.NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if type(child) in (list, dict)
        ]
        if not level:
            return value
    raise BadCell(TOO_DEEP)


def _printed_list(text: str) -> Any:
    try:
        return json_of(text)
    except BadCell:
        pass
    # pandas prints a list as ['a', 'b'], and an array as ['a' 'b'].
    if _QUOTED.sub("", text[1:-1]).strip(", \n"):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return [ast.literal_eval(label) for label in _QUOTED.findall(text)]
    except (SyntaxError, ValueError):
        return None
