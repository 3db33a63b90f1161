import subprocess

import pytest

from tests.support import servers


@pytest.fixture(scope="session")
def servers_installed():
    if not servers.are_installed():
        pytest.skip("PostgreSQL and Redis are not installed")


@pytest.fixture(scope="session")
def postgres(servers_installed):
    with servers.Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def redis(servers_installed):
    with servers.Redis() as server:
        yield server


@pytest.fixture
def start():
    """Starts processes that end with the test."""
    processes = []

    def popen(command, **options):
        processes.append(subprocess.Popen(command, **options))
        return processes[-1]

    yield popen
    for process in processes:
        process.terminate()
    for process in processes:
        process.wait(60)
