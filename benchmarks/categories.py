"""Accuracy and calibration on real category sets, and with spammers, fewer answers and online learning."""

from pathlib import Path
from typing import Any

import numpy as np

from aggregation import Answers, Consensus, Online, fit, methods_for, simulate
from aggregation.known import code_known
from aggregation.recoding import compact, take
from aggregation.result_tables import item_scores
from benchmarks._categories import accuracy, calibration_error, print_table, real_sets, thinned

GOLD_ITEMS, SEEDS = 40, range(5)
METHODS = ["vote", *(name for name in methods_for("category") if name not in ("auto", "vote"))]

Sets = list[tuple[str, Answers, dict[str, Any]]]


def run(datasets: Path | None, output: Path) -> None:
    _simulated_crowds()
    if datasets is None:
        print("The real sets need --datasets.")
        return
    sets = list(real_sets(datasets))
    rows = [[name, *(_accuracy(answers, m, truth) for m in METHODS)] for name, answers, truth in sets]
    print_table(
        "Accuracy. `auto` is `glaf`. The vote's ties count as drawn by lot.", ["Set", *METHODS], rows, True
    )
    _calibration(sets)
    _fewer_answers(sets)
    _spammers_and_streams(sets)


def _accuracy(answers: Answers, method: str, truth: dict[str, Any]) -> float:
    """A vote often ties, and any fixed way to break ties is lucky on some sets, so it gets their mean."""
    if method != "vote":
        return accuracy(fit(answers, method), truth)
    answers, known = code_known(answers, truth, None)
    shares = fit(answers, "vote").posterior[known.fixed]
    best = shares == shares.max(axis=1, keepdims=True)
    return float((best[known.truth[known.fixed].toarray()] / best.sum(axis=1)).mean())


def _simulated_crowds() -> None:
    rows = []
    for mix, labels, skew in (("weak", 2, 0), ("weak", 4, 1), ("weak", 30, 1), ("cpa", 2, 3), ("cpa", 59, 0)):
        settings: dict[str, Any] = {
            "labels": labels,
            "skew": skew,
            "mix": simulate.MIXES[mix],
            "features": (),
        }
        crowds = [simulate.categories(workers=60, per_item=5, seed=seed, **settings) for seed in range(3)]
        scores = [np.mean([_accuracy(each.answers, m, each.truth) for each in crowds]) for m in METHODS]
        rows.append([f"{mix} mix, {labels} labels, skew {skew}", *scores])
    print_table("Accuracy on simulated crowds, five answers per item.", ["Crowd", *METHODS], rows, True)


def _calibration(sets: Sets) -> None:
    rows = []
    for name, answers, truth in sets:
        with_gold = []
        for seed in SEEDS:
            sample = np.random.default_rng(seed).choice(sorted(truth), GOLD_ITEMS, replace=False)
            with_gold.append(
                calibration_error(fit(answers, gold={item: truth[item] for item in sample}), truth)
            )
        plain = [calibration_error(fit(answers, method), truth) for method in ("dawid-skene", "auto")]
        rows.append([name, *plain, np.mean(with_gold)])
    header = ["Set", "dawid-skene", "auto", f"auto, {GOLD_ITEMS} gold"]
    print_table("Expected calibration error. With gold, the mean of five draws.", header, rows, True)


def _fewer_answers(sets: Sets) -> None:
    rows = []
    for per_item in (1, 2, 3, 5):
        figures, sure = [], []
        for _, answers, truth in sets:
            fewer = thinned(answers, per_item)
            consensus = fit(fewer)
            items, right = item_scores(consensus, truth)
            sure.extend(right[consensus.certainty[items] >= 0.95])
            confidence, error = consensus.certainty[items].mean(), calibration_error(consensus, truth)
            figures.append([_accuracy(fewer, "vote", truth), right.mean(), confidence, error])
        rows.append([per_item, *np.mean(figures, axis=0), np.mean(sure) if sure else "none so sure"])
    header = [
        "Answers per item",
        "vote",
        "auto",
        "Confidence",
        "Calibration error",
        "Accuracy at 0.95 or more",
    ]
    print_table("Means over the sets, thinned at random. The last column pools their items.", header, rows)


def _spammers_and_streams(sets: Sets) -> None:
    rows = []
    for name, answers, truth in sets:
        spammed = [simulate.with_spammers(answers, 0.4, seed) for seed in SEEDS]
        row = [accuracy(fit(answers), truth), np.mean([accuracy(fit(each), truth) for each in spammed])]
        learners = Online(), Online(batch=1)
        row += [
            accuracy(found, truth)
            for found in (fit(answers, online=True), *(_stream(answers, each) for each in learners))
        ]
        rows.append([name, *row])
    header = ["Set", "auto", "40% simulated spammers", "--online", "partial_fit", "partial_fit, batch=1"]
    title = "Accuracy. `partial_fit` gets ten random parts; with `batch=1` it forgets each at once."
    print_table(title, header, rows, True)


def _stream(answers: Answers, learner: Online) -> Consensus:
    for rows in np.array_split(np.random.default_rng(0).permutation(len(answers)), 10):
        learner.partial_fit(compact(take(answers, rows))[0])
    return learner.consensus()
