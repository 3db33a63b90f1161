"""No Docker engine is needed: the file's own commands run against local servers."""

import os
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import requests
import yaml
from django.conf import settings

from tests.operations.stored_site import fill
from tests.support.running import RunningSite, wait_for
from tests.support.servers import free_port, new_database, new_redis_number

FILE = Path(__file__).parents[2] / "docker-compose.yml"
SERVICES = yaml.safe_load(FILE.read_text())["services"]
OURS = {name: service for name, service in SERVICES.items() if "build" in service}


def test_the_file_is_valid_and_has_no_default_password(tmp_path):
    program = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    if not shutil.which(program[0]) or subprocess.run([*program, "version"], capture_output=True).returncode:
        pytest.skip("Docker Compose is not installed")
    shutil.copy(FILE, tmp_path)

    def check(variables):
        (tmp_path / ".env").write_text(variables)
        clean = {name: os.environ[name] for name in ("PATH", "HOME")}
        return subprocess.run(
            [*program, "config", "-q"], cwd=tmp_path, env=clean, capture_output=True, text=True
        )

    assert "_PASSWORD is missing" in check("").stderr
    done = check("POSTGRES_PASSWORD=one\nREDIS_PASSWORD=two\n")
    assert (done.returncode, done.stderr) == (0, "")


def test_every_queue_has_a_worker():
    commands = [service["command"].split() for service in OURS.values()]
    served = {name for c in commands if "--queues" in c for name in c[c.index("--queues") + 1].split(",")}
    assert served == set(settings.CELERY_TASK_QUEUES)


def test_its_commands_run_a_site_behind_a_proxy(tmp_path, postgres, redis, start):
    own = {"DATABASE_URL": new_database(postgres.url), "REDIS_URL": new_redis_number(redis.url)}
    own |= {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "OPENBLAS_NUM_THREADS": "1"}
    site = RunningSite(tmp_path, environment=own)
    options = {"env": site.environment, "cwd": tmp_path, "stdout": subprocess.DEVNULL}

    def local(text, port=site.port):
        return text.replace("0.0.0.0", "127.0.0.1").replace(":8000", f":{port}").replace("$$", "$")

    def is_healthy(name):
        form, *words = OURS[name]["healthcheck"]["test"]
        words = [local(word).replace("$(hostname)", name) for word in words]
        return not subprocess.call(words, shell=form == "CMD-SHELL", stderr=subprocess.DEVNULL, **options)

    subprocess.run(shlex.split(OURS["migrate"]["command"]), check=True, **options)
    assert not is_healthy("beat")
    for name in OURS.keys() - {"migrate"}:
        # In a container, each worker has a host name of its own.
        naming = ["--hostname", f"celery@{name}"] if " worker " in OURS[name]["command"] else []
        start([*shlex.split(local(OURS[name]["command"])), *naming], **options)
    for name in ("web", "worker", "beat"):
        wait_for(lambda name=name: is_healthy(name), 180)
    assert all(fill(site)["tables"])

    port, proxy = free_port(), requests.Session()
    public = site.environment | {"CROWDSITE_URL": "https://label.example.org"}
    start(shlex.split(local(OURS["web"]["command"], port)), **options | {"env": public})

    def is_listening():
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", port))

    wait_for(is_listening, 120)
    proxy.trust_env, address = False, f"http://127.0.0.1:{port}"
    assert proxy.get(f"{address}/healthz", allow_redirects=False).status_code == 200
    proxy.headers["Host"] = "label.example.org"
    plain = proxy.get(f"{address}/sign-in/", allow_redirects=False)
    assert plain.headers["Location"] == "https://label.example.org/sign-in/"
    page = proxy.get(f"{address}/sign-in/", headers={"X-Forwarded-Proto": "https"}, allow_redirects=False)
    assert "Secure" in page.headers["Set-Cookie"]
    assert "max-age" in page.headers["Strict-Transport-Security"]
