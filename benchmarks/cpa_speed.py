"""CPA's speed beside crowd-kit, and how its time and memory grow."""

import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from aggregation import aggregate, fit, simulate
from aggregation.label_sets import measured_f1
from aggregation.recoding import take
from benchmarks._categories import print_table

ITERATIONS, PER_ITEM = 10, 5
# A process per size, for its peak memory. The kernel's own mark, since ru_maxrss starts from the parent's.
MEASURE = f"""
import sys, time
from aggregation import fit, simulate
answers, workers, labels = map(int, sys.argv[1:])
made = simulate.label_sets(answers // {PER_ITEM}, workers, labels, {PER_ITEM}, clusters=20)
started = time.process_time()
fit(made.answers, "cpa", max_iter={ITERATIONS}, tol=0)
print(time.process_time() - started)
print(next(int(line.split()[1]) >> 10 for line in open("/proc/self/status") if "VmHWM" in line))
"""
SIZES = [(100_000, 1000, 20), (1_000_000, 1000, 20), (10_000_000, 1000, 20), (100_000, 10_000, 1450)]


def timed(work):
    started = time.process_time()
    return work(), time.process_time() - started


def beside_crowd_kit() -> None:
    from crowdkit.aggregation import BinaryRelevance, DawidSkene

    made = simulate.label_sets(100_000 // PER_ITEM, 1000, 80, PER_ITEM, clusters=20)
    answers, names = made.answers, np.array(made.answers.labels)
    sets = [names[codes].tolist() for codes in np.split(answers.ticked.indices, answers.ticked.indptr[1:-1])]
    frame = pd.DataFrame({"task": answers.item, "worker": answers.worker, "labels": sets})

    def f1(labels) -> float:
        chosen = np.zeros(made.true.shape, bool)
        for item, found in labels.items():
            chosen[int(item)] = np.isin(names, list(found))
        return float(measured_f1(chosen, made.true.toarray()).mean())

    peer = BinaryRelevance(DawidSkene(n_iter=ITERATIONS, tol=-np.inf))
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        theirs, their_time = timed(lambda: peer.fit_predict(frame.rename(columns={"labels": "label"})))
    rows = [
        [
            f"crowd-kit BinaryRelevance(DawidSkene), {ITERATIONS} iterations",
            f"{their_time:.1f}",
            "",
            f1(theirs),
        ]
    ]
    for name, limits in (
        (f"{ITERATIONS} iterations", {"max_iter": ITERATIONS, "tol": 0}),
        ("until settled", {}),
    ):
        ours, seconds = timed(lambda limits=limits: aggregate(frame, "cpa", threads=1, **limits).labels)
        rows.append([f"cpa, {name}", f"{seconds:.1f}", f"{their_time / seconds:.1f}x", f1(ours)])
    print_table(
        "100,000 simulated answers with 80 labels, from a frame in to labels out.",
        ["Method", "CPU seconds", "Faster", "F1"],
        rows,
    )

    earlier = take(answers, np.flatnonzero(np.arange(len(answers)) % 100))
    cold, cold_time = timed(lambda: fit(earlier))
    warm, warm_time = timed(lambda: fit(answers, warm=cold.state))
    rows = [
        ["cold", cold.iterations, f"{cold_time:.1f}"],
        ["warm, 1% more answers", warm.iterations, f"{warm_time:.1f}"],
    ]
    print_table("Refitting the same answers.", ["Start", "Iterations", "CPU seconds"], rows)


def growth(answers: int, workers: int, labels: int) -> list[str]:
    command = [sys.executable, "-c", MEASURE, str(answers), str(workers), str(labels)]
    seconds, megabytes = map(float, subprocess.check_output(command).split())
    sizes = [f"{each:,}" for each in (answers, workers, labels)]
    return [*sizes, f"{seconds:.1f}", f"{1e6 * seconds / answers:.1f}", f"{megabytes:,.0f}"]


def run(datasets: Path | None, output: Path) -> None:
    beside_crowd_kit()
    header = ["Answers", "Workers", "Labels", "CPU seconds", "µs per answer", "MB"]
    print_table(
        f"`cpa` at {ITERATIONS} iterations. Memory is the whole process's peak, simulation included.",
        header,
        (growth(*size) for size in SIZES),
    )
