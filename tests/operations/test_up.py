import re
import socket
import subprocess
from urllib.parse import urlsplit

import psutil
import pytest
import requests

from tests.support.running import RunningSite, wait_for
from tests.support.servers import free_port

EMBEDDED = {"DATABASE_URL": "", "REDIS_URL": ""}


def refusal(site, *words, **environment):
    done = subprocess.run(
        [*site.program, *words],
        env=site.environment | environment,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 1
    [line] = (done.stdout + done.stderr).splitlines()
    return line


def family(site):
    return psutil.Process(site.process.pid).children(recursive=True)


def living(processes):
    def lives(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return list(filter(lives, processes))


def browser_session():
    session = requests.Session()
    session.trust_env = False
    return session


def test_it_starts_beside_adduser_runs_quietly_and_leaves_nothing_behind(tmp_path, start):
    site = RunningSite(tmp_path, environment=EMBEDDED)
    adding = start([*site.program, "adduser", "early"], env=site.environment, stdout=subprocess.DEVNULL)
    with site:
        assert adding.wait(120) == 0
        assert browser_session().get(f"{site.address}/healthz").status_code == 200
        children = family(site)
        listening = {
            found.laddr for child in children for found in child.net_connections() if found.status == "LISTEN"
        }
        assert listening == {("127.0.0.1", site.port)}
        [broker] = [child for child in children if "valkey" in child.name()]
        folder = tmp_path / broker.cwd()
        assert folder.stat().st_mode & 0o777 == 0o700
        assert "already using" in refusal(site, "up", "--port", str(free_port()))
    assert site.process.returncode == 0
    wait_for(lambda: not living(children), 5)
    assert not folder.exists()
    assert [line.split()[0] for line in site.output.splitlines()] == ["Crowdsite", "Create", "Its"]


def test_killing_it_alone_leaves_no_orphans_and_it_starts_again_shared(tmp_path):
    with RunningSite(tmp_path) as site:
        children, client = family(site), browser_session()
        assert client.get(f"{site.address}/healthz", headers={"Host": "team-pc"}).status_code == 400
        site.process.kill()
        wait_for(lambda: not living(children), 5)
    site.arguments = ("--share", "team-pc")
    with site:
        host = f"team-pc:{site.port}"
        link = urlsplit(re.search(r"admin account: (\S+)", site.output)[1])
        assert link.netloc == host
        page = client.get(site.address + link.path, headers={"Host": host})
        token = page.cookies["csrftoken"]
        sent = client.post(
            site.address + link.path,
            headers={"Host": host, "Origin": f"http://{host}", "Cookie": f"csrftoken={token}"},
            data={"csrfmiddlewaretoken": token},
        )
        assert sent.status_code == 200  # the form again, not a refusal of its origin
        assert client.get(f"{site.address}/healthz", headers={"Host": "elsewhere"}).status_code == 400


def test_a_taken_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is already in use" in refusal(RunningSite(tmp_path), "up", "--port", str(port))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://user:hunter2@127.0.0.1/site"),
        ("DATABASE_URL", "postgres://user:hunter2@127.0.0.1:{port}/site"),
        ("REDIS_URL", "hunter2@127.0.0.1"),
        ("REDIS_URL", "redis://:hunter2@127.0.0.1:{port}/0"),
        ("CROWDSITE_URL", "label.example.org"),
    ],
)
def test_a_bad_setting_is_named_without_its_password(tmp_path, name, value):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held and not listening, so it refuses
        setting = {name: value.format(port=ours.getsockname()[1])}
        line = refusal(RunningSite(tmp_path, environment=EMBEDDED), "up", "--port", "0", **setting)
    assert name in line
    assert "hunter2" not in line
