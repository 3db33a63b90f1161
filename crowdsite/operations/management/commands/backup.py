from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.utils import timezone

from aggregation.text import counted
from crowdsite.operations.backups import archive


class Command(BaseCommand):
    help = "Saves the whole site, with its media, as one zip, and prints its path. The site can keep running."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file", nargs="?", type=Path, default=Path(), help="a new file, or a folder for a dated one"
        )

    def handle(self, *, file: Path, **options: Any) -> None:
        if file.is_dir():
            file /= f"crowdsite-{timezone.now():%Y%m%d-%H%M%S}.zip"
        if file.suffix.lower() != ".zip":
            raise CommandError(f"{file} is neither a folder that exists nor a name that ends in .zip.")
        if file.exists():
            raise CommandError(f"{file} already exists. Choose another name.")
        try:
            files = archive.write(file.absolute())
        except OSError as error:
            raise CommandError(f"{file} was not written: {error.strerror or error}.") from error
        self.stderr.write(f"Saved the database and {counted(files, 'media file')}. Keep it private.", str)
        self.stdout.write(str(file))
