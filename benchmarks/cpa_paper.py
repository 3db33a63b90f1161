"""The CPA paper's experiments (Figs. 3 to 6 and 8), on simulated crowds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from matplotlib.figure import Figure
from scipy.sparse import csr_array

from aggregation import Answers, Consensus, fit, simulate
from aggregation.models.cpa import CPA
from aggregation.recoding import take
from benchmarks._categories import print_table
from benchmarks._label_sets import Case, arrivals, streamed

METHODS = ["vote", "dawid-skene", "cbcc", "cpa-paper", "cpa"]
SEEDS = 2

Experiment = Callable[[float, int], tuple[Case, dict[str, Consensus]]]


def crowd(seed: int, per_item: int = 6, **options) -> Case:
    return Case.simulated("", simulate.label_sets(600, 60, 20, per_item, seed=seed, **options))


def compared(case: Case, answers: Answers) -> tuple[Case, dict[str, Consensus]]:
    return case, {method: fit(answers, method) for method in METHODS}


def sparsity(removed: float, seed: int):
    case = crowd(seed)
    kept = np.random.default_rng(seed + 1).random(len(case.answers)) >= removed
    return compared(case, take(case.answers, np.flatnonzero(kept)))


def spammers(share: float, seed: int):
    case = crowd(seed, 4, mix={simulate.RELIABLE: 0.43, simulate.SLOPPY: 0.32})
    return compared(case, simulate.with_spammers(case.answers, share, seed))


def dependency(strength: float, seed: int):
    case = crowd(seed, 3, dependency=strength)
    return compared(case, case.answers)


def restored_labels(share: float, seed: int):
    """The paper's own test of dependency: answers with a true label get some of their missing ones back."""
    case = crowd(seed, 3)
    ticked, truth = case.answers.ticked.toarray(), case.truth[case.answers.item]
    drawn = np.random.default_rng(seed + 1).random(truth.shape) < share
    restored = truth & drawn & (ticked & truth).any(axis=1, keepdims=True)
    return compared(case, replace(case.answers, ticked=csr_array(ticked | restored)))


def arrival(share: float, seed: int):
    case = crowd(seed)
    parts = arrivals(case.answers, whole_items=False, seed=seed + 1)[: round(10 * share)]
    arrived = take(case.answers, np.concatenate(parts))
    return case, {
        "vote": fit(arrived, "vote"),
        "cpa online": streamed(case.answers, parts),
        "cpa": fit(arrived),
    }


def model_parts(per_item: float, seed: int):
    case, results = Case.simulated("", simulate.label_sets(600, 200, 20, int(per_item), seed=seed)), {}
    for part in ("communities", "clusters"):
        with patch.object(CPA, part, 1):
            results[f"without {part}"] = fit(case.answers)
    return case, results | {"cpa": fit(case.answers)}


def precision_and_recall(case: Case, consensus: Consensus) -> list[float]:
    """Means over items. An empty set has no precision to its credit, since every item has a true label."""
    chosen = case.chosen(consensus)
    overlap = (chosen & case.truth).sum(axis=1)
    return [np.mean(overlap / np.maximum(each.sum(axis=1), 1)) for each in (chosen, case.truth)]


def report(experiment: Experiment, axis: str, steps: Sequence[float], output: Path) -> None:
    found = []
    for seed in range(SEEDS):
        runs = [experiment(step, seed) for step in steps]
        found.append([[precision_and_recall(case, each) for each in fits.values()] for case, fits in runs])
    scores = np.mean(found, axis=0)
    names, path = list(runs[0][1]), output / f"cpa_{experiment.__name__}.png"
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for plot, measure, values in zip(figure.subplots(1, 2), ("Precision", "Recall"), scores.T, strict=True):
        plot.plot(steps, values.T, marker="o", label=names)
        plot.set(xlabel=axis, ylabel=measure, xticks=steps)
        plot.grid(alpha=0.3)
    figure.legend(*plot.get_legend_handles_labels(), loc="outside upper center", ncols=len(names))
    figure.savefig(path, dpi=120)
    rows = (
        [f"{step:g}", *(f"{p:.2f} / {r:.2f}" for p, r in row)]
        for step, row in zip(steps, scores, strict=True)
    )
    print_table(f"Precision / recall ({path.name})", [axis, *names], rows)


def run(datasets: Path | None, output: Path) -> None:
    report(sparsity, "Share of answers removed", (0, 0.25, 0.5, 0.75), output)
    report(spammers, "Spammers' share of the answers", (0, 0.2, 0.4), output)
    report(dependency, "Share of labels that follow the cluster", (0, 0.5, 1), output)
    report(restored_labels, "Share of missed labels restored", (0, 0.1, 0.3), output)
    report(arrival, "Share of answers arrived", (0.2, 0.4, 0.7, 1), output)
    report(model_parts, "Answers per item", (2, 3, 5), output)
