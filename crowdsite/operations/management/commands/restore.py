from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from aggregation.text import counted
from crowdsite.operations import claims
from crowdsite.operations.backups import archive


class Command(BaseCommand):
    help = "Brings a backup back into an unused site, on SQLite or PostgreSQL."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="made by `crowdsite backup`")

    def handle(self, *, file: Path, **options: Any) -> None:
        try:
            with claims.data_folder():
                files = archive.restore(file)
        except OSError as error:
            raise CommandError(f"{file} was not restored: {error.strerror or error}.") from error
        self.stderr.write(f"Restored the database and {counted(files, 'media file')}.", str)
