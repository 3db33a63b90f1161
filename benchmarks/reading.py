"""Reading and writing simulated answers, beside pandas, with the memory that streaming takes."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from aggregation.reading import load_answers

# The kernel's own high-water mark: ru_maxrss would start from the parent's.
PEAK = "print(next(int(l.split()[1]) >> 10 for l in open('/proc/self/status') if 'VmHWM' in l))"
STREAM = """
import sys
from aggregation.reading import AnswerFile
from aggregation.writing import write_table
with AnswerFile(sys.argv[1]) as file:
    write_table(sys.argv[2], ["item", "worker", "labels"], (row[1:4] for row in file.rows()))
"""


def simulated(answers: int) -> pd.DataFrame:
    chance, items = np.random.default_rng(0), answers // 5
    workers = np.repeat(chance.integers(0, 2_000, items), 5) + np.tile(np.arange(5), items)
    labels = chance.integers(0, 5, answers)
    return pd.DataFrame({"item": np.repeat(np.arange(items), 5), "worker": workers, "label": labels})


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def factorize(frame: pd.DataFrame) -> object:
    return [frame[column].factorize() for column in frame]


def run(datasets: Path | None, output: Path) -> None:
    numbers = simulated(1_000_000)
    texts = pd.DataFrame({name: name[0] + numbers[name].astype(str) for name in numbers})
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "answers.csv")
        texts.to_csv(path, index=False)
        print("| A million answers | `load_answers`, CPU s | pandas reads and factorizes, CPU s |")
        print("|---|---|---|")
        for name, source, peer in [
            ("Frame of numbers", numbers, partial(factorize, numbers)),
            ("Frame of texts", texts, partial(factorize, texts)),
            ("CSV file", path, lambda: factorize(pd.read_csv(path, dtype=str))),
        ]:
            print(f"| {name} | {seconds(partial(load_answers, source)):.2f} | {seconds(peer):.2f} |")
        print("\n| Streamed from CSV to | Peak MB, 100,000 answers | Peak MB, a million |\n|---|---|---|")
        for format in ("csv", "parquet"):
            peaks = []
            for size in (100_000, 1_000_000):
                texts.head(size).to_csv(path, index=False)
                command = [sys.executable, "-c", STREAM + PEAK, str(path), f"{folder}/out.{format}"]
                peaks.append(subprocess.check_output(command, text=True).strip())
            print(f"| {format} | {' | '.join(peaks)} |")
