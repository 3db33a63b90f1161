"""Label Studio, the peer, kept off the network and used only through its API."""

import os
import secrets
import signal
import subprocess
import time
from pathlib import Path

import requests

from tests.support.running import free_port, wait_for

OFFLINE = {
    "COLLECT_ANALYTICS": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN": "true",
}
MAKE_WORKERS = """
from organizations.models import Organization
from rest_framework.authtoken.models import Token
from users.models import User
team = Organization.objects.get()
for number in range({count}):
    user = User.objects.create_user(email=f"worker{{number}}@example.com", username=f"worker{{number}}")
    team.add_user(user)
    user.active_organization = team
    user.save()
    print("token", Token.objects.get_or_create(user=user)[0].key)
"""


class LabelStudio:
    """`environment` is a virtual environment in which `label-studio` is installed."""

    def __init__(self, environment: Path, folder: Path) -> None:
        self.bin, self.folder, self.token = environment / "bin", folder, secrets.token_hex(20)
        folder.mkdir(parents=True, exist_ok=True)
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("DJANGO_", "DATABASE_URL"))}
        self.environment = inherited | OFFLINE | {"LABEL_STUDIO_BASE_DATA_DIR": str(folder)}

    def __enter__(self) -> "LabelStudio":
        port, started = free_port(), time.monotonic()
        self.address = f"http://127.0.0.1:{port}"
        command = [self.bin / "label-studio", "start", "--no-browser", "--internal-host", "127.0.0.1"]
        command += ["--port", str(port), "--username", "owner@example.com", "--password", self.token]
        command += ["--user-token", self.token, "--enable-legacy-api-token"]
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                command, env=self.environment, stdout=log, stderr=log, start_new_session=True
            )
        try:
            wait_for(self._healthy, 600)
        except BaseException:
            self.__exit__()
            raise
        self.seconds_to_start = time.monotonic() - started
        return self

    def __exit__(self, *error: object) -> None:
        os.killpg(self.process.pid, signal.SIGTERM)
        self.process.wait(60)

    def session(self, token: str | None = None) -> requests.Session:
        session = requests.Session()
        session.trust_env = False
        session.headers["Authorization"] = f"Token {token or self.token}"
        return session

    def worker_tokens(self, count: int) -> list[str]:
        (manage,) = self.bin.parent.glob("lib/*/site-packages/label_studio/manage.py")
        command = [self.bin / "python", manage, "shell", "-c", MAKE_WORKERS.format(count=count)]
        printed = subprocess.run(command, env=self.environment, capture_output=True, text=True, check=True)
        return [line.split()[1] for line in printed.stdout.splitlines() if line.startswith("token ")]

    def _healthy(self) -> bool:
        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            return self.session().get(f"{self.address}/health", timeout=5).ok
        except requests.RequestException:
            return False
