"""One cold fit alone, with a second thread, and shared with a real Celery worker: where sharing pays."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from tests.support.running import RunningSite, wait_for
from tests.support.servers import Redis

SIZES = [100_000, 300_000, 1_000_000, 3_000_000]


def run(datasets: Path | None, output: Path) -> None:
    print("| Kind | Answers | Alone, s | Two threads, s | With a worker, s | Gain | Largest difference |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with (
        tempfile.TemporaryDirectory() as folder,
        Redis() as redis,
        helpers(Path(folder), redis.url, 1) as found,
    ):
        cases = [{"kind": kind, "answers": size} for kind in ("labels", "category") for size in SIZES]
        for case, row in zip(cases, compare(found[0], 1, cases), strict=True):
            times = " | ".join(f"{row[name]:.2f}" for name in ("alone", "threads", "shared"))
            gain = row["alone"] / row["shared"]
            print(
                f"| {case['kind']} | {case['answers']:,} | {times} | {gain:.2f}x | {row['difference']:.0e} |"
            )


@contextmanager
def helpers(folder: Path, redis_url: str, count: int) -> Iterator[tuple[RunningSite, list[int]]]:
    """A site's settings, and the ids of workers that wait for shards."""
    environment = {"REDIS_URL": redis_url, "PYTHONPATH": str(Path(__file__).parents[1])}
    site = RunningSite(folder, environment=environment)
    site.command("migrate", "--skip-checks")
    command = [sys.executable, "-m", "celery", "-q", "-A", "crowdsite.celery", "worker", "--queues", "shards"]
    workers = [
        subprocess.Popen(
            [*command, "--concurrency", "1", "--hostname", f"helper{number}"],
            env=site.environment | {"OPENBLAS_NUM_THREADS": "1"},
            cwd=folder,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        for number in range(count)
    ]
    try:
        yield site, [worker.pid for worker in workers]
    finally:
        for worker in workers:
            if worker.poll() is None:
                os.killpg(worker.pid, signal.SIGKILL)
            worker.wait()


def compare(site: RunningSite, count: int, cases: list[dict[str, Any]]) -> list[dict[str, Any]]:
    script = f"from benchmarks.cluster import inside_the_site; inside_the_site({count}, {cases!r})"
    return [json.loads(line) for line in site.python(script).splitlines()]


def inside_the_site(count: int, cases: list[dict[str, Any]]) -> None:
    from crowdsite.consensus import cluster
    from crowdsite.consensus.models import Run
    from tests.support.making import make_project

    job = Run.objects.create(project=make_project(), status=Run.Status.RUNNING)
    for case in cases:
        wait_for(lambda: cluster.free_helpers() == count, 120)
        print(json.dumps(_fit_each_way(job, count, **case)))


def _fit_each_way(job: Any, count: int, kind: str, answers: int, kill: int | None = None) -> dict[str, Any]:
    """`kill` names a worker to kill after the second pass."""
    from aggregation import fit, simulate
    from crowdsite.consensus import cluster

    make = simulate.label_sets if kind == "labels" else simulate.categories
    made = make(items=answers // 5, workers=max(answers // 1000, 20), labels=20, per_item=5).answers

    def progress(number: int, *_: float) -> None:
        if kill and number == 2:
            cluster.PATIENCE_SECONDS = 2
            os.killpg(kill, signal.SIGKILL)

    marks = [time.monotonic()]
    alone = fit(made)
    marks.append(time.monotonic())
    fit(made, threads=2)
    marks.append(time.monotonic())
    cluster.free_helpers()  # asking is part of the cost
    with cluster.lending(job, threads=1, helpers=count) as executor:
        shared = fit(made, executor=executor, progress=progress)
    marks.append(time.monotonic())
    return dict(zip(("alone", "threads", "shared"), np.diff(marks), strict=True)) | {
        "difference": float(np.abs(alone.posterior - shared.posterior).max()),
        "passes": [alone.iterations, shared.iterations],
        "taken back": executor.taken_back,
    }
