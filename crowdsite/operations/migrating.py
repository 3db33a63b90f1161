"""Migrating, by one process at a time."""

import fcntl
import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from crowdsite.common.db import query

ADVISORY_LOCK = 0x63726F7764  # any number that nothing else in the database uses


@contextmanager
def alone() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with open(settings.DATA_DIR / "migrate.lock", "ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        return
    query("SELECT pg_advisory_lock(%s)", ADVISORY_LOCK)
    try:
        yield
    finally:
        query("SELECT pg_advisory_unlock(%s)", ADVISORY_LOCK)


def known() -> set[tuple[str, str]]:
    """This release's migrations, by their file names: loading them would take far longer."""
    return {
        (app.label, module.name)
        for app in apps.get_app_configs()
        for module in pkgutil.iter_modules([str(Path(app.path, "migrations"))])
    }


def unknown(applied: set[tuple[str, str]]) -> set[tuple[str, str]]:
    """Those of a later release."""
    strange = applied - known()
    if strange:
        for migration in MigrationLoader(None).disk_migrations.values():
            strange -= set(migration.replaces)
    return strange


def is_up_to_date() -> bool:
    with alone():
        has_tables = "django_migrations" in connection.introspection.table_names()
        return has_tables and known() <= set(query("SELECT app, name FROM django_migrations"))


def bring_up_to_date() -> None:
    if not is_up_to_date():
        call_command("migrate", verbosity=0)
