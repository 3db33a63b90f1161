"""A site's tables to and from a SQLite file, which is how a backup holds them whatever the site runs on."""

import os
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.apps import apps
from django.core.management import CommandError
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.models import Model

from crowdsite.common.db import CHUNK, chunks, insert_many, query
from crowdsite.operations.migrating import bring_up_to_date, is_up_to_date

ALIAS = "backup"


def save(file: Path) -> None:
    """As they were at one moment, without holding up the running site."""
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        with closing(sqlite3.connect(file)) as copy:
            connection.connection.backup(copy)
        return
    if not is_up_to_date():
        raise CommandError("The database is of an older release. Back it up with that one, or migrate first.")
    migrate(file)
    with _opened(file) as copy, transaction.atomic():
        query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        _copy(connections[DEFAULT_DB_ALIAS], copy)


def load(file: Path) -> None:
    """Replaces all tables with those of a migrated file: wholly, or not at all."""
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        with closing(sqlite3.connect(file)) as saved:
            saved.backup(connection.connection)
        return
    bring_up_to_date()
    with _opened(file) as saved:
        _copy(saved, connections[DEFAULT_DB_ALIAS])
    query("ANALYZE")


def migrations_of(file: Path) -> set[tuple[str, str]]:
    with closing(sqlite3.connect(file)) as saved:
        return set(saved.execute("SELECT app, name FROM django_migrations"))


def migrate(file: Path) -> None:
    """In a process of its own, since a migration that changes rows does so in the default database."""
    own = {"CROWDSITE_DATA_DIR": str(file.parent), "DATABASE_URL": f"sqlite:///{file.name}"}
    done = subprocess.run(
        [sys.executable, "-m", "crowdsite", "migrate", "--skip-checks"],
        env=os.environ | own,
        cwd=file.parent,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise CommandError(f"The backup's tables could not be migrated: {cause}")


@contextmanager
def _opened(file: Path) -> Iterator[BaseDatabaseWrapper]:
    settings = connection.settings_dict | {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": file,
        "OPTIONS": {},
    }
    connections[ALIAS] = database = DatabaseWrapper(settings, ALIAS)
    try:
        yield database
    finally:
        database.close()
        del connections[ALIAS]


def _copy(source: BaseDatabaseWrapper, target: BaseDatabaseWrapper) -> None:
    """Foreign keys are checked at the commit, so the order of tables does not matter."""
    models = [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]
    with transaction.atomic(target.alias):
        target.ops.execute_sql_flush(target.ops.sql_flush(no_style(), [m._meta.db_table for m in models]))
        for model in models:
            fields = model._meta.local_concrete_fields
            rows = (
                model._base_manager.using(source.alias).order_by().values_list(*(f.attname for f in fields))
            )
            for part in chunks(rows.iterator(CHUNK)):
                cells = (
                    [f.get_db_prep_save(v, target) for f, v in zip(fields, row, strict=True)] for row in part
                )
                insert_many(model._meta.db_table, [str(f.column) for f in fields], cells, using=target.alias)
            if model._meta.auto_field and (last := _last_id(source, model)):
                _set_last_id(target, model, last)


# The ids of deleted rows stay used: the audit log, for one, still names deleted projects by theirs.


def _last_id(database: BaseDatabaseWrapper, model: type[Model]) -> int | None:
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            cursor.execute("SELECT MAX(seq) FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
        else:
            sql = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s)::regclass)"
            cursor.execute(sql, [model._meta.db_table, model._meta.pk.column])
        return cursor.fetchone()[0]


def _set_last_id(database: BaseDatabaseWrapper, model: type[Model], last: int) -> None:
    table = model._meta.db_table
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last])
        else:
            sql = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
            cursor.execute(sql, [table, model._meta.pk.column, last])
