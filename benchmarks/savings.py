"""What adaptive collection saves on real answers, against a vote and against spending evenly."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from aggregation import fit
from aggregation.policy import Rules, places_in_groups
from aggregation.recoding import take
from aggregation.replay import replay
from benchmarks._categories import print_table
from benchmarks._recorded import GROUPS, Recorded, recorded_sets

# Shares of the answers that a vote of five uses.
SHARES = THIRD, HALF, _ = 1 / 3, 1 / 2, 3 / 4
# Small sets are noisier and cheaper, so they get more seeds.
SEEDS, SMALL_SEEDS, SMALL = 3, 10, 500

Curves = dict[str, dict[float, np.ndarray]]  # way of spending, share, seed


def evenly(recorded: Recorded, share: float, method: str, seed: int) -> float:
    random, item = np.random.default_rng(seed), recorded.answers.item
    rows = np.lexsort((random.random(len(item)), item))
    rows = rows[np.argsort(places_in_groups(item[rows]) + random.random(len(item)))]
    return recorded.score(fit(take(recorded.answers, rows[: round(share * recorded.five)]), method))


def adaptively(recorded: Recorded, share: float, seed: int) -> float:
    budget = share * recorded.five / len(np.unique(recorded.answers.item))
    for last in replay(recorded.answers, budget, Rules(target=1), seed=seed):
        bought = last.bought
    return recorded.score(fit(take(recorded.answers, bought)))


def measure(recorded: Recorded) -> Curves:
    seeds = range(SMALL_SEEDS if len(recorded.answers.items) < SMALL else SEEDS)
    curves = {
        name: {x: np.array([evenly(recorded, x, method, seed) for seed in seeds]) for x in (*SHARES, 1)}
        for name, method in (("vote", "vote"), ("even", "auto"))
    }
    return curves | {"adaptive": {x: np.array([adaptively(recorded, x, s) for s in seeds]) for x in SHARES}}


def share_needed(adaptive: list[float], goal: float) -> str:
    """Where the line through the measured points first reaches the goal."""
    if adaptive[0] >= goal:
        return f"≤ {SHARES[0]:.0%}"
    for n in range(1, len(SHARES)):
        if adaptive[n] >= goal:
            return f"{np.interp(goal, adaptive[n - 1 : n + 1], SHARES[n - 1 : n + 1]):.0%}"
    return f"> {SHARES[-1]:.0%}"


def table_row(name: str, group: list[Curves]) -> list[object]:
    def mean(way: str, share: float) -> float:
        return float(np.mean([curves[way][share].mean() for curves in group]))

    halves = [curves["adaptive"][HALF] for curves in group]
    error = np.sqrt(sum(scores.var(ddof=1) / len(scores) for scores in halves)) / len(group)
    return [
        name,
        mean("vote", 1),
        f"{mean('adaptive', HALF):.3f} ± {error:.3f}",
        mean("even", HALF),
        mean("adaptive", THIRD),
        mean("even", THIRD),
        share_needed([mean("adaptive", share) for share in SHARES], mean("vote", 1)),
    ]


def plot(sets: list[Recorded], measured: list[Curves], path: Path) -> None:
    figure = Figure(figsize=(16, 3 * -(-len(sets) // 5)), layout="constrained")
    for number, (recorded, curves) in enumerate(zip(sets, measured, strict=True), 1):
        axes = figure.add_subplot(-(-len(sets) // 5), 5, number)
        per_item = recorded.five / len(recorded.answers.items)
        for way, points in curves.items():
            scores = np.array(list(points.values()))
            spent = per_item * np.array(list(points))
            axes.errorbar(spent, scores.mean(axis=1), scores.std(axis=1), marker="o", label=way)
        axes.axhline(curves["vote"][1].mean(), color="grey", linestyle=":", label="vote of five")
        score = "accuracy" if recorded.answers.kind == "category" else "F1"
        axes.set(title=recorded.name, xlabel="answers per item", ylabel=score)
    figure.axes[0].legend()
    figure.savefig(path, dpi=90)


def run(datasets: Path | None, output: Path) -> None:
    if not (sets := recorded_sets(datasets)):
        print("Skipped: this needs --datasets.")
        return
    measured = [measure(recorded) for recorded in sets]
    header = ["set", "vote of five", "half: adaptive", "half: even", "third: adaptive", "third: even"]
    for kind, title in GROUPS.items():
        group = {
            one.name: found for one, found in zip(sets, measured, strict=True) if one.answers.kind == kind
        }
        if group:
            rows = [table_row(name, [curves]) for name, curves in group.items()]
            rows.append(table_row("**mean**", list(group.values())))
            print_table(
                f"Score on the {title}, ± one standard error", [*header, "share to match the vote"], rows
            )
    plot(sets, measured, output / "savings.png")
