"""Whether the cost of an answer, and of a refresh, stays flat as a project grows."""

from pathlib import Path

from benchmarks._scratch import DATABASES, measure

# Items, and how many of them the worker has answered that are still open.
SIZES = (1000, 0), (100_000, 0), (1_000_000, 0), (100_000, 50_000)


def run(datasets: Path | None, output: Path) -> None:
    print("| Database | Items | The worker's answers on open items | Per answer, ms | Ratio | First, ms |")
    print("|---|--:|--:|--:|--:|--:|")
    for database in DATABASES:
        times = [measure(database, "_growth_site", "answering", *size) for size in SIZES]
        for (items, answered), found in zip(SIZES, times, strict=True):
            each = f"{found['each']:.2f} | {found['each'] / times[0]['each']:.2f}"
            print(f"| {database} | {items:,} | {answered:,} | {each} | {found['first']:.0f} |", flush=True)
    print("\n| Database | Kind | Answers | Cold run, s | Refresh after 1% more, s | Ratio |")
    print("|---|---|--:|--:|--:|--:|")
    for database in DATABASES:
        for kind in ("category", "labels"):
            found = measure(database, "_growth_site", "refreshing", kind, 200_000)
            times = f"{found['cold']:.1f} | {found['warm']:.1f} | {found['warm'] / found['cold']:.2f}"
            print(f"| {database} | {kind} | {found['answers']:,} | {times} |", flush=True)
