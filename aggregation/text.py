"""How ids, headers and labels compare, and how they are spelled in a cell."""

import re
import unicodedata
from collections.abc import Iterable

_LABEL = re.compile(r"(?:\\.|[^|])+", re.DOTALL)
_ESCAPED = re.compile(r"\\([\\|\[{(])")
# What Python, NumPy and JSON print for a list of labels, and what Label Studio prints for several choices.
PRINTED_LIST = re.compile(r"""\[\s*(?:["'].*|[-\d][-\d.,\s]*)?\]|\{\s*".*\}|\(\s*(?:["'].*)?\)""", re.DOTALL)
# A signed number is no formula. Leading apostrophes are matched so that guarding can be undone.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*(?![-+][0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?\Z)[-=+@＝＋－＠])")


def clean(text: str) -> str:
    """The form in which all text is stored and ids compare."""
    return unicodedata.normalize("NFC", text).strip()


def fold(text: str) -> str:
    """The form in which headers and labels compare."""
    return clean(clean(text).casefold()).replace("\N{NO-BREAK SPACE}", " ")


def join_labels(labels: Iterable[str]) -> str:
    """A label set as one cell. `split_labels` gives it back."""
    cell = "|".join(label.replace("\\", "\\\\").replace("|", "\\|") for label in labels)
    return "\\" + cell if PRINTED_LIST.fullmatch(cell) else cell


def split_labels(cell: str) -> list[str]:
    parts = (_ESCAPED.sub(r"\1", part) for part in _LABEL.findall(cell)) if "\\" in cell else cell.split("|")
    return [label for label in map(clean, parts) if label]


def guard_formula(cell: str) -> str:
    """A CSV cell that a spreadsheet shows as text. `unguard_formula` gives it back."""
    return "'" + cell if _FORMULA.match(cell) else cell


def unguard_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def quoted(text: str) -> str:
    """Users' text for a one-line message: short, and with no control characters."""
    return repr(text if len(text) <= 60 else text[:59] + "…")


def listed(texts: Iterable[str], most: int = 12) -> str:
    texts = list(texts)
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quoted, texts[:most])) + rest
