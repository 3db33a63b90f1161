"""A large fit across Celery workers: CPA's Algorithm 3.

The run keeps some shards and lends the rest out, one share to each free worker. A worker holds its share for
the whole fit, so only parameters and statistics travel between passes, and they go through storage. The
passes are deterministic: if a worker falls silent, the run replays that share itself and carries on.
"""

import json
import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import count, pairwise

import numpy as np
from celery import current_task
from django.conf import settings
from kombu.exceptions import OperationalError as BrokerError
from redis import RedisError

from aggregation import methods
from aggregation.arrays import Arrays, add
from aggregation.drivers.executors import Executor, Threads
from aggregation.fitting import MOST_THREADS, one_blas_thread
from aggregation.models.base import Model, Problem
from crowdsite.celery import app
from crowdsite.common.codes import new_key
from crowdsite.common.jobs import send
from crowdsite.consensus.cluster_storage import Box, clear
from crowdsite.consensus.models import Run

logger = logging.getLogger(__name__)

TASK, QUEUE = "crowdsite.consensus.tasks.map_shards", "shards"
# A smaller share takes longer to send than to fit: see benchmarks/cluster.py.
SHARE_ANSWERS = 250_000
MOST_HELPERS = 32
# A worker is given up on when it is this late, or three times as slow as the run's own share.
PATIENCE_SECONDS = 10.0
FINISHED = "finished"  # stands in for the parameters after the last pass


@contextmanager
def executor_for(run: Run, answers: int, *, warm: bool) -> Iterator[Executor | None]:
    """None leaves the fit to this machine's threads. So does a warm fit: it has too few passes."""
    threads = min(os.cpu_count() or 1, MOST_THREADS)
    wanted = 0 if warm else min(answers // SHARE_ANSWERS - threads, MOST_HELPERS)
    helpers = min(wanted, free_helpers()) if wanted > 0 else 0
    if not helpers:
        yield None
        return
    with lending(run, threads=threads, helpers=helpers) as cluster:
        yield cluster


@contextmanager
def lending(run: Run, *, threads: int, helpers: int) -> Iterator["Cluster"]:
    folder = f"fits/{run.project_id}/shared"
    clear(folder)  # of a run that was killed
    try:
        yield Cluster(run, folder, threads, helpers)
    finally:
        clear(folder)


def free_helpers() -> int:
    """How many idle processes other workers have for shards."""
    if settings.EMBEDDED_BROKER_SOCKET:
        return 0
    own = current_task.request.hostname if current_task else None
    try:
        queues = app.control.inspect(timeout=0.5).active_queues() or {}
        names = [name for name in queues if name != own and QUEUE in [q["name"] for q in queues[name]]]
        if not names:
            return 0
        asking = app.control.inspect(names, timeout=2)
        sizes, busy = asking.stats() or {}, asking.active() or {}
    except (BrokerError, RedisError):
        return 0
    return sum(
        max(sizes[name]["pool"]["max-concurrency"] - len(busy[name]), 0) for name in sizes.keys() & busy
    )


class Cluster:
    def __init__(self, run: Run, folder: str, threads: int, helpers: int) -> None:
        self.run, self.folder, self.threads = run, folder, threads
        self.shards = threads + helpers
        self.taken_back = 0

    def load(self, method: str, model: Model, shards: list[Arrays]) -> None:
        self.method, self.model, self.passes = method, model, 0
        self.box = Box(f"{self.folder}/{new_key()}")
        cuts = [len(shards) * slot // self.shards for slot in (0, *range(self.threads, self.shards + 1))]
        self.shares = [shards[start:end] for start, end in pairwise(cuts) if start < end]
        about = json.dumps({"method": method, "problem": asdict(model.problem)})
        for number, share in enumerate(self.shares[1:], 1):
            self.box.put(f"share{number}", [{"about": np.array(about)}, *share])
            send(TASK, self.run.pk, self.box.prefix, number)
        self.local: dict[int, Threads] = {}
        self._work_here(0, passes=0)

    def map(self, parameters: Arrays) -> list[Arrays]:
        self.box.put(f"parameters{self.passes}", [parameters])
        statistics = self._gather(f"statistics{self.passes}", lambda threads: threads.map(parameters))
        self.passes += 1
        return statistics

    def posteriors(self) -> list[Arrays]:
        self.box.put(f"parameters{self.passes}", [{FINISHED: np.array(True)}])
        return self._gather("posteriors", Threads.posteriors)

    def _gather(self, name: str, work: Callable[[Threads], list[Arrays]]) -> list[Arrays]:
        started = time.monotonic()
        parts = {number: work(threads) for number, threads in self.local.items()}
        deadline = time.monotonic() + max(PATIENCE_SECONDS, 3 * (time.monotonic() - started))
        for number in range(len(self.shares)):
            if number in parts:
                continue
            found = self.box.wait_for(f"{name}-{number}", while_=lambda: time.monotonic() < deadline)
            if found is None:
                logger.warning("%s heard nothing of share %d, and fits it itself", self.run, number)
                self.taken_back += 1
                found = work(self._work_here(number, self.passes))
            parts[number] = found
        return [part for number in sorted(parts) for part in parts[number]]

    def _work_here(self, number: int, passes: int) -> Threads:
        self.local[number] = threads = Threads(self.threads)
        threads.load(self.method, self.model, self.shares[number])
        for earlier in range(passes):
            threads.map(*self.box.read(f"parameters{earlier}"))
        return threads


def map_shards(run_id: int, prefix: str, number: int) -> None:
    """A helper's side. It leaves when the fit or its run is over."""
    box, running = Box(prefix), Run.objects.filter(pk=run_id, status=Run.Status.RUNNING)
    found = box.wait_for(f"share{number}", while_=lambda: False)
    if found is None:
        return
    about, threads = json.loads(str(found[0]["about"])), Threads()
    problem = about["problem"]
    problem |= {"features": tuple(problem["features"]), "hints": tuple(map(tuple, problem["hints"]))}
    with one_blas_thread():
        threads.load(about["method"], methods.build(about["method"], Problem(**problem)), found[1:])
        for turn in count():
            given = box.wait_for(
                f"parameters{turn}", while_=lambda: box.has(f"share{number}") and running.exists()
            )
            if given is None:
                return
            if FINISHED in given[0]:
                kept = [{k: v for k, v in part.items() if k[0] != "_"} for part in threads.posteriors()]
                box.put(f"posteriors-{number}", kept)
                return
            box.put(f"statistics{turn}-{number}", [add(threads.map(given[0]))])
