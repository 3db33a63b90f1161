"""Commands that need no site. Each module has `add_arguments(parser)` and `run(arguments)`."""

import argparse
import os
import pkgutil
import sys
from importlib import import_module
from typing import NoReturn

from aggregation.errors import InputError


class OneLineParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")


def names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]


def run(name: str, words: list[str]) -> int:
    command = import_module(f"{__name__}.{name}")
    parser = OneLineParser(prog=f"crowdsite {name}", description=command.__doc__)
    command.add_arguments(parser)
    try:
        command.run(parser.parse_args(words))
        sys.stdout.flush()
    except BrokenPipeError:
        # A reader such as `head` has left; Python would complain again while flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 1
    return 0
