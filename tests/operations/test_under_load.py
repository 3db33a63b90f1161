"""The stress and fault benchmarks, small, on the database that this run of the tests is for."""

import os

import psutil
import pytest

from benchmarks import faults, stress
from tests.support.running import wait_for

DATABASE = "PostgreSQL" if os.environ.get("CROWDSITE_TESTS_POSTGRES") else "SQLite"
NEVER = ["lost", "doubled", "overfilled", "miscounted", "refused"]


def test_many_workers_at_once_lose_and_overfill_nothing(tmp_path):
    found = stress.measure(DATABASE, workers=25, answers=1000, folder=tmp_path)
    assert (found["answers"], found["results"]) == (1000, 200)
    assert not {name: found[name] for name in [*NEVER, "server errors", "failed runs"] if found[name]}


def forbid_writes(stack, crowd):
    """To the web server, a limit on the size of files is a full disk."""
    servers, before = stack.processes("gunicorn"), crowd.errors["503"]
    limits = servers[0].rlimit(psutil.RLIMIT_FSIZE)
    for server in servers:
        server.rlimit(psutil.RLIMIT_FSIZE, (0, limits[1]))
    wait_for(lambda: crowd.errors["503"] > before + 10)
    for server in servers:
        server.rlimit(psutil.RLIMIT_FSIZE, limits)


@pytest.mark.skipif(not psutil.LINUX, reason="it limits and names processes as Linux does")
def test_work_resumes_after_faults_with_nothing_lost(tmp_path):
    def kill_all_children(stack, crowd):
        faults.kill([p for title in ("gunicorn", "celery beat") for p in stack.processes(title)])
        faults.kill_broker(stack, crowd)

    chosen = {
        "children": kill_all_children,
        "twice": faults.deliver_twice,
        "storage": faults.restart_postgres if DATABASE == "PostgreSQL" else forbid_writes,
        "everything": faults.kill_everything,
    }
    rows, found = faults.measure(DATABASE, chosen, tmp_path, items=3000)
    errors = {name: set(errors) for name, errors, *_ in rows}
    assert errors["storage"] == {"503"}
    assert "500" not in set().union(*errors.values())
    assert found["answers acknowledged"] > 100
    assert not {name: found[name] for name in [*NEVER, "half-written results"] if found[name]}
