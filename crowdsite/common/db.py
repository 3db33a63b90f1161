"""Transactions, and plain SQL for the few statements where the ORM would cost more than the query."""

import errno
import fcntl
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, InterfaceError, OperationalError, connection, connections, transaction
from django.db.models import Model

T = TypeVar("T")

# Rows per transaction in bulk writes: on SQLite, one long transaction would block every worker.
CHUNK = 2000

_inserted: Counter[tuple[str, int]] = Counter()  # by this process, per table and project


@contextmanager
def writing() -> Iterator[None]:
    """A transaction that writes. On SQLite, writers wait at a file lock, not in a sleep-and-retry loop."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        with transaction.atomic():
            yield
        return
    with open(settings.DATA_DIR / "write.lock", "ab", buffering=0) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with transaction.atomic():
            transaction.on_commit(lock.close)  # before any slower commit hook
            yield


def is_outage(error: BaseException) -> bool:
    """Whether the database is away or the disk is full, so that the same work may succeed later."""
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    # SQLite reports faulty SQL by the same exception as a failing disk.
    is_our_fault = getattr(error.__cause__, "sqlite_errorname", "") == "SQLITE_ERROR"
    return isinstance(error, OperationalError | InterfaceError) and not is_our_fault


def query(sql: str, *params: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.fetchall() if cursor.description else []


def execute_many(sql: str, rows: Iterable[Sequence[Any]]) -> None:
    with connection.cursor() as cursor:
        cursor.executemany(sql, list(rows))


def insert_many(
    table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]], *, using: str = DEFAULT_DB_ALIAS
) -> None:
    """Several times faster than `bulk_create`. JSON goes in as text, and times through `stamp`."""
    database = connections[using]
    names, rows = ", ".join(map(database.ops.quote_name, columns)), list(rows)
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            cursor.executemany(f"INSERT INTO {table} ({names}) VALUES ({marks(columns)})", rows)
            return
        with database.wrap_database_errors, cursor.copy(f"COPY {table} ({names}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    if rows and "project_id" in columns:
        _tell_the_planner(table, rows[0][columns.index("project_id")], len(rows))


def _tell_the_planner(table: str, project_id: int, added: int) -> None:
    """PostgreSQL takes a project that its statistics have not seen for one row, and plans to scan it all.

    Autovacuum only looks again once a tenth of the table has changed. This looks when the project's rows
    reach 1,024, and each time that they have grown fourfold.
    """
    before = _inserted[table, project_id]
    _inserted[table, project_id] = after = before + added
    if after >= 1024 and (after.bit_length() - 1) // 2 > (before.bit_length() - 1) // 2:
        transaction.on_commit(lambda: query(f"ANALYZE (SKIP_LOCKED) {table} (project_id)"), robust=True)


def marks(values: Sequence[Any]) -> str:
    return ", ".join(["%s"] * len(values))


def stamp(moment: datetime) -> Any:
    return connection.ops.adapt_datetimefield_value(moment)


def row_lock(*, skip_locked: bool = False) -> str:
    """The clause that locks selected rows. SQLite's transactions are exclusive already."""
    if connection.vendor == "sqlite":
        return ""
    return " FOR NO KEY UPDATE" + (" SKIP LOCKED" if skip_locked else "")


def chunks(values: Iterable[T], size: int = CHUNK) -> Iterator[list[T]]:
    remaining = iter(values)
    while chunk := list(islice(remaining, size)):
        yield chunk


class Fetcher:
    """Loads joined model instances with one fixed statement, without compiling a query each time."""

    def __init__(self, tables: Mapping[str, type[Model]], rest: str, *, defer: Collection[str] = ()) -> None:
        self.fields = {
            model: [field for field in model._meta.concrete_fields if field.name not in defer]
            for model in tables.values()
        }
        names = [
            f'{alias}."{field.column}"' for alias, model in tables.items() for field in self.fields[model]
        ]
        self.sql = f"SELECT {', '.join(names)} {rest}"

    def first(self, *params: Any, suffix: str = "") -> list[Any] | None:
        rows = query(self.sql + suffix, *params)
        if not rows:
            return None
        cells, database = list(rows[0]), connections[DEFAULT_DB_ALIAS]
        for place, column, convert in self._converters:
            cells[place] = convert(cells[place], column, database)
        values = iter(cells)
        return [
            model.from_db(
                DEFAULT_DB_ALIAS, [field.attname for field in fields], list(islice(values, len(fields)))
            )
            for model, fields in self.fields.items()
        ]

    @cached_property
    def _converters(self) -> list[tuple[int, Any, Any]]:
        columns = [field.cached_col for fields in self.fields.values() for field in fields]
        return [
            (place, column, convert)
            for place, column in enumerate(columns)
            for convert in connection.ops.get_db_converters(column) + column.get_db_converters(connection)
        ]
