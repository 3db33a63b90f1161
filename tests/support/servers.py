"""Throwaway PostgreSQL and Redis servers on loopback.

`python -m tests.support.servers COMMAND...` runs a command whose tests and sites all use them.
"""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psycopg
import redis

REDIS_DATABASES = 2000


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def postgres_programs():
    """Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found else None


def are_installed():
    return bool(postgres_programs() and shutil.which("redis-server"))


def new_database(url):
    name = f"site_{secrets.token_hex(6)}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{url.rpartition('/')[0]}/{name}"


def new_redis_number(url):
    with redis.Redis.from_url(url) as client:
        return f"{url.rpartition('/')[0]}/{client.incr('sites')}"


class Server:
    def __init__(self, parent=None):
        self.folder = Path(tempfile.mkdtemp(prefix="crowdsite-server-", dir=parent))
        self.port, self.password = free_port(), secrets.token_hex(8)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(Server):
    def __init__(self, parent=None, *, durable=False):
        super().__init__(parent)
        self.url = f"postgres://crowdsite:{self.password}@127.0.0.1:{self.port}/postgres"
        self.data = self.folder / "data"
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        (self.folder / "password").write_text(self.password)
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run(
            *("initdb", "--username=crowdsite", "--pwfile=password", "--auth=scram-sha-256"),
            *("--encoding=UTF8", "--no-locale", "--no-sync"),
        )
        with (self.data / "postgresql.conf").open("a") as file:
            file.write(f"port = {self.port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n")
            file.write("" if durable else "fsync = off\nmax_connections = 300\n")

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", "log")

    def stop(self, mode="immediate"):
        if self.running:
            self._run("pg_ctl", "stop", "--wait", "--mode", mode)

    @property
    def running(self):
        return self._run("pg_ctl", "status", check=False).returncode == 0

    @property
    def pid(self):
        return int((self.data / "postmaster.pid").read_text().split()[0])

    def _run(self, program, *words, check=True):
        command = [postgres_programs() / program, "--pgdata", self.data, *words]
        done = subprocess.run(command, user=self.user, cwd=self.folder, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return done


class Redis(Server):
    def __init__(self, parent=None):
        super().__init__(parent)
        self.url = f"redis://:{self.password}@127.0.0.1:{self.port}/0"

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--requirepass", self.password]
        options += ["--save", "", "--databases", str(REDIS_DATABASES)]
        self.process = subprocess.Popen(
            ["redis-server", *options], cwd=self.folder, stdout=subprocess.DEVNULL
        )
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            assert self.process.poll() is None, "Redis did not start"
            time.sleep(0.02)

    def stop(self):
        self.process.kill()
        self.process.wait()


if __name__ == "__main__":
    with Postgres() as database, Redis() as broker:
        names = {"CROWDSITE_TESTS_POSTGRES": database.url, "CROWDSITE_TESTS_REDIS": broker.url}
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | names))
