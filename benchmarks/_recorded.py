"""The real answer sets that the collection benchmarks replay."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from aggregation import Answers, Consensus
from aggregation.judging import row_scores
from aggregation.known import code_known
from aggregation.reading import load_answers, load_truth

FEWEST_TRUTHS, FEWEST_WORKERS = 100, 10
GROUPS = {"category": "category sets", "labels": "label sets"}


@dataclass(frozen=True)
class Recorded:
    name: str
    answers: Answers
    truth: csr_array
    scored: np.ndarray  # per item: it has a truth

    @property
    def five(self) -> int:
        """The answers that a vote of five uses: fewer where an item has fewer."""
        return int(np.minimum(np.bincount(self.answers.item), 5).sum())

    def scores(self, consensus: Consensus) -> np.ndarray:
        return row_scores(consensus.chosen, self.truth)

    def score(self, consensus: Consensus) -> float:
        return float(self.scores(consensus)[self.scored].mean())


def recorded_sets(datasets: Path | None) -> list[Recorded]:
    """The sets that a crowd made, and that have enough truths to score. Category sets come first."""
    found = []
    for group in ("single", "multilabel") if datasets else ():
        for folder in sorted(datasets.glob(f"{group}/*/"), key=lambda path: path.name.lower()):
            truth = load_truth(folder / "truth.csv")
            answers, known = code_known(load_answers(folder / "answers.csv"), truth, None)
            if known.fixed.sum() >= FEWEST_TRUTHS and len(answers.workers) >= FEWEST_WORKERS:
                found.append(Recorded(folder.name, answers, known.truth, known.fixed))
    return found
