"""Each page's CPU time at a million answers, beside its time at 10,000. The aim is a ratio of 3 or less."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

# Items and workers, at five answers per item.
SMALL, LARGE = (2_000, 100), (200_000, 5_000)
KINDS = {"category": "Category", "labels": "Label set"}


def measure(kind: str, size: tuple[int, int]) -> dict[str, float]:
    """Each size gets a SQLite site of its own, so that the pages about the whole site grow too."""
    inherited = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "benchmarks._pages_site", kind, *map(str, size)]
        return json.loads(subprocess.check_output(command, env=inherited | {"CROWDSITE_DATA_DIR": folder}))


def run(datasets: Path | None, output: Path) -> None:
    times = [(measure(kind, SMALL), measure(kind, LARGE)) for kind in KINDS]
    print("| Page |", *(f"{name}: 10,000 | 1,000,000 | Ratio |" for name in KINDS.values()))
    print("|---|" + "--:|" * 3 * len(KINDS))
    for page in times[0][0]:
        pairs = [(small[page], large[page]) for small, large in times]
        print(f"| {page} |", *(f"{few:.0f} ms | {many:.0f} ms | {many / few:.1f} |" for few, many in pairs))
