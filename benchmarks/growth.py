"""Whether the cost of an answer, and of a refresh, stays flat as a project grows."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def run(datasets: Path | None, output: Path) -> None:
    print("| Items | The worker's answers on open items | CPU per answer, ms | Ratio | First request, ms |")
    print("|--:|--:|--:|--:|--:|")
    smallest = None
    for items, answered in [(1000, 0), (100_000, 0), (1_000_000, 0), (100_000, 50_000)]:
        found = measure("answering", items, answered)
        smallest = smallest or found["each"]
        ratio = found["each"] / smallest
        print(f"| {items:,} | {answered:,} | {found['each']:.2f} | {ratio:.2f} | {found['first']:.0f} |")
    print("\n| Kind | Answers | Cold run, s | Refresh after 1% more, s | Ratio |\n|---|--:|--:|--:|--:|")
    for kind in ("category", "labels"):
        found = measure("refreshing", kind, 200_000)
        cold, warm = found["cold"], found["warm"]
        print(f"| {kind} | {found['answers']:,} | {cold:.1f} | {warm:.1f} | {warm / cold:.2f} |", flush=True)


def measure(*arguments: object) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "benchmarks._growth_site", *map(str, arguments)]
        return json.loads(subprocess.check_output(command, env=os.environ | {"CROWDSITE_DATA_DIR": folder}))
