"""Turn a file of answers into consensus labels, with a confidence for each."""

import argparse
import os
import sys
import time
from typing import Any

from aggregation.answers import Answers
from aggregation.api import load_gold
from aggregation.commands import _reading
from aggregation.drivers.batch import Progress
from aggregation.errors import InputError
from aggregation.fitting import fit
from aggregation.methods import METHODS
from aggregation.reading import Report
from aggregation.result import Consensus
from aggregation.result_tables import item_scores, result_table, worker_table
from aggregation.writing import write_table

SECONDS_BETWEEN_REPORTS = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _reading.add_arguments(parser)
    add = parser.add_argument
    add("--method", default="auto", metavar="M", help=f"auto (default), {', '.join(METHODS)}")
    add("--gold", metavar="FILE", help="right answers to a random sample of items, to learn from")
    add("--truth", metavar="FILE", help="right answers that only score the result")
    add("--workers", metavar="OUT", help="also write each worker's quality to this file")
    add("--max-iter", type=int, metavar="N", help="the most passes (default: the method's own)")
    add(
        "--tol",
        type=float,
        metavar="X",
        help="stop when a pass moves an item's probabilities less, on average",
    )
    add("--threads", type=int, metavar="N", help="for large files (default: one per core, up to 8)")
    add("--online", action="store_true", help="learn batch by batch, then label all items in a few passes")
    add("--seed", type=int, default=0, metavar="S", help="fixes what a method draws at random (default: 0)")


def run(arguments: argparse.Namespace) -> None:
    if arguments.workers and os.path.exists(arguments.workers):
        inputs = filter(os.path.exists, filter(None, [arguments.file, arguments.gold, arguments.truth]))
        if any(os.path.samefile(path, arguments.workers) for path in inputs):
            raise InputError("--workers names a file that is also read. Give it a new name.")
    answers = _reading.load(arguments)
    gold, truth = _truths("--gold", arguments.gold, answers), _truths("--truth", arguments.truth, answers)
    settings = {name: getattr(arguments, name) for name in ("threads", "seed", "max_iter", "tol", "online")}
    consensus = fit(answers, arguments.method, gold=gold, progress=_progress(), **settings)
    if arguments.workers:
        write_table(arguments.workers, *worker_table(consensus))
    write_table(sys.stdout.buffer, *result_table(consensus))
    _say(
        f"{consensus.method}: {len(answers.items):,} items, {len(answers):,} answers, "
        f"{len(answers.workers):,} workers, {consensus.iterations} "
        + ("pass" if consensus.iterations == 1 else "passes")
        + ("." if consensus.converged else ", and still changing.")
    )
    if truth:
        _say(_score(consensus, truth))


def _truths(flag: str, path: str | None, answers: Answers) -> dict[str, Any]:
    if path is None:
        return {}
    report = Report()
    try:
        truths = load_gold(path, answers, report)
    except InputError as error:
        raise InputError(f"{flag}: {error}") from error
    unanswered = len(truths.keys() - answers.items)
    if unanswered == len(truths):
        raise InputError(f"{flag}: none of its items is among the answers.")
    for line in report.lines():
        _say(f"{flag}: {line}")
    if unanswered:
        _say(f"{flag}: left out {unanswered:,} of its items, which have no answers.")
    return truths


def _score(consensus: Consensus, truth: dict[str, Any]) -> str:
    items, scores = item_scores(consensus, truth)
    if not len(items):
        return "Nothing to score: every item with a truth is gold."
    measure = "Mean F1" if consensus.answers.kind == "labels" else "Accuracy"
    return (
        f"{measure} {scores.mean():.4f} on {len(items):,} items, "
        f"at a mean confidence of {consensus.certainty[items].mean():.4f}."
    )


def _progress() -> Progress:
    """Silent for a short fit."""
    last = time.monotonic()

    def report(number: int, most: int, change: float) -> None:
        nonlocal last
        if time.monotonic() - last >= SECONDS_BETWEEN_REPORTS:
            last = time.monotonic()
            _say(
                f"Pass {number} of at most {most}"
                + (f": change {change:.2g}" if change < float("inf") else "")
            )

    return report


def _say(message: str) -> None:
    print(message, file=sys.stderr)
