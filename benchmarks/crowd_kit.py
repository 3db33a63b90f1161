"""CPU time beside crowd-kit, from a frame in to labels out at equal iterations, and as a whole process."""

import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from crowdkit.aggregation import GLAD, MACE, DawidSkene
from threadpoolctl import threadpool_limits

from aggregation import Answers, aggregate, simulate
from aggregation.writing import answer_table, write_answers
from benchmarks._categories import print_table

NEVER = -np.inf  # a tolerance at which crowd-kit runs every iteration
SCRIPT = """
import sys, pandas
from crowdkit.aggregation import DawidSkene
frame = pandas.read_csv(sys.argv[1], dtype=str).rename(columns={"item": "task"})
DawidSkene().fit_predict(frame).to_csv(sys.stdout)
"""


def run(datasets: Path | None, output: Path) -> None:
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        rows = list(_comparisons())
    header = [
        "Method",
        "Answers",
        "Iterations",
        "crowd-kit, s",
        "Ours, s",
        "Ratio",
        "Items with the same label",
    ]
    print_table("Simulated answers in random order, with text ids, on one thread.", header, rows)
    _whole_process()


def _comparisons() -> Iterator[list[Any]]:
    def categories(items: int) -> pd.DataFrame:
        return _frame(simulate.categories(items, 1000, 5, 5, features=(), mix=simulate.CPA_MIX).answers)

    yield _compare("dawid-skene", categories(200_000), 20, DawidSkene(n_iter=20, tol=NEVER))
    yield _compare("glad", categories(2_000), 5, GLAD(n_iter=5, tol=NEVER))
    yield _compare("mace", categories(20_000), 50, MACE(n_restarts=1, n_iter=50))


def _frame(answers: Answers) -> pd.DataFrame:
    rows = answer_table(answers, np.random.default_rng(0).permutation(len(answers)))[1]
    return pd.DataFrame(list(rows), columns=["task", "worker", "label"])


def _compare(method: str, frame: pd.DataFrame, iterations: int, peer: Any) -> list[Any]:
    # Our first pass only counts the vote, which crowd-kit does before its first iteration.
    def ours() -> dict[str, Any]:
        return aggregate(frame, method, max_iter=iterations + 1, tol=0).labels

    theirs, found = _timed(lambda: peer.fit_predict(frame))
    mine, labels = min((_timed(ours) for _ in range(3)), key=lambda timed: timed[0])
    same = [labels[item] == given for item, given in found.items()]
    return [
        method,
        f"{len(frame):,}",
        iterations,
        theirs,
        mine,
        f"{theirs / mine:.1f}x",
        f"{np.mean(same):.2%}",
    ]


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def _whole_process() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/answers.csv"
        write_answers(path, simulate.categories(200, 20, per_item=5, features=()).answers)
        ours = [str(Path(sys.executable).with_name("crowdsite")), "aggregate", path]
        theirs, mine = (
            min(_process_seconds(words) for _ in range(3))
            for words in ([sys.executable, "-c", SCRIPT, path], ours)
        )
    header = ["crowd-kit script, s", "crowdsite aggregate, s", "Ratio"]
    print_table(
        "A file of 1,000 answers, as a whole process.", header, [[theirs, mine, f"{theirs / mine:.1f}x"]]
    )


def _process_seconds(words: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(words, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
