"""How the workers of one fit pass arrays to each other."""

import io
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from zipfile import BadZipFile

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from aggregation.arrays import Arrays


class Box:
    """Lists of arrays in storage, each written once under its name."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix

    def put(self, name: str, parts: list[Arrays]) -> None:
        buffer = io.BytesIO()
        named: dict[str, Any] = {
            f"{n}:{key}": value for n, part in enumerate(parts) for key, value in part.items()
        }
        np.savez(buffer, parts=len(parts), **named)
        default_storage.save(self._path(name), ContentFile(buffer.getvalue()))

    def has(self, name: str) -> bool:
        return default_storage.exists(self._path(name))

    def read(self, name: str) -> list[Arrays]:
        with default_storage.open(self._path(name)) as file, np.load(file, allow_pickle=False) as saved:
            parts: list[Arrays] = [{} for _ in range(saved["parts"])]
            for place, _, key in (entry.partition(":") for entry in saved.files if entry != "parts"):
                parts[int(place)][key] = saved[f"{place}:{key}"]
        return parts

    def wait_for(self, name: str, *, while_: Callable[[], bool]) -> list[Arrays] | None:
        started = time.monotonic()
        while True:
            # On a disk, a file shows before it is whole.
            with suppress(FileNotFoundError, BadZipFile, EOFError, ValueError, KeyError):
                return self.read(name)
            if not while_():
                return None
            time.sleep(min(0.002 + (time.monotonic() - started) / 10, 0.25))

    def _path(self, name: str) -> str:
        return f"{self.prefix}-{name}.npz"


def clear(folder: str) -> None:
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(folder)[1]:
            default_storage.delete(f"{folder}/{name}")
