"""Time stamps, which decide the earliest of a worker's answers to an item."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import Any

from aggregation.reading.cells import BadCell, text_of

# MTurk writes Pacific time by name.
_HOURS_FROM_UTC = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5, "EST": -5, "EDT": -4}
_ZONES = {name: hours * 3600 for name, hours in _HOURS_FROM_UTC.items()}
_NUMBER = re.compile(r"[0-9]{1,19}([.,][0-9]+)?")
_YEAR_LAST = re.compile(r"([0-9]{1,2})([-/.])([0-9]{1,2})\2[0-9]{2,4}\b")
# A number that gives another year is something else, such as the seconds that an answer took.
_PLAUSIBLE_YEARS = range(2000, 2060)
_SHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


def time_of(cell: Any, day_first: bool) -> datetime | None:
    """None if the cell is no time. `day_first` says how to read 3/4/2024. The default zone is UTC."""
    try:
        moment = cell if type(cell) is datetime else _parse(text_of(cell), day_first)
        return moment and (moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (BadCell, ValueError, ArithmeticError, OSError):
        return None


def sure_time_of(cell: Any, month_first: bool) -> datetime | None:
    """As `time_of`, and None also if day and month cannot be told apart."""
    moment = time_of(cell, day_first=False)
    if isinstance(cell, str) and _YEAR_LAST.match(cell.lstrip()):
        other = time_of(cell, day_first=True)
        if moment and other and moment != other and not month_first:
            return None
        return moment or other
    return moment


def _parse(text: str, day_first: bool) -> datetime | None:
    if not text or len(text) > 60:
        return None
    if _NUMBER.fullmatch(text):
        number = float(text.replace(",", "."))
        while number > 1e11:
            number /= 1000
        is_day = number < 100_000
        moment = _SHEET_EPOCH + timedelta(days=number) if is_day else datetime.fromtimestamp(number, UTC)
        return moment if moment.year in _PLAUSIBLE_YEARS else None
    try:
        return datetime.fromisoformat(text.removesuffix(" UTC"))
    except ValueError:
        pass

    from dateutil import parser

    if numeric := _YEAR_LAST.match(text):
        day_first = day_first or numeric[2] == "."
        if int(numeric[3 if day_first else 1]) > 12:
            return None
    return parser.parse(
        text,
        default=datetime.combine(date(2000, 1, 1), datetime.min.time()),
        dayfirst=bool(numeric) and day_first,
        tzinfos=lambda name, offset: _ZONES.get(name, offset),
    )
