"""A real site in its own folder: `crowdsite up` with its web server, worker, beat and broker."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import requests

from tests.support.servers import free_port, new_database, new_redis_number


def wait_for(check, seconds=60):
    """Returns the first true value of `check`."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, f"Still waiting after {seconds} seconds"
        time.sleep(0.1)
    return value


class Api(requests.Session):
    """Paths are relative to /api/v1/."""

    def __init__(self, address, token):
        super().__init__()
        self.trust_env = False
        self.address = address
        self.headers["Authorization"] = f"Bearer {token}"

    def request(self, method, url, **options):
        full = f"{self.address}{url}" if url.startswith("/") else f"{self.address}/api/v1/{url}"
        return super().request(method, full, **{"timeout": 120} | options)


class RunningSite:
    def __init__(self, folder, *arguments, environment=None, program=(sys.executable, "-m", "crowdsite")):
        self.folder, self.arguments, self.program = Path(folder), arguments, program
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.address = f"http://127.0.0.1:{self.port}"
        others = ("DJANGO_", "DATABASE_URL", "REDIS_URL", "CROWDSITE_")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(others)}
        own = {"CROWDSITE_DATA_DIR": str(self.folder / "data")} | self._servers()
        self.environment = inherited | own | (environment or {})
        self.log = self.folder / "up.log"

    def _servers(self):
        """Where the tests run on PostgreSQL and Redis, each folder keeps a database of its own in both."""
        postgres, redis = (os.environ.get(f"CROWDSITE_TESTS_{name}") for name in ("POSTGRES", "REDIS"))
        if not (postgres and redis):
            return {}
        kept = self.folder / "servers.json"
        if not kept.exists():
            own = {"DATABASE_URL": new_database(postgres), "REDIS_URL": new_redis_number(redis)}
            kept.write_text(json.dumps(own))
        return json.loads(kept.read_text())

    def __enter__(self):
        with self.log.open("w") as log:
            command = [*self.program, "up", "--port", str(self.port), *self.arguments]
            self.process = subprocess.Popen(
                command, env=self.environment, cwd=self.folder, stdout=log, stderr=log
            )
        try:
            wait_for(lambda: "is running at" in self.output or self.process.poll() is not None, 180)
            assert self.process.poll() is None, self.output
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.process.terminate()
        self.process.wait(60)

    @property
    def output(self):
        return self.log.read_text()

    def command(self, *words):
        done = subprocess.run(
            [*self.program, *words], env=self.environment, cwd=self.folder, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def link(self, name, role="worker"):
        """A new user's sign-in address."""
        return self.address + self.command("adduser", name, "--role", role, "--link")

    def api(self, name, role="worker"):
        return self.apis([name], role)[0]

    def apis(self, names, role="worker"):
        """Clients for new users, all made in one process."""
        script = (
            "from crowdsite.accounts.users import create_user, issue_token\n"
            f"for name in {list(names)!r}: print(issue_token(user=create_user(username=name, role={role!r})))"
        )
        return [Api(self.address, token) for token in self.python(script).split()]

    def python(self, script):
        return self.command("shell", "--no-imports", "-c", script)
