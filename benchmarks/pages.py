"""Each page's and call's time at a million answers, beside its time at 10,000. The aim is 3x or less."""

from pathlib import Path

from benchmarks._scratch import DATABASES, measure

# Items and workers, at five answers per item.
SIZES = (2_000, 100), (200_000, 5_000)
KINDS = {"category": "Category", "labels": "Label set"}


def run(datasets: Path | None, output: Path) -> None:
    for database in DATABASES:
        times = [[measure(database, "_pages_site", kind, *size) for size in SIZES] for kind in KINDS]
        print(f"| {database}, ms |", *(f"{name}: 10,000 | 1,000,000 | Ratio |" for name in KINDS.values()))
        print("|---|" + "--:|" * 3 * len(KINDS))
        for page in times[0][0]:
            pairs = [(small[page], large[page]) for small, large in times]
            print(f"| {page} |", *(f"{few:.0f} | {many:.0f} | {many / few:.1f} |" for few, many in pairs))
        print(flush=True)
