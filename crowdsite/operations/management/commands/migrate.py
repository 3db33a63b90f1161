from typing import Any

from django.core.management.commands import migrate

from crowdsite.operations.migrating import alone


class Command(migrate.Command):
    """Django's own, made safe to run from several processes at once."""

    def handle(self, *args: Any, **options: Any) -> None:
        with alone():
            super().handle(*args, **options)
