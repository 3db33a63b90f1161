"""What to ask next, and when to stop. The site and `crowdsite replay` both run these pure functions.

After each fit, call `judge_workers` and then `plan`. Between fits, hand a worker the oldest item with fewer
answers than it wants, from the first lane in `lane_order` that has one.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from aggregation.corroboration import Floats, Mask
from aggregation.errors import InputError
from aggregation.judging import (
    ANSWERS_TO_PROVE,
    NEW_WORKER_GOLD_SHARE,
    PROVEN_WORKER_GOLD_SHARE,
    Judgement,
    among,
    judge_workers,
    row_scores,
    score_answer,
)
from aggregation.result import Consensus

__all__ = [
    "DEFAULT_MAX_ANSWERS",
    "DEFAULT_MIN_ANSWERS",
    "DEFAULT_TARGET",
    "FRESH_LANE",
    "LANES",
    "NEW_WORKER_GOLD_SHARE",
    "PROVEN_WORKER_GOLD_SHARE",
    "Judgement",
    "Outcome",
    "Plan",
    "Rules",
    "audit_interval",
    "judge_workers",
    "lane_order",
    "plan",
    "review_value",
    "score_answer",
    "wanted_without_a_fit",
]

Integers = NDArray[np.int64]

DEFAULT_MIN_ANSWERS = 1
DEFAULT_MAX_ANSWERS = 7
# Most items pass the target with room to spare, so the mean confidence ends well above it.
DEFAULT_TARGET = 0.85
SAFE_OVERLAP = 3
CHECK_OPINIONS = 4

LANES = 16
CHECK_LANE = 0  # further opinions on a new worker's first answers
DISPUTED_LANE = 1
FRESH_LANE = 2
FIRST_GRADED_LANE = 3  # from here on, the less an answer would help, the later the lane
FIRST_EASY_LANE = 8
TOP_NEED = 1.0
LANE_RATIO = 1.4
DISPUTED_BELOW = 0.6
PARTIAL_GAIN = 0.5
# An item keeps its lane until its need is this many lanes beyond the lane's edge.
LANE_SLACK = 0.35


class Outcome(StrEnum):
    OPEN = "open"
    CONFIDENT = "confident"
    FULL = "full"  # it has max_answers
    KNOWN = "known"  # gold, or decided by a reviewer


@dataclass(frozen=True)
class Rules:
    """A requester's settings. Equal limits mean fixed overlap; a target of 1 retires nothing early."""

    min_answers: int = DEFAULT_MIN_ANSWERS
    max_answers: int = DEFAULT_MAX_ANSWERS
    target: float = DEFAULT_TARGET
    # The budget over the number of items. It is no cap: it only keeps doubtful items from taking
    # the answers that fresh ones will need.
    budget_per_item: float | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.min_answers <= self.max_answers:
            raise InputError("the fewest answers per item must be at least 1, and no more than the most")
        if not 0 < self.target <= 1:
            raise InputError("the target confidence must be above 0 and at most 1")

    @property
    def fixed(self) -> bool:
        return self.min_answers == self.max_answers


@dataclass(frozen=True)
class Plan:
    """The arrays follow `consensus.answers.items`."""

    answered: Integers  # what the fit saw: an item that has more by now must not retire on this plan
    wanted: Integers  # in total so far; for a retired item, what it has
    lane: Integers
    outcome: NDArray[np.str_]  # values of `Outcome`
    needed: int  # a forecast of the answers that these items still need
    needed_per_new_item: float  # and of those for each item that the fit did not list


def plan(
    consensus: Consensus,
    rules: Rules,
    judgements: Mapping[str, Judgement] | None = None,
    *,
    guests: Collection[str] = (),
    lanes: Sequence[int] | Integers | None = None,
) -> Plan:
    """Decides each item afresh, so one whose evidence has weakened reopens.

    `guests` are workers without an account: those not yet proven count as one voice together.
    `lanes` are the items' present lanes, which are kept while they are nearly right.
    """
    answers = consensus.answers
    if judgements is None:
        judgements = judge_workers(consensus, guests=guests)
    newcomer = Judgement()
    judged = [judgements.get(name, newcomer) for name in answers.workers]
    answered = _answered(consensus)
    vouched = _vouched(consensus, judged, among(answers.workers, guests))

    outcome = np.full(len(answered), Outcome.OPEN.value, dtype="U9")
    outcome[answered >= rules.max_answers] = Outcome.FULL.value
    if not rules.fixed and rules.target < 1:
        sure = (consensus.certainty >= rules.target) & ~consensus.tied
        outcome[sure & vouched & (answered >= rules.min_answers)] = Outcome.CONFIDENT.value
    outcome[consensus.known] = Outcome.KNOWN.value
    is_open = outcome == Outcome.OPEN.value
    wanted = np.where(is_open, np.maximum(answered + 1, rules.min_answers), answered)

    present = None if lanes is None else np.asarray(lanes, dtype=np.int64)
    lane = _graded_lanes(_need(consensus, answered), present)
    extra = is_open & (answered >= rules.min_answers)
    checked = _to_check(consensus, rules, judged, np.where(extra, answered, 0))
    disputed = extra & ~checked & (answered > 1) & (consensus.certainty < DISPUTED_BELOW)
    room = _room_before_fresh(rules, answered[~consensus.known])
    lane[np.flatnonzero(checked)[:room]] = CHECK_LANE
    if rules.budget_per_item is None:
        lane[disputed] = DISPUTED_LANE
    lane[~extra] = FRESH_LANE
    if present is not None:
        lane[~is_open] = present[~is_open]

    remaining = _remaining(rules, answered[~consensus.known], is_open[~consensus.known])
    needed = round(float(remaining[answered[is_open]].sum()))
    return Plan(answered, wanted, lane, outcome, needed, float(remaining[0]))


def lane_order(strong: bool) -> tuple[int, ...]:
    """The lanes in the order to search them. Every order has them all, so nobody is left without work.

    Pass False for a worker who is not strong while a strong one is active: the most doubtful items
    are then left to the strong for as long as there are others.
    """
    if strong:
        return tuple(range(LANES))
    hard = range(FIRST_GRADED_LANE, FIRST_EASY_LANE)
    return (CHECK_LANE, FRESH_LANE, *range(FIRST_EASY_LANE, LANES), *reversed(hard), DISPUTED_LANE)


def wanted_without_a_fit(rules: Rules) -> int:
    """The overlap to collect while aggregation is down: enough to be of use, too little to be a waste."""
    return min(max(SAFE_OVERLAP, rules.min_answers), rules.max_answers)


def review_value(consensus: Consensus) -> Floats:
    """Per item, from 0 to 1, how much a reviewer's decision would help.

    It is the expected gain in score, discounted where few have answered: one more answer may settle those.
    """
    answered = _answered(consensus)
    return np.where(consensus.known, 0.0, (1 - consensus.certainty) * answered / (answered + 1))


def audit_interval(scores: Collection[float], level: float = 0.95) -> tuple[float, float]:
    """Wilson's interval for the mean of random items' scores. It is on the wide side for F1."""
    count = len(scores)
    if not count:
        return 0.0, 1.0
    mean, z = sum(scores) / count, float(ndtri((1 + level) / 2))
    centre = (mean + z * z / (2 * count)) / (1 + z * z / count)
    half = z * (mean * (1 - mean) / count + (z / (2 * count)) ** 2) ** 0.5 / (1 + z * z / count)
    return max(0.0, min(mean, centre - half)), min(1.0, max(mean, centre + half))


def places_in_groups(groups: NDArray[np.integer]) -> Integers:
    """For sorted group numbers, each entry's place in its group, from 0."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)


def _answered(consensus: Consensus) -> Integers:
    return np.bincount(consensus.answers.item, minlength=len(consensus.answers.items))


def _vouched(consensus: Consensus, judged: Sequence[Judgement], guest: Mask) -> Mask:
    """Whether an item's result has the support of a proven worker, or of two who are surely two people."""
    answers = consensus.answers
    proven = np.array([one.proven for one in judged], dtype=bool)
    trusted = np.array([not one.pause for one in judged], dtype=bool)
    supports = row_scores(answers.ticked, consensus.chosen[answers.item]) >= 0.5

    def voices(workers: Mask) -> Integers:
        return np.bincount(answers.item[supports & workers[answers.worker]], minlength=len(answers.items))

    return (voices(proven & trusted) > 0) | (voices(trusted & ~guest) + (voices(trusted & guest) > 0) > 1)


def _need(consensus: Consensus, answered: Integers) -> Floats:
    """Roughly what one more answer would add to an item's score. Doubt that outlasts answers is stubborn."""
    count, doubt = np.maximum(answered, 1), 1 - consensus.certainty
    if consensus.answers.kind == "category":
        return doubt / np.sqrt(count)
    # A set that is partly right gains a part of its doubt. An empty one is all right or all wrong,
    # and ticking nothing is also what a careless worker does.
    empty = np.diff(consensus.chosen.indptr) == 0
    doubt_of_empty = np.maximum(doubt, _empty_contradicted(consensus, answered) / count)
    return np.where(empty, doubt_of_empty, doubt * PARTIAL_GAIN) / np.sqrt(count)


def _empty_contradicted(consensus: Consensus, answered: Integers) -> float:
    """How often another worker ticks something on an item where one ticked nothing."""
    answers = consensus.answers
    empty = np.bincount(answers.item[np.diff(answers.ticked.indptr) == 0], minlength=len(answered))
    others = np.maximum(answered - 1, 1)
    return float((np.sum(empty * (answered - empty) / others) + 1) / (empty[answered > 1].sum() + 2))


def _graded_lanes(need: Floats, present: Integers | None) -> Integers:
    grade = FIRST_GRADED_LANE + np.log(TOP_NEED / np.maximum(need, 1e-9)) / np.log(LANE_RATIO)
    grade = np.clip(grade, FIRST_GRADED_LANE, LANES - 0.5)
    if present is None:
        return grade.astype(np.int64)
    near = (present >= FIRST_GRADED_LANE) & (np.abs(grade - present - 0.5) < 0.5 + LANE_SLACK)
    return np.where(near, present, grade.astype(np.int64))


def _to_check(consensus: Consensus, rules: Rules, judged: Sequence[Judgement], answered: Integers) -> Mask:
    """The items whose next answer would show what an unproven worker is worth."""
    answers = consensus.answers
    checks, opinions = np.array([one.checks for one in judged], dtype=np.int64), CHECK_OPINIONS
    if rules.budget_per_item is not None:
        # Without a budget these items get their answers sooner or later. With one, others go short.
        checks[np.bincount(answers.worker, minlength=len(checks)) < ANSWERS_TO_PROVE] = 0
        opinions = 2
    rows = np.flatnonzero(
        ((answered > 0) & (answered < opinions))[answers.item] & (checks > 0)[answers.worker]
    )
    rows = rows[np.argsort(answers.worker[rows], kind="stable")]
    worker = answers.worker[rows]
    marked = np.zeros(len(answered), dtype=bool)
    marked[answers.item[rows[places_in_groups(worker) < checks[worker]]]] = True
    return marked


def _room_before_fresh(rules: Rules, answered: Integers) -> int | None:
    """How many items may pass the fresh ones: half of what the budget can spare for those begun so far."""
    if rules.budget_per_item is None:
        return None
    spare = (rules.budget_per_item - rules.min_answers) * np.count_nonzero(answered)
    return max(0, int(spare / 2 - np.maximum(answered - rules.min_answers, 0).sum()))


def _remaining(rules: Rules, answered: Integers, is_open: Mask) -> Floats:
    """The answers that an open item is expected still to need, by how many it has.

    As in a life table, the chance of retiring at n answers is the share that did, of the items that got n.
    """
    most = rules.max_answers
    capped = np.minimum(answered, most)
    reached = np.cumsum(np.bincount(capped, minlength=most + 1)[::-1])[::-1]
    retired = np.bincount(capped[~is_open], minlength=most + 1)
    stops = (retired + 1) / (reached + 3)
    stops[: rules.min_answers if rules.target < 1 else most] = 0
    remaining = np.zeros(most + 1)
    for count in reversed(range(most)):
        remaining[count] = 1 + (1 - stops[count + 1]) * remaining[count + 1]
    return remaining
