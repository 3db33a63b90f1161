"""Label sets: accuracy beside the baselines, under spammers and online, and how honest confidence is."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from aggregation import fit, simulate
from benchmarks._categories import print_table, thinned
from benchmarks._label_sets import Case, arrivals, real_cases, simulated_cases, streamed

METHODS = ["vote", "dawid-skene", "cbcc", "cpa-paper", "cpa"]
GOLD, DRAWS, SEEDS = 40, 10, 3


def accuracy(real: list[Case], simulated: list[Case]) -> None:
    rows, large = [], []
    for case in real + simulated:
        scores = [case.f1(fit(case.answers, method)) for method in METHODS]
        seeds = [scores[-1], *(case.f1(fit(case.answers, seed=seed)) for seed in range(1, SEEDS))]
        rows.append([case.name, *scores, f"{min(seeds):.3f} to {max(seeds):.3f}"])
        if len(rows) <= len(real) and case.scored.sum() >= 100:
            large.append(scores)
    if large:
        rows.insert(len(real), ["**mean of the real sets with 100 truths**", *np.mean(large, axis=0), ""])
    print_table(
        f"Mean F1 per item. The last column is `cpa` over {SEEDS} seeds.", ["Set", *METHODS, "Seeds"], rows
    )


def robustness(case: Case) -> list[object]:
    answers = case.answers
    spammed = [simulate.with_spammers(answers, 0.4, seed) for seed in range(SEEDS)]
    return [
        case.name,
        case.f1(fit(answers)),
        np.mean([case.f1(fit(each)) for each in spammed]),
        case.f1(fit(answers, online=True)),
        *(case.f1(streamed(answers, arrivals(answers, whole_items))) for whole_items in (True, False)),
    ]


def honesty(case: Case, per_item: int | None) -> list[object]:
    case = replace(case, answers=thinned(case.answers, per_item)) if per_item else case
    consensus = fit(case.answers)
    measured, stated = case.scores(consensus)[case.scored], consensus.certainty[case.scored]
    sure = stated >= 0.95
    return [
        case.name,
        per_item or "all",
        case.f1(fit(case.answers, "vote")),
        measured.mean(),
        stated.mean(),
        np.corrcoef(measured, stated)[0, 1],
        f"{measured[sure].mean():.3f} ({sure.mean():.0%})" if sure.any() else "none",
    ]


def with_gold(case: Case) -> list[object]:
    plain, draws, labels = fit(case.answers), [], np.array(case.answers.labels)
    for seed in range(DRAWS):
        drawn = np.random.default_rng(seed).choice(np.flatnonzero(case.scored), GOLD, replace=False)
        gold = {case.answers.items[item]: labels[case.truth[item]].tolist() for item in drawn}
        consensus = fit(case.answers, gold=gold)
        rest = case.scored & ~consensus.known
        draws.append(
            [each[rest].mean() for each in (case.scores(plain), case.scores(consensus), consensus.certainty)]
        )
    before, after, stated = np.array(draws).T
    return [case.name, before.mean(), after.mean(), stated.mean(), np.abs(stated - after).mean()]


def run(datasets: Path | None, output: Path) -> None:
    real, simulated = real_cases(datasets), simulated_cases()
    accuracy(real, simulated)
    cases = [case for case in real if case.scored.sum() >= 100] + simulated[:1]
    header = ["Set", "Batch", "40% spam", "`--online`", "Stream of items", "Stream of shuffled answers"]
    print_table(
        "F1 of `cpa` with simulated spammers, and online. A stream is ten batches, each seen once.",
        header,
        map(robustness, cases),
    )
    header = ["Set", "Answers per item", "Vote", "F1", "Confidence", "Correlation", "F1 at 95% (items)"]
    print_table(
        "Confidence without gold.",
        header,
        (honesty(case, per_item) for case in cases for per_item in (1, 2, None)),
    )
    print_table(
        f"With {GOLD} random gold items, scored on the others: means of {DRAWS} draws.",
        ["Set", "F1 without", "F1 with", "Confidence", "Gap in one draw"],
        map(with_gold, cases),
    )
