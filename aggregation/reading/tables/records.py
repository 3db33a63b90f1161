"""JSON and JSON Lines: one object per row."""

import json
import re
from collections.abc import Iterator
from itertools import count
from typing import IO, Any

from aggregation.errors import InputError
from aggregation.reading import limits
from aggregation.reading.cells import TOO_DEEP, BadCell, json_of, shallow
from aggregation.reading.report import Report
from aggregation.reading.tables.base import Batch, Row, Table, batched, check_length, check_width
from aggregation.reading.tables.source import Source
from aggregation.text import fold

Numbered = Iterator[tuple[int, Any]]

_SPACE = re.compile(r"\s*")
_READ_AHEAD = 1 << 16


class RecordsTable(Table):
    def __init__(self, source: Source) -> None:
        self._source = source
        self._whole: list[Any] | None = None
        self.format, self.unit = "json", "record"
        if not source.start(4096).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"["):
            if _has_a_record_per_line(source):
                self.format, self.unit = "jsonl", "line"
            else:
                self._whole = _unwrapped(source)
        # A record may leave out a key, so the columns are known only after the last one.
        self._position: dict[str, int] = {}
        names: list[str] = []
        for number, record in self._records(Report(keep_going=True, unit=self.unit)):
            check_length(number)
            if not record.keys() <= self._position.keys():
                self._add_columns(record, names)
        if not names:
            next(self._records(Report(unit=self.unit)), None)  # says what is wrong, if anything is
            raise InputError("The file has no records.")
        super().__init__(names)

    def _add_columns(self, record: dict[str, Any], names: list[str]) -> None:
        check_width(len(record))
        by_spelling = {fold(name): at for at, name in enumerate(names)}
        taken = {self._position.get(key) for key in record}
        for key in (key for key in record if key not in self._position):
            at = by_spelling.get(fold(key))
            if at is None or at in taken:
                at = len(names)
                names.append(key)
            self._position[key] = at
            taken.add(at)
        check_width(len(self._position))

    def _batches(self, report: Report) -> Iterator[Batch]:
        rows = ((number, self._row(record)) for number, record in self._records(report) if record)
        # Records can be large, so few are held at once.
        for batch in batched(rows, 10 * len(self.columns)):
            self.progress = self._source.share_read()
            yield batch

    def _row(self, record: dict[str, Any]) -> Row:
        row = [None] * len(self.columns)
        for key, value in record.items():
            row[self._position[key]] = value
        return row

    def _records(self, report: Report) -> Numbered:
        with self._source.text() as text:
            if self._whole is not None:
                values: Numbered = enumerate(self._whole, 1)
            else:
                values = _lines(text, report) if self.format == "jsonl" else _elements(text)
            for number, value in values:
                if isinstance(value, dict):
                    yield number, value
                elif isinstance(value, str):
                    yield number, {"text": value}
                elif value is not None:
                    report.refuse(number, "it is not a JSON object")


def _has_a_record_per_line(source: Source) -> bool:
    with source.text() as text:
        lines = (line for line in iter(lambda: text.readline(limits.ROW_CHARACTERS), "") if line.strip())
        first, second = next(lines, ""), next(lines, "")
    if not second or len(first) >= limits.ROW_CHARACTERS:
        return False
    return first.rstrip().endswith(("}", "},")) or (second.startswith("{") and first.rstrip()[-1] not in "[:")


def _lines(text: IO[str], report: Report) -> Numbered:
    for number, line in enumerate(iter(lambda: text.readline(limits.ROW_CHARACTERS), ""), 1):
        if len(line) >= limits.ROW_CHARACTERS:
            raise InputError(f"Line {number} is longer than {limits.ROW_CHARACTERS:,} characters.")
        check_length(number)
        if line := line.strip().removeprefix("\ufeff").removesuffix(","):
            try:
                yield number, json_of(line)
            except BadCell as error:
                report.refuse(number, str(error))


def _elements(text: IO[str]) -> Numbered:
    """The values of one long array, of which only a window is in memory."""
    decode = json.JSONDecoder().raw_decode
    window, at, more = text.read(_READ_AHEAD).lstrip(), 1, True
    for number in count(1):
        while True:
            try:
                start = _skip_space(window, at)
                if window[start] == "]":
                    return _expect_end(window[start + 1 :] + text.read(_READ_AHEAD))
                value, end = decode(window, start)
                after = _skip_space(window, end)
                if window[after] not in ",]":
                    raise ValueError("a comma is missing after it")
                if end - start > 2 * limits.NESTING:
                    shallow(value)
                break
            except (RecursionError, BadCell):
                raise InputError(f"Record {number}: {TOO_DEEP}.") from None
            except (ValueError, IndexError) as error:
                if isinstance(error, UnicodeError | InputError):
                    raise
                if not more or len(window) - at >= limits.ROW_CHARACTERS:
                    cause = "the file ends early" if isinstance(error, IndexError) else _cause(error)
                    too_long = f", or is longer than {limits.ROW_CHARACTERS:,} characters" if more else ""
                    raise InputError(f"Record {number} is not valid JSON ({cause}){too_long}.") from None
                fresh = text.read(max(_READ_AHEAD, len(window) - at))
                window, at, more = window[at:] + fresh, 0, bool(fresh)
        yield number, value
        at = after + (window[after] == ",")


def _skip_space(text: str, at: int) -> int:
    return match.end() if (match := _SPACE.match(text, at)) else at


def _expect_end(rest: str) -> None:
    if rest.strip():
        raise InputError(
            "There is more after the end of the JSON array. Keep one array of objects in a file."
        )


def _cause(error: Exception) -> str:
    return str(getattr(error, "msg", error)).removesuffix(" at").removesuffix(" starting")


def _unwrapped(source: Source) -> list[Any]:
    """The records of a file that is one object: a wrapper such as {"rows": [...]}, columns, or one record."""
    if source.size > limits.WHOLE_BYTES // 4:
        raise InputError(
            f"A JSON file that is one object may have {limits.WHOLE_BYTES // 4 >> 20} MB. "
            "Save it as an array of objects or as JSON Lines."
        )
    with source.text() as text:
        content = text.read()
    try:
        whole = shallow(json.loads(content))
    except (RecursionError, BadCell):
        raise InputError(f"{TOO_DEEP}.") from None
    except ValueError as error:
        raise InputError(f"The file is not valid JSON: {error}.") from None
    values = list(whole.values())
    lists = [v for v in values if isinstance(v, list) and v and all(isinstance(x, dict) for x in v)]
    if len(lists) == 1 and not isinstance(whole.get("data"), dict):  # a Label Studio task is no wrapper
        return lists[0]
    if values and all(isinstance(v, dict) and v.keys() == values[0].keys() for v in values):
        values = [[column[key] for key in values[0]] for column in values]  # as pandas writes by default
    if values and all(isinstance(v, list) and len(v) == len(values[0]) for v in values):
        return [dict(zip(whole, row, strict=True)) for row in zip(*values, strict=True)]
    return [whole]
