from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from crowdsite.accounts.links import new_sign_in_path
from crowdsite.accounts.models import Role
from crowdsite.accounts.users import create_user, issue_token
from crowdsite.common.errors import Refused
from crowdsite.operations.migrating import bring_up_to_date


class Command(BaseCommand):
    help = "Creates a user, and prints an API token or the path of a one-time sign-in link."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--role", choices=Role.values, default=Role.WORKER)
        way_in = parser.add_mutually_exclusive_group()
        way_in.add_argument("--token", action="store_true", help="print an API token")
        way_in.add_argument("--link", action="store_true", help="print a sign-in link's path (the default)")

    def handle(self, *, name: str, role: str, token: bool, **options: Any) -> None:
        bring_up_to_date()
        try:
            user = create_user(username=name, role=role)
        except Refused as error:
            raise CommandError(f"{name}: {error}") from error
        self.stdout.write(issue_token(user=user) if token else new_sign_in_path(user=user))
