"""What the label-set benchmarks share: sets with a truth, and scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from aggregation import Answers, Consensus, simulate
from aggregation.known import code_known
from aggregation.label_sets import measured_f1
from aggregation.online import Online
from aggregation.reading import load_answers, load_truth
from aggregation.recoding import take


@dataclass(frozen=True)
class Case:
    name: str
    answers: Answers
    truth: np.ndarray  # items × labels
    scored: np.ndarray  # per item: it has a truth

    @classmethod
    def simulated(cls, name: str, made: simulate.Simulation) -> "Case":
        return cls(name, made.answers, made.true.toarray(), np.ones(len(made.answers.items), bool))

    def chosen(self, consensus: Consensus) -> np.ndarray:
        """The chosen labels in this case's order of items, which online learning does not keep."""
        codes = {name: code for code, name in enumerate(self.answers.items)}
        chosen = np.zeros_like(self.truth)
        chosen[[codes[name] for name in consensus.answers.items]] = consensus.chosen.toarray()
        return chosen

    def scores(self, consensus: Consensus) -> np.ndarray:
        return measured_f1(self.chosen(consensus), self.truth)

    def f1(self, consensus: Consensus) -> float:
        return float(self.scores(consensus)[self.scored].mean())


def real_cases(datasets: Path | None) -> list[Case]:
    cases = []
    for folder in sorted(datasets.glob("multilabel/*/")) if datasets else []:
        answers, known = code_known(
            load_answers(folder / "answers.csv"), load_truth(folder / "truth.csv"), None
        )
        cases.append(Case(folder.name, answers, known.truth.toarray(), known.fixed))
    return cases


def simulated_cases() -> list[Case]:
    return [
        Case.simulated("simulated: the paper's crowd", simulate.label_sets(per_item=3)),
        Case.simulated("simulated: weak and biased", simulate.label_sets(per_item=5, mix=simulate.WEAK_MIX)),
        Case.simulated("simulated: independent labels", simulate.label_sets(per_item=3, dependency=0)),
        Case.simulated("simulated: 30 of 81 offered", simulate.label_sets(labels=81, per_item=4, offered=30)),
        shared_mistakes("simulated: shared mistakes, a team of 3", 3, 3),
        shared_mistakes("simulated: shared mistakes, 7 answers", 40, 7),
        shared_mistakes("simulated: shared mistakes, 30 answers", 40, 30),
    ]


def shared_mistakes(name: str, workers: int, per_item: int, items: int = 600, labels: int = 10) -> Case:
    """A crowd unlike CPA's: all see one noisy signal per label, each with a threshold of their own."""
    case = Case.simulated(
        name, simulate.label_sets(items, workers, labels, per_item, set_size=2, dependency=0.7)
    )
    random, item, worker = np.random.default_rng(0), case.answers.item, case.answers.worker
    signal = 2.8 * (case.truth - 0.5) + random.normal(0, 1, case.truth.shape)
    threshold = random.normal(0.3, 0.4, (workers, 1)) + random.normal(0, 0.3, (workers, labels))
    noise = random.uniform(0.4, 1.3, (workers, 1))[worker] * random.normal(size=(len(item), labels))
    return replace(
        case, answers=replace(case.answers, ticked=csr_array(signal[item] + noise > threshold[worker]))
    )


def arrivals(answers: Answers, whole_items: bool, seed: int = 0) -> list[np.ndarray]:
    """The rows in ten parts: answers in a random order, or items in a random order."""
    random = np.random.default_rng(seed)
    turn = random.random(len(answers.items))[answers.item] if whole_items else random.random(len(answers))
    return np.array_split(np.argsort(turn, kind="stable"), 10)


def streamed(answers: Answers, parts: Sequence[np.ndarray]) -> Consensus:
    """Learns from each part as it comes, and never sees it again."""
    online = Online("cpa", batch=1)
    for rows in parts:
        online.partial_fit(take(answers, rows))
    return online.consensus()
