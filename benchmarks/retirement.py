"""How good the items that retire as confident really are, and what a target costs."""

from pathlib import Path

import numpy as np

from aggregation import fit
from aggregation.judging import row_scores
from aggregation.policy import DEFAULT_MAX_ANSWERS, DEFAULT_TARGET, Outcome, Rules
from aggregation.replay import replay
from benchmarks._categories import print_table
from benchmarks._live import CROWDS, collect
from benchmarks._recorded import Recorded, recorded_sets

TARGETS = DEFAULT_TARGET, 0.95
SEEDS, REAL_SEEDS = range(3), range(2)
COLUMNS = "answers per item", "score", "retired", "their score"


def figures(runs: list[tuple[float, np.ndarray, np.ndarray]]) -> list[object]:
    """From each run's answers per item, and its items' scores and outcomes."""
    spent, scores, outcomes = zip(*runs, strict=True)
    score, confident = np.concatenate(scores), np.concatenate(outcomes) == Outcome.CONFIDENT
    theirs = float(score[confident].mean()) if confident.any() else "none"
    return [f"{np.mean(spent):.2f}", float(score.mean()), f"{confident.mean():.0%}", theirs]


def simulated_row(name: str) -> list[object]:
    crowds = [CROWDS[name](seed) for seed in SEEDS]
    row = [name, float(np.mean([row_scores(fit(c.answers, "vote").chosen, c.true) for c in crowds]))]
    for target in TARGETS:
        runs = []
        for seed, made in zip(SEEDS, crowds, strict=True):
            done = collect(made, Rules(target=target), seed=seed)
            scores = row_scores(done.consensus.chosen, made.true)
            runs.append((done.spent / len(scores), scores, done.plan.outcome))
        row += figures(runs)
    return row


def real_row(recorded: Recorded) -> list[object]:
    items, scored = len(recorded.answers.items), recorded.scored
    row: list[object] = [recorded.name, f"{recorded.five / items:.2f}"]
    for target in TARGETS:
        runs = []
        for seed in REAL_SEEDS:
            for last in replay(recorded.answers, DEFAULT_MAX_ANSWERS, Rules(target=target), seed=seed):
                run = (
                    len(last.bought) / items,
                    recorded.scores(last.consensus)[scored],
                    last.plan.outcome[scored],
                )
            runs.append(run)
        row += figures(runs)
    return row


def run(datasets: Path | None, output: Path) -> None:
    header = [f"{target:.0%}: {column}" for target in TARGETS for column in COLUMNS]
    title = "Simulated crowds, by target, with no gold and no budget"
    print_table(title, ["crowd", "vote of five", *header], map(simulated_row, CROWDS))
    if sets := recorded_sets(datasets):
        title = "Real answers, by target. An item whose recorded answers run out stays open."
        print_table(title, ["set", "answers per item in a vote of five", *header], map(real_row, sets))
