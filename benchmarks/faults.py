"""Faults under load: what is lost, and how long labelling and results take to resume unaided.

Filling the disk mounts a small tmpfs, and so needs root on Linux.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import redis

from benchmarks._load import Crowd, Stack, running
from tests.support.running import wait_for

OUTAGE_SECONDS = 3
NEWEST_RUN = "SELECT COALESCE(MAX(id), 0) FROM consensus_run"

# A fault returns once its cause is over. Recovery is timed from then.
Fault = Callable[[Stack, Crowd], None]


def kill(processes: list[psutil.Process]) -> None:
    assert processes
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def kill_workers_midway(stack: Stack, crowd: Crowd) -> None:
    workers = stack.processes("celeryd")
    wait_for(lambda: stack.value("SELECT COUNT(*) FROM consensus_run WHERE status = 'running'"), 120)
    kill(workers)


def kill_broker(stack: Stack, crowd: Crowd) -> None:
    if not stack.redis:
        kill(stack.processes("valkey-server"))
        return
    stack.redis.stop()
    time.sleep(OUTAGE_SECONDS)
    without = time.monotonic()
    wait_for(lambda: crowd.last_sent > without)  # labelling goes on meanwhile
    stack.redis.start()


def flush_broker(stack: Stack, crowd: Crowd) -> None:
    if stack.redis:
        client = redis.Redis.from_url(stack.redis.url)
    else:
        [broker] = stack.processes("valkey-server")
        client = redis.Redis(unix_socket_path=f"{broker.cwd()}/broker.sock")
    with client:
        client.flushall()


def kill_everything(stack: Stack, crowd: Crowd) -> None:
    kill(stack.processes())
    stack.site.process.wait()
    if stack.postgres and stack.redis:
        stack.postgres.stop("immediate")
        stack.redis.stop()
        stack.postgres.start()
        stack.redis.start()
    stack.site.__enter__()


def restart_postgres(stack: Stack, crowd: Crowd) -> None:
    assert stack.postgres
    stack.postgres.stop("fast")
    time.sleep(OUTAGE_SECONDS)
    stack.postgres.start()


def deliver_twice(stack: Stack, crowd: Crowd) -> None:
    """Sends two new runs' messages several times: while they wait, run and are done."""
    stack.site.python(
        "import time\n"
        "from crowdsite.consensus.models import Run\n"
        "last = Run.objects.latest('pk').pk + 2\n"
        "while (run := Run.objects.latest('pk')).pk < last:\n"
        "    run.send()\n"
        "    time.sleep(0.05)"
    )
    assert stack.value("SELECT MAX(attempts) FROM consensus_run") == 1


def second_beat(stack: Stack, crowd: Crowd) -> None:
    command = [sys.executable, "-m", "celery", "--quiet", "--app", "crowdsite.celery", "beat"]
    beat = subprocess.Popen(command, env=stack.site.environment, cwd=stack.site.folder)
    try:
        first = stack.value(NEWEST_RUN)
        wait_for(lambda: stack.value(NEWEST_RUN) >= first + 4, 180)
        assert beat.poll() is None
    finally:
        beat.kill()
        beat.wait()


def fill_disk(stack: Stack, crowd: Crowd) -> None:
    ballast, before = Path(stack.site.environment["CROWDSITE_DATA_DIR"], "ballast"), crowd.errors.total()
    with ballast.open("wb", buffering=0) as file:

        def is_refusing() -> bool:
            with suppress(OSError):
                file.write(bytes(shutil.disk_usage(ballast.parent).free))
            return crowd.errors.total() > before + 50

        wait_for(is_refusing, 120)
    ballast.unlink()
    if stack.postgres and not stack.postgres.running:
        stack.postgres.start()  # it shuts down when it cannot write its log; a service manager restarts it


FAULTS: dict[str, Fault] = {
    "kill -9 the web server": lambda stack, crowd: kill(stack.processes("gunicorn")),
    "kill -9 the workers during a run": kill_workers_midway,
    "kill -9 beat": lambda stack, crowd: kill(stack.processes("celery beat")),
    "kill -9 the broker": kill_broker,
    "kill -9 everything, and start it again": kill_everything,
    "flush the broker": flush_broker,
    "deliver a task twice": deliver_twice,
    "run two beats": second_beat,
    "restart PostgreSQL": restart_postgres,
}


def run(datasets: Path | None, output: Path) -> None:
    print("| Database | Fault | Requests sent again | Labelling resumes, s | Results resume, s |")
    print("|---|---|---|--:|--:|")
    totals: Counter[str] = Counter()
    for database in ("SQLite", "PostgreSQL"):
        with tempfile.TemporaryDirectory() as folder, small_disk() as disk:
            faults = FAULTS | ({"fill the disk": fill_disk} if disk else {})
            rows, audit = measure(database, faults, Path(folder), disk=disk)
        totals.update(audit)
        for name, errors, labelling, results in rows:
            again = ", ".join(f"{count} ({kind})" for kind, count in errors.items()) or "none"
            print(f"| {database} | {name} | {again} | {labelling:.1f} | {results:.0f} |", flush=True)
    print("\nOver all faults: " + ", ".join(f"{count:,} {name}" for name, count in totals.items()) + ".")


@contextmanager
def small_disk() -> Iterator[Path | None]:
    with tempfile.TemporaryDirectory() as folder:
        if os.geteuid() or subprocess.call(["mount", "-t", "tmpfs", "-o", "size=300m", "tmpfs", folder]):
            print("No tmpfs could be mounted, so the disk is not filled.", file=sys.stderr)
            yield None
            return
        try:
            yield Path(folder)
        finally:
            subprocess.check_call(["umount", "--lazy", folder])


def measure(
    database: str, faults: Mapping[str, Fault], folder: Path, *, disk: Path | None = None, items: int = 20_000
) -> tuple[list[tuple[str, Counter[str], float, float]], dict[str, int]]:
    rows, half_written = [], 0
    with running(database, folder, disk) as stack:
        with Crowd(stack, workers=8, items=items, pause=0.15) as crowd:
            wait_for(lambda: stack.value("SELECT COUNT(*) FROM consensus_run WHERE published"))
            for name, fault in faults.items():
                if fault is restart_postgres and not stack.postgres:
                    continue
                before = crowd.errors.copy()
                fault(stack, crowd)
                labelling, results, torn = recovery(stack, crowd)
                half_written += torn
                rows.append((name, crowd.errors - before, labelling, results))
                print(database, *rows[-1], file=sys.stderr)
        found = {"answers acknowledged": len(crowd.acknowledged), "half-written results": half_written}
        return rows, found | crowd.audit()


def recovery(stack: Stack, crowd: Crowd) -> tuple[float, float, int]:
    """Seconds until an answer is taken, and until a new run shows; and how often results were not whole."""
    over, torn = time.monotonic(), 0
    wait_for(lambda: crowd.last_sent > over)
    labelling, newest = time.monotonic() - over, stack.value(NEWEST_RUN)

    def has_new_results() -> bool:
        nonlocal torn
        [(shown, expected, rows, items)] = stack.rows(
            "SELECT r.id, r.items, COUNT(x.id), COUNT(DISTINCT x.item_id) FROM consensus_run r"
            " LEFT JOIN consensus_result x ON x.since_run <= r.id AND COALESCE(x.until_run, r.id + 1) > r.id"
            " WHERE r.id = (SELECT MAX(id) FROM consensus_run WHERE published) GROUP BY r.id, r.items"
        )
        torn += not expected == rows == items
        return shown > newest

    wait_for(has_new_results, 180)
    return labelling, time.monotonic() - over, torn
