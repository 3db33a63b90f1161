from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from crowdsite.common.health import NAMES, pulses


class Command(BaseCommand):
    help = "A health check: fails unless a background process of this kind has lately shown a pulse."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", choices=NAMES)

    def handle(self, *, name: str, **options: Any) -> None:
        if not any(pulse.alive for pulse in pulses() if pulse.name == name):
            raise CommandError(f"No {name} is running.")
