"""A binary file that tables read from the start, again and again."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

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
        try:
            yield io.TextIOWrapper(io.BufferedReader(_View(self.file)), encoding="utf-8-sig", newline="")
        except UnicodeDecodeError:
            raise InputError('The file is not UTF-8 text. Save it as "CSV UTF-8" or as xlsx.') from None


class _View(io.RawIOBase):
    """Reads a file from its own position, so that readings can overlap, and leaves it open."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._position = file, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._position)
        chunk = self._file.read(len(buffer))
        buffer[: len(chunk)] = chunk
        self._position += len(chunk)
        return len(chunk)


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
