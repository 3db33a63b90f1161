"""The arrays that a run leaves in storage for the next one."""

import logging
from collections.abc import Callable
from typing import TypeVar
from zipfile import BadZipFile

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from aggregation import State
from crowdsite.consensus.models import Run
from crowdsite.consensus.snapshot import Snapshot

logger = logging.getLogger(__name__)

T = TypeVar("T")


def save(run: Run, name: str, data: bytes) -> None:
    default_storage.save(run.file(name), ContentFile(data))
    if name == "state":  # the first file of every run
        _discard_leftovers(run)


def state_of(run: Run) -> State | None:
    return _load(run, "state", State.from_bytes)


def snapshot_of(run: Run) -> Snapshot | None:
    return _load(run, "snapshot", Snapshot.from_bytes)


def discard(run: Run) -> None:
    for name in ("state", "snapshot"):
        default_storage.delete(run.file(name))


def _discard_leftovers(run: Run) -> None:
    """A run that fails discards neither its own files nor those of the run that it replaced."""
    folder = run.file("state").rpartition("/")[0]
    files = default_storage.listdir(folder)[1]
    # Read after the files are listed, so that a run which has overtaken this one keeps its own.
    wanted = set(Run.objects.filter(project=run.project_id, pk__gte=run.pk).values_list("key", flat=True))
    if current := Run.current(run.project):
        wanted.add(current.key)
    for name in files:
        if name.partition("-")[0] not in wanted:
            default_storage.delete(f"{folder}/{name}")


def _load(run: Run, name: str, parse: Callable[[bytes], T]) -> T | None:
    try:
        with default_storage.open(run.file(name)) as file:
            return parse(file.read())
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        logger.info("%s has no usable %s, which is then worked out again: %s", run, name, error)
        return None
