"""A backup is one zip: a manifest, the tables as a SQLite file, the media and the generated secret key."""

import json
import os
import shutil
import sqlite3
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.db import DataError, IntegrityError, connection
from django.utils import timezone

from crowdsite.common import environment
from crowdsite.common.datadir import KEY_FILE
from crowdsite.common.db import query
from crowdsite.operations import migrating
from crowdsite.operations.backups import tables

FORMAT = 1
MANIFEST, DATABASE, MEDIA = "crowdsite-backup.json", "database.sqlite3", "media/"
CACHES = ("fits",)  # folders of the storage that the site fills again by itself
STILL_BEING_WRITTEN = timedelta(minutes=1)


def write(path: Path) -> int:
    """Returns the number of media files. The backup appears under its name only when it is whole."""
    if not is_used():
        raise CommandError(f"There is no site to back up in {settings.DATA_DIR}. Set CROWDSITE_DATA_DIR.")
    with tempfile.TemporaryDirectory(prefix=".crowdsite-", dir=path.parent) as scratch:
        draft, database = Path(scratch, "backup.zip"), Path(scratch, DATABASE)
        draft.touch(0o600)
        copied: set[str] = set()
        with ZipFile(draft, "w") as archive:
            # A file is stored before its row and deleted after it. Copying files both before and after
            # the tables so catches those that are added, and those that are deleted, meanwhile.
            _add_media(archive, copied, older_than=timezone.now() - STILL_BEING_WRITTEN)
            tables.save(database)
            _add_media(archive, copied)
            archive.write(database, DATABASE, ZIP_DEFLATED, compresslevel=1)
            if not environment.text("CROWDSITE_SECRET_KEY"):
                archive.writestr(KEY_FILE, settings.SECRET_KEY)
            about = {"format": FORMAT, "release": version("crowdsite"), "made": timezone.now().isoformat()}
            archive.writestr(MANIFEST, json.dumps(about))
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    return len(copied)


def restore(path: Path) -> int:
    """Returns the number of media files. The tables come last, so a restore that fails can be run again."""
    if is_used():
        raise CommandError(
            "This site already has users. Restore into a new CROWDSITE_DATA_DIR and an empty database."
        )
    try:
        with ZipFile(path) as archive, tempfile.TemporaryDirectory(dir=settings.DATA_DIR) as scratch:
            database = _unpack_database(archive, Path(scratch))
            media = [name for name in archive.namelist() if name.startswith(MEDIA) and name[-1] != "/"]
            for entry in media:
                name = entry.removeprefix(MEDIA)
                default_storage.delete(name)
                with archive.open(entry) as file:
                    default_storage.save(name, File(file, name))
            if KEY_FILE in archive.namelist():
                key = Path(archive.extract(KEY_FILE, scratch))
                key.chmod(0o600)
                key.replace(settings.DATA_DIR / KEY_FILE)
            tables.load(database)
    except (BadZipFile, zlib.error, EOFError, SuspiciousOperation, sqlite3.DatabaseError) as error:
        raise CommandError(f"{path} is damaged, or is not a backup: {error}") from error
    except (DataError, IntegrityError) as error:
        cause = " ".join(str(error).split())[:300]
        raise CommandError(f"The database refused a row, so nothing was restored: {cause}") from error
    return len(media)


def is_used() -> bool:
    present = connection.introspection.table_names()
    return any(
        table in present and query(f"SELECT 1 FROM {table} LIMIT 1")
        for table in ("accounts_user", "projects_project")
    )


def _unpack_database(archive: ZipFile, folder: Path) -> Path:
    try:
        about = json.loads(archive.read(MANIFEST))
        release, is_readable = about["release"], about["format"] <= FORMAT
        database = Path(archive.extract(DATABASE, folder)) if is_readable else None
    except (KeyError, ValueError, TypeError) as error:
        raise CommandError(f"{archive.filename} was not made by `crowdsite backup`.") from error
    if database is None or migrating.unknown(tables.migrations_of(database)):
        raise CommandError(f"This backup needs a later Crowdsite: it was made by release {release}.")
    if not migrating.known() <= tables.migrations_of(database):
        tables.migrate(database)
    return database


def _add_media(archive: ZipFile, copied: set[str], older_than: datetime | None = None) -> None:
    for name in _stored_names(""):
        with suppress(FileNotFoundError):  # deleted since it was listed
            if name in copied or (older_than and default_storage.get_modified_time(name) > older_than):
                continue
            with (
                default_storage.open(name) as file,
                archive.open(MEDIA + name, "w", force_zip64=True) as entry,
            ):
                shutil.copyfileobj(file, entry)
            copied.add(name)


def _stored_names(folder: str) -> Iterator[str]:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        yield from (folder + name for name in files)
        for name in folders:
            if folder + name not in CACHES:
                yield from _stored_names(f"{folder}{name}/")
