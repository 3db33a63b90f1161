"""How a fit's time and memory grow with the answers, and what threads, a warm start and a stream save."""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from aggregation import Online, fit, simulate
from aggregation.recoding import compact, take
from benchmarks._categories import accuracy, print_table

PASSES = 10


def run(datasets: Path | None, output: Path) -> None:
    rows = []
    for answers in (100_000, 1_000_000, 10_000_000):
        seconds, peak, added = _in_a_new_process(answers, answers // 500, 5)
        rows.append([f"{answers:,}", seconds, seconds / answers * 1e6, peak, round(added * 2**20 / answers)])
    header = ["Answers", "CPU, s", "µs per answer", "Peak, MB", "Bytes per answer"]
    print_table(f"`glaf`, {PASSES} passes, five simulated answers per item and 500 per worker.", header, rows)
    rows = [[f"{size:,}", *_in_a_new_process(size, 10_000, 1_000, True)[:2]] for size in (100_000, 500_000)]
    title = "The same with 1,000 categories and 10,000 workers, and with worker quality and the summary."
    print_table(title, ["Answers", "CPU, s", "Peak, MB"], rows)
    _threads_and_warm_starts()
    _stream()


def _simulation(kind: str, answers: int, workers: int, labels: int) -> simulate.Simulation:
    if kind == "labels":
        return simulate.label_sets(answers // 5, workers, labels, 5)
    return simulate.categories(answers // 5, workers, labels, 5, features=(), mix=simulate.CPA_MIX)


def _in_a_new_process(*settings: Any) -> tuple[float, int, int]:
    # A fork server's children start small, whatever this process has grown to.
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(_measure, *settings).result()


def _measure(size: int, workers: int, labels: int, explain: bool = False) -> tuple[float, int, int]:
    """CPU seconds, the process's peak in MB, and how much of that came with the answers and the fit."""
    fit(_simulation("category", 100, 10, 5).answers)
    idle, answers = _peak(), _simulation("category", size, workers, labels).answers
    start = time.process_time()
    consensus = fit(answers, max_iter=PASSES, tol=0)
    if explain:
        assert len(consensus.workers) == consensus.summary["workers"]
    return time.process_time() - start, _peak(), _peak() - idle


def _peak() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)


def _threads_and_warm_starts() -> None:
    rows = []
    for kind, method, labels, size in (
        ("category", "glaf", 5, 1_000_000),
        ("category", "glaf", 5, 5_000_000),
        ("category", "dawid-skene", 5, 5_000_000),
        ("labels", "cpa", 20, 1_000_000),
    ):
        answers = _simulation(kind, size, 2_000, labels).answers
        earlier = fit(
            take(answers, np.flatnonzero(np.random.default_rng(0).random(len(answers)) > 0.01)), method
        )
        one, two, warm = (
            min(_wall_seconds(answers, method, **settings) for _ in range(2))
            for settings in ({"threads": 1}, {"threads": 2}, {"warm": earlier.state})
        )
        rows.append(
            [
                f"{method}, {size:,}",
                one[0],
                two[0],
                f"{one[0] / two[0]:.2f}x",
                warm[0],
                f"{warm[1]} of {one[1]}",
            ]
        )
    header = [
        "Method, answers",
        "One thread, s",
        "Two, s",
        "Ratio",
        "Warm after 1% new answers, s",
        "Its passes",
    ]
    print_table("Wall time to convergence. Threads need an idle machine.", header, rows)


def _wall_seconds(*arguments: Any, **settings: Any) -> tuple[float, int]:
    start = time.perf_counter()
    passes = fit(*arguments, **settings).iterations
    return time.perf_counter() - start, passes


def _stream() -> None:
    rows = []
    for kind, labels in (("category", 5), ("labels", 20)):
        simulation, learner = _simulation(kind, 500_000, 1_000, labels), Online()
        answers = simulation.answers
        for part in np.array_split(np.random.default_rng(0).permutation(len(answers)), 10):
            learner.partial_fit(compact(take(answers, part))[0])
        found = fit(answers, "vote"), fit(answers), fit(answers, online=True), learner.consensus()
        rows.append([kind, *(accuracy(each, simulation.truth) for each in found)])
    header = ["Kind", "vote", "auto", "--online", "partial_fit, in random order"]
    print_table("Accuracy or F1 on 500,000 simulated answers, learned in ten batches.", header, rows)
