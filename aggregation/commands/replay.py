"""Run the site's collection policy over recorded answers, and print the ones that it bought."""

import argparse
import sys
from collections import Counter

import numpy as np

from aggregation.commands import _reading
from aggregation.policy import DEFAULT_MAX_ANSWERS, DEFAULT_MIN_ANSWERS, DEFAULT_TARGET, Rules
from aggregation.replay import Round, replay
from aggregation.writing import answer_table, write_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _reading.add_arguments(parser)
    add = parser.add_argument
    add("--budget", type=float, required=True, metavar="N", help="the most answers per item on average")
    add("--seed", type=int, default=0, metavar="S", help="fixes which answers are drawn (default: 0)")
    add(
        "--target",
        type=float,
        default=1.0,
        metavar="P",
        help=f"retire items at this confidence, such as {DEFAULT_TARGET} (default: spend the whole budget)",
    )
    add(
        "--min-answers",
        type=int,
        default=DEFAULT_MIN_ANSWERS,
        metavar="N",
        help=f"the fewest answers per item (default: {DEFAULT_MIN_ANSWERS})",
    )
    add(
        "--max-answers",
        type=int,
        metavar="N",
        help=f"the most answers per item (default: the larger of {DEFAULT_MAX_ANSWERS} and twice the budget)",
    )
    add("--method", default="auto", metavar="M", help="the model that guides collection (default: auto)")


def run(arguments: argparse.Namespace) -> None:
    recorded = _reading.load(arguments)
    most = arguments.max_answers
    if most is None:
        most = int(max(DEFAULT_MAX_ANSWERS, arguments.min_answers, min(len(recorded), 2 * arguments.budget)))
    rules = Rules(arguments.min_answers, most, arguments.target)
    last = None
    for last in replay(recorded, arguments.budget, rules, method=arguments.method, seed=arguments.seed):
        if sys.stderr.isatty():
            print(f"{len(last.bought):,} answers", end="\r", file=sys.stderr)
    write_table(sys.stdout.buffer, *answer_table(recorded, np.zeros(0) if last is None else last.bought))
    print("Bought no answers." if last is None else _summary(last, len(recorded)), file=sys.stderr)


def _summary(last: Round, recorded: int) -> str:
    outcomes, bought = Counter(last.plan.outcome.tolist()), len(last.bought)
    return (
        f"Bought {bought:,} of {recorded:,} answers, {bought / outcomes.total():.2f} per item. "
        f"Items: {', '.join(f'{count:,} {outcome}' for outcome, count in outcomes.most_common())}. "
        f"Workers paused: {len(last.paused):,}."
    )
