"""Many simulated workers at once, with no time to think, while aggregation runs."""

import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks._load import PER_ITEM, Crowd, running
from tests.support.running import wait_for

SIZES = [("PostgreSQL", 200, 100_000), ("SQLite", 50, 20_000)]
LONGEST_SECONDS = 3600


def run(datasets: Path | None, output: Path) -> None:
    for number, (database, workers, answers) in enumerate(SIZES):
        with tempfile.TemporaryDirectory() as folder:
            found = {"database": database, "workers": workers} | measure(
                database, workers, answers, Path(folder)
            )
        if not number:
            print(f"| {' | '.join(found)} |\n|{'---|' * len(found)}")
        print(f"| {' | '.join(map(str, found.values()))} |", flush=True)


def measure(database: str, workers: int, answers: int, folder: Path) -> dict[str, float]:
    items = answers // PER_ITEM
    with running(database, folder) as stack:
        crowd = Crowd(stack, workers=workers, items=items)
        started, cpu = time.monotonic(), stack.cpu_seconds()
        with crowd:
            wait_for(lambda: len(crowd.acknowledged) >= answers or not crowd.working, LONGEST_SECONDS)
            seconds, cpu = time.monotonic() - started, stack.cpu_seconds() - cpu
        wait_for(
            lambda: stack.value("SELECT MAX(answers) FROM consensus_run") == len(crowd.acknowledged), 180
        )
        results = crowd.table("results")
        median, slow = np.percentile(crowd.waits, [50, 99])
        return {
            "answers": len(crowd.acknowledged),
            "per second": round(len(crowd.acknowledged) / seconds),
            "CPU ms each": round(1000 * cpu / len(crowd.acknowledged), 1),
            "median ms": round(1000 * median),
            "p99 ms": round(1000 * slow),
            "runs": stack.value("SELECT COUNT(*) FROM consensus_run WHERE published"),
            "failed runs": stack.value("SELECT COUNT(*) FROM consensus_run WHERE status = 'failed'"),
            "results": len(results),
            "server errors": crowd.errors.total(),
        } | crowd.audit()
