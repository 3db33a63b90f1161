"""Reading uploaded zips within limits, and writing zips as a stream. Nothing is unpacked to disk."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from django.core.files.storage import default_storage
from django.utils import timezone

from aggregation.errors import InputError
from aggregation.text import clean
from crowdsite.common.errors import Refused

MAX_FILES = 200_000
MAX_EXPANSION = 200
# Any zip may unpack to this much, however well it was packed.
SMALL_BYTES = 256 * 2**20
_DIRECTORY_BYTES = 32 * 2**20
_TOO_MANY = f"The zip holds too many files: the limit is {MAX_FILES:,}. Split it."
_CLUTTER = re.compile(r"(^|/)(\.(?!\./)|__MACOSX/|(thumbs\.db|desktop\.ini|Icon)$|$)", re.IGNORECASE)


def tidy_path(name: str) -> str:
    name = re.sub("[\0-\x1f\ud800-\udfff]", "", name).replace("\\", "/")
    return clean(re.sub(r"^(\.?/)+", "", name))


def is_clutter(path: str) -> bool:
    """Folders themselves, and the hidden files that systems leave in them."""
    return bool(_CLUTTER.search(path))


def path_of(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & 0x800:  # macOS writes UTF-8 names without setting the flag that says so
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return tidy_path(name)


@contextmanager
def refusing_damage(message: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # zipfile and zlib raise a dozen types
        raise Refused(message) from error


def open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    size = file.seek(0, io.SEEK_END)
    limited: Any = _LimitedReads(file)
    with refusing_damage("This is not a zip, or it is damaged or cut short."):
        archive = zipfile.ZipFile(limited)
    if len(archive.filelist) > MAX_FILES:
        raise Refused(_TOO_MANY)
    if sum(entry.file_size for entry in archive.filelist) > max(MAX_EXPANSION * size, SMALL_BYTES):
        raise Refused(f"The zip unpacks to more than {MAX_EXPANSION} times its size.")
    return archive


def open_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    if entry.flag_bits & 1:
        raise Refused("The file has a password. Zip it again without one.")
    # Python unpacks the other methods without regard to the size that the entry states.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Refused("The file is packed in an unusual way. Zip it again with the Deflate method.")
    with refusing_damage("The file is damaged in the zip."):
        return archive.open(entry)


def read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """The caller has checked `entry.file_size`, and no more than that is unpacked."""
    with open_entry(archive, entry) as file, refusing_damage("The file is damaged in the zip."):
        return b"".join(iter(lambda: file.read(2**20), b""))


class _LimitedReads:
    """zipfile reads the whole list of files at once, before they can be counted."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.seek, self.tell, self.seekable = file.seek, file.tell, lambda: True

    def read(self, size: int = -1) -> bytes:
        if size > _DIRECTORY_BYTES:
            raise Refused(_TOO_MANY)
        return self._file.read(size)


def zip_chunks(entries: Iterable[tuple[str, Iterable[bytes]]]) -> Iterator[bytes]:
    """A zip of (name, content) pairs. Only JSON is packed: pictures are packed already."""
    sink: Any = _Sink()
    now = timezone.now().timetuple()[:6]
    with zipfile.ZipFile(sink, "w") as archive:
        for name, content in entries:
            entry, is_text = zipfile.ZipInfo(name, now), name.endswith((".json", ".jsonl"))
            entry.compress_type = zipfile.ZIP_DEFLATED if is_text else zipfile.ZIP_STORED
            entry.external_attr = 0o644 << 16
            with archive.open(entry, "w", force_zip64=is_text) as file:
                for chunk in content:
                    file.write(chunk)
                    yield from sink.take()
    yield from sink.take()


def stored_chunks(name: str) -> Iterator[bytes]:
    with default_storage.open(name) as file:
        yield from file.chunks(2**18)


class _Sink:
    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: bytes) -> int:
        self._parts.append(data)
        return len(data)

    def flush(self) -> None:
        pass

    def take(self) -> Iterator[bytes]:
        data, self._parts = b"".join(self._parts), []
        if data:
            yield data
