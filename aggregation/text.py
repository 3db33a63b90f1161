"""How ids, headers and labels compare."""

import unicodedata


def clean(text: str) -> str:
    """The form in which all text is stored and ids compare."""
    return unicodedata.normalize("NFC", text).strip()


def fold(text: str) -> str:
    """The form in which headers and labels compare."""
    return clean(text.casefold())
