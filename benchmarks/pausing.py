"""How soon spammers are paused, and how seldom anyone else is."""

from pathlib import Path

import numpy as np

from aggregation import fit, simulate
from aggregation.judging import row_scores
from aggregation.policy import Rules, judge_workers
from aggregation.recoding import take
from benchmarks._categories import print_table
from benchmarks._live import CROWDS, collect
from benchmarks._recorded import Recorded, recorded_sets

SEEDS = range(5)
WITHIN = 30
GOLD = 40
LOOKS = 20
FEWEST_TRUTHS = 20


def simulated_row(name: str, gold: int) -> list[object]:
    crowds = [CROWDS[name](seed) for seed in SEEDS]
    after = np.concatenate([collect(made, Rules(), gold, n).paused_after for n, made in enumerate(crowds)])
    types = np.concatenate([made.crowd.types for made in crowds])
    spammer, ever = np.isin(types, list(simulate.SPAMMERS)), np.isfinite(after)
    honest = (ever[types == kind] for kind in (simulate.RELIABLE, simulate.SLOPPY))
    shares = (f"{paused.mean():.0%}" for paused in (after[spammer] <= WITHIN, ever[spammer]))
    return [name, gold, *shares, *(f"{paused.sum()} of {len(paused)}" for paused in honest)]


def real_row(recorded: Recorded) -> list[object]:
    """Judges again and again as all recorded answers arrive, item by item."""
    answers = recorded.answers
    arrival = np.argsort(np.random.default_rng(0).permutation(len(answers.items))[answers.item])
    ever = np.zeros(len(answers.workers), bool)
    for count in np.geomspace(100, len(answers), LOOKS).astype(int):
        ever |= [
            bool(one.pause) for one in judge_workers(fit(take(answers, arrival[:count]), "vote")).values()
        ]
    scored = recorded.scored[answers.item]
    worker, scores = answers.worker[scored], row_scores(answers.ticked, recorded.truth[answers.item])[scored]
    counts = np.bincount(worker, minlength=len(ever))
    quality, measured = (
        np.bincount(worker, scores, len(ever)) / np.maximum(counts, 1),
        counts >= FEWEST_TRUTHS,
    )
    good = measured & (quality >= np.median(quality[measured]))
    theirs = float(scores[ever[worker]].mean()) if ever[worker].any() else "none"
    rest = float(scores[~ever[worker]].mean())
    return [
        recorded.name,
        f"{ever.sum()} of {len(ever)}",
        theirs,
        rest,
        f"{ever[good].sum()} of {good.sum()}",
    ]


def run(datasets: Path | None, output: Path) -> None:
    print_table(
        "Simulated workers paused under the default rules. Gold answers count among a worker's answers.",
        ["crowd", "gold items", f"spammers within {WITHIN} answers", "spammers ever", "reliable", "sloppy"],
        (simulated_row(name, gold) for name in CROWDS if name.startswith("CPA") for gold in (0, GOLD)),
    )
    if sets := recorded_sets(datasets):
        print_table(
            "Real workers paused, with no gold",
            ["set", "paused", "their answers' score", "the others' score", "paused of the better half"],
            map(real_row, sets),
        )
