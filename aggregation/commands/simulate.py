"""Print the answers of a simulated crowd, made as in the GLAF and CPA papers."""

import argparse
import sys
from typing import Any

from aggregation import simulate
from aggregation.errors import InputError
from aggregation.writing import write_answers, write_table

MOST_ANSWERS = 50_000_000
MOST_NAMES = 1_000_000
SHARED = ("items", "workers", "labels", "per_item", "skew", "seed")
OWN = {"category": ("features", "follow"), "labels": ("clusters", "set_size", "dependency", "offered")}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--kind", choices=list(OWN), default="category", help="the question (default: category)")
    add("--items", type=int, default=1000, metavar="N", help="default: 1000")
    add("--workers", type=int, default=100, metavar="N", help="default: 100")
    add("--labels", type=int, metavar="N", help="default: 4 categories, or 20 labels")
    add("--per-item", type=int, default=5, metavar="N", help="answers per item (default: 5)")
    add(
        "--crowd", choices=list(simulate.MIXES), help="the mix of workers (default: that of the kind's paper)"
    )
    add("--skew", type=float, metavar="X", help="the k-th category or cluster has weight 1/k^X (default: 0)")
    add(
        "--spam",
        type=float,
        default=0,
        metavar="P",
        help="add spammers until they give this share of answers",
    )
    add("--seed", type=int, default=0, metavar="S", help="default: 0")
    add("--truth", metavar="OUT", help="write the true labels to this file")
    add("--planted", metavar="OUT", help="write each worker's type and skill to this file")
    add = parser.add_argument_group("categories").add_argument
    add(
        "--features", type=int, nargs="*", metavar="N", help="each feature's number of options (default: 2 2)"
    )
    add("--follow", type=float, metavar="P", help="how often a feature follows its category (default: 0.95)")
    add = parser.add_argument_group("label sets").add_argument
    add("--clusters", type=int, metavar="N", help="groups of labels that go together (default: 8)")
    add("--set-size", type=float, metavar="X", help="the mean size of a true set (default: 3)")
    add("--dependency", type=float, metavar="P", help="the share of labels from the cluster (default: 0.9)")
    add("--offered", type=int, metavar="N", help="show about this many labels per item (default: all)")


def run(arguments: argparse.Namespace) -> None:
    given: dict[str, Any] = {name: value for name, value in vars(arguments).items() if value is not None}
    for kind, names in OWN.items():
        for name in names:
            if kind != arguments.kind and name in given:
                raise InputError(f"--{name.replace('_', '-')} needs --kind {kind}")
    if 0 <= arguments.spam < 1 and arguments.items * arguments.per_item > MOST_ANSWERS * (1 - arguments.spam):
        raise InputError(f"a simulation makes at most {MOST_ANSWERS:,} answers")
    for name in ("workers", "labels", "clusters"):
        if given.get(name, 0) > MOST_NAMES:
            raise InputError(f"a simulation has at most {MOST_NAMES:,} {name}")
    options = {name: given[name] for name in SHARED + OWN[arguments.kind] if name in given}
    if arguments.crowd:
        options["mix"] = simulate.MIXES[arguments.crowd]
    category = arguments.kind == "category"
    made = simulate.categories(**options) if category else simulate.label_sets(**options)
    answers = simulate.with_spammers(made.answers, arguments.spam, arguments.seed)
    if arguments.truth:
        write_table(arguments.truth, ["item", "label" if category else "labels"], made.truth.items())
    if arguments.planted:
        crowd = made.crowd
        rows = list(
            zip(made.answers.workers, crowd.types.tolist(), crowd.skill.round(4).tolist(), strict=True)
        )
        rows += [(name, "added spammer", 0.0) for name in answers.workers[len(crowd) :]]
        write_table(arguments.planted, ["worker", "type", "skill"], rows)
    write_answers(sys.stdout.buffer, answers)
