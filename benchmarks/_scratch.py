"""Running a measurement in a new process, with an empty site of its own."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from tempfile import TemporaryDirectory

from tests.support.servers import Postgres, postgres_programs

DATABASES = ["SQLite", "PostgreSQL"] if postgres_programs() else ["SQLite"]


def measure(database: str, module: str, *arguments: object) -> dict[str, float]:
    """What the module prints, as JSON."""
    with ExitStack() as stack:
        url = stack.enter_context(Postgres(durable=True)).url if database == "PostgreSQL" else ""
        site = {"CROWDSITE_DATA_DIR": stack.enter_context(TemporaryDirectory()), "DATABASE_URL": url}
        command = [sys.executable, "-m", f"benchmarks.{module}", *map(str, arguments)]
        return json.loads(subprocess.check_output(command, env=os.environ | site))
