"""What the benchmarks of aggregation share: real category sets, scores and Markdown tables."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from aggregation import Answers, Consensus
from aggregation.api import load, load_gold
from aggregation.recoding import take
from aggregation.result_tables import item_scores

BINS = 10


def real_sets(datasets: Path) -> Iterator[tuple[str, Answers, dict[str, Any]]]:
    for folder in sorted((datasets / "single").iterdir(), key=lambda path: path.name.lower()):
        answers = load(folder / "answers.csv")
        yield folder.name, answers, load_gold(folder / "truth.csv", answers)


def accuracy(consensus: Consensus, truth: dict[str, Any]) -> float:
    return float(item_scores(consensus, truth)[1].mean())


def calibration_error(consensus: Consensus, truth: dict[str, Any]) -> float:
    """The expected calibration error over ten equal bins of confidence, on items that were not gold."""
    items, right = item_scores(consensus, truth)
    confidence = consensus.certainty[items]
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(items))


def thinned(answers: Answers, per_item: int, seed: int = 0) -> Answers:
    """At most `per_item` answers of each item, drawn at random."""
    order = np.lexsort((np.random.default_rng(seed).random(len(answers)), answers.item))
    item = answers.item[order]
    return take(answers, order[np.arange(len(item)) - np.searchsorted(item, item) < per_item])


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]], mean: bool = False) -> None:
    rows = list(rows)
    if mean:
        rows.append(["**mean**", *np.mean([row[1:] for row in rows], axis=0)])
    print(f"{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(f'{cell:.3f}' if isinstance(cell, float) else str(cell) for cell in row)} |")
    print(flush=True)
