"""A binary file that tables read from the start, again and again."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from aggregation.errors import InputError
from aggregation.reading import limits


class Source:
    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.size = file.seek(0, io.SEEK_END)
        check_size(self.size)

    def start(self, size: int) -> bytes:
        self.file.seek(0)
        return self.file.read(size)

    def share_read(self) -> float:
        return min(self.file.tell() / max(self.size, 1), 1.0)

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        self.file.seek(0)
        try:
            yield io.TextIOWrapper(_Borrowed(self.file), encoding="utf-8-sig", newline="")
        except UnicodeDecodeError:
            raise InputError('The file is not UTF-8 text. Save it as "CSV UTF-8" or as xlsx.') from None


class _Borrowed(io.BytesIO):
    """Lets a text wrapper read a file without closing it."""

    def __init__(self, file: IO[bytes]) -> None:
        self.read = self.read1 = file.read  # type: ignore[method-assign, assignment]


def check_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise InputError(f"The file is larger than {limits.FILE_BYTES >> 30} GB. Split it.")


def read_lines(text: IO[str], characters: int) -> str:
    """About that many characters, up to the end of a line."""
    start, rest = text.read(characters), text.readline(limits.ROW_CHARACTERS)
    if len(rest) >= limits.ROW_CHARACTERS:
        raise InputError(f"A line is longer than {limits.ROW_CHARACTERS:,} characters.")
    return start + rest


def check_unpacked(size: int, packed: int | None = None) -> None:
    if size > limits.UNPACKED_BYTES:
        raise InputError(f"The file unpacks to more than {limits.UNPACKED_BYTES >> 30} GB. Split it.")
    if packed is not None and size > max(limits.EXPANSION * packed, limits.ROW_CHARACTERS):
        raise InputError(f"The file unpacks to more than {limits.EXPANSION} times its size. Save it as CSV.")


@contextmanager
def refusing_damage(format: str) -> Iterator[None]:
    """The libraries for binary formats raise errors of every type when a file is damaged."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        # Celery's time limit is an Exception too, and says nothing about the file.
        if "TimeLimit" in type(error).__name__:
            raise
        raise InputError(f"The {format} file is damaged. Save it again, or as CSV.") from error
