"""Runs the collection policy over recorded answers, to show what it would have bought."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from aggregation import policy
from aggregation.answers import Answers
from aggregation.arrays import Flags
from aggregation.errors import InputError
from aggregation.fitting import fit
from aggregation.policy import Integers, Plan, Rules, places_in_groups
from aggregation.recoding import take
from aggregation.result import Consensus

# The site refits every few seconds. A replay has no clock, so it refits this often for each answer
# per item, and less often after the third.
FITS_PER_PASS = 6
SMALLEST_BATCH = 20


@dataclass(frozen=True)
class Round:
    """Where a replay stands after one refit."""

    bought: Integers  # positions in the recorded answers, in the order of purchase
    consensus: Consensus
    plan: Plan
    paused: dict[str, str]  # worker to reason


def replay(
    recorded: Answers, budget: float, rules: Rules, *, method: str = "auto", seed: int = 0
) -> Iterator[Round]:
    """Buys at most `budget` answers per item on average, and yields after each refit.

    An item that is asked for gives one of its unseen answers at random. Paused workers are refused,
    and stay paused, unless an item would otherwise have no answer at all.
    """
    if not 0 < budget < math.inf:
        raise InputError(f"the budget must be a number of answers per item above 0, not {budget}")
    if seed < 0:
        raise InputError(f"the seed must be at least 0, not {seed}")
    items = np.count_nonzero(np.bincount(recorded.item))
    # In binary floating point, 100 × 2.3 is just below 230.
    cap = math.floor(Fraction(str(budget)) * int(items))
    rules = replace(rules, budget_per_item=budget)
    market = _Market(recorded, seed)
    wanted = np.full(len(recorded.items), rules.min_answers)
    lane = np.full(len(recorded.items), policy.FRESH_LANE)
    bought, paused, state, cold_size = np.zeros(0, np.int64), dict[str, str](), None, 0
    batch = max(SMALLEST_BATCH, math.ceil(items / FITS_PER_PASS))
    while len(new := market.buy(wanted, lane, min(batch, cap - len(bought)))):
        bought = np.append(bought, new)
        batch = max(batch, len(bought) // (3 * FITS_PER_PASS))
        if len(bought) >= 2 * cold_size:
            state, cold_size = None, len(bought)
        consensus = fit(take(recorded, bought), method, warm=state, seed=seed)
        judgements = policy.judge_workers(consensus)
        paused = {name: one.pause for name, one in judgements.items() if one.pause} | paused
        judgements |= {name: policy.Judgement(pause=reason) for name, reason in paused.items()}
        market.refused = np.array([name in paused for name in recorded.workers])
        plan = policy.plan(consensus, rules, judgements, lanes=lane)
        wanted, lane, state = plan.wanted, plan.lane, consensus.state
        yield Round(bought, consensus, plan, paused)


class _Market:
    """Sells recorded answers. It knows who answered which item, and never what they said."""

    def __init__(self, recorded: Answers, seed: int) -> None:
        random = np.random.default_rng(seed)
        self.item, self.worker = recorded.item, recorded.worker
        # Drawing by name makes the purchases the same in whatever order the file lists its rows.
        items, workers = (np.argsort(np.argsort(names)) for names in (recorded.items, recorded.workers))
        self.turn = random.permutation(len(items))[items]
        rows = random.permutation(np.lexsort((workers[self.worker], items[self.item])))
        self.unsold = rows[np.argsort(self.turn[self.item[rows]], kind="stable")]
        self.answered = np.zeros(len(items), np.int64)
        self.joined = np.zeros(len(items), np.int64)
        self.refused: Flags = np.zeros(len(workers), bool)

    def buy(self, wanted: Integers, lane: Integers, most: int) -> Integers:
        item, welcome = self.item[self.unsold], ~self.refused[self.worker[self.unsold]]
        stranded = self.answered + np.bincount(item[welcome], minlength=len(wanted)) == 0
        offered = np.flatnonzero(welcome | stranded[item])
        item = item[offered]
        asked = places_in_groups(self.turn[item]) < (wanted - self.answered)[item]
        item = item[asked]
        precedence = np.argsort(policy.lane_order(strong=True))[lane[item]]
        taken = offered[asked][np.lexsort((self.joined[item], precedence))[:most]]
        sold, self.unsold = self.unsold[taken], np.delete(self.unsold, taken)
        self.answered += np.bincount(self.item[sold], minlength=len(wanted))
        # An item that has what it wanted leaves its lane, and joins at the back if it wants more.
        self.joined[self.answered >= wanted] = self.answered.sum()
        return sold
