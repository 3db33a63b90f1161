"""A simulated crowd working through a project under the collection policy, handed items as on the site."""

from collections import deque
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.sparse import csr_array, vstack

from aggregation import fit, policy, simulate
from aggregation.arrays import one_hot
from aggregation.result import Consensus
from aggregation.simulate import Simulation

ANSWERS_PER_FIT = 250

_sets = partial(simulate.label_sets, 1000, 50, per_item=5)
_categories = partial(simulate.categories, 1000, 50, per_item=5, features=())
# Each takes a seed. The five answers per item are for a vote to compare with.
CROWDS = {
    "CPA crowd, label sets": lambda seed: _sets(seed=seed),
    "CPA crowd, 10 categories": lambda seed: _categories(labels=10, mix=simulate.CPA_MIX, seed=seed),
    "CPA crowd, 4 categories": lambda seed: _categories(mix=simulate.CPA_MIX, seed=seed),
    "CPA crowd, 2 categories": lambda seed: _categories(labels=2, mix=simulate.CPA_MIX, seed=seed),
    "CPA crowd, 2 categories, one 94%": lambda seed: _categories(
        labels=2, skew=4, mix=simulate.CPA_MIX, seed=seed
    ),
    "GLAF crowd, 4 categories": lambda seed: _categories(seed=seed),
    "weak crowd, 4 categories": lambda seed: _categories(mix=simulate.WEAK_MIX, seed=seed),
    "weak crowd, label sets": lambda seed: _sets(mix=simulate.WEAK_MIX, seed=seed),
}


@dataclass(frozen=True)
class Finished:
    consensus: Consensus
    plan: policy.Plan
    paused_after: np.ndarray  # per worker, the answers given when paused, gold included; or infinity
    spent: int


def collect(made: Simulation, rules: policy.Rules, gold_items: int = 0, seed: int = 0) -> Finished:
    """Workers take turns in random order until no open item is left that one of them could answer.

    Of `made`, only the truth and the crowd are used. Its first `gold_items` items are gold.
    """
    random, names, crowd = np.random.default_rng(seed), made.answers, made.crowd
    gold = dict(list(made.truth.items())[:gold_items])
    answered, wanted = np.zeros(len(names.items), int), np.full(len(names.items), rules.min_answers)
    wanted[:gold_items] = 0
    lane = np.full(len(names.items), policy.FRESH_LANE)
    judged = [policy.Judgement()] * len(crowd)
    seen: list[set[int]] = [set() for _ in judged]
    paused_after = np.full(len(crowd), np.inf)
    pairs: list[tuple[int, int]] = []
    ticked, state, cold_size = [], None, 0

    def hand_out(worker: int, queues: list[deque[int]], strong_active: bool) -> int | None:
        if not any(queues):
            return None
        if random.random() < judged[worker].gold_share and (unseen := set(range(gold_items)) - seen[worker]):
            return int(random.choice(sorted(unseen)))
        for number in policy.lane_order(judged[worker].strong or not strong_active):
            for item in queues[number]:
                if item not in seen[worker]:
                    if answered[item] + 1 == wanted[item]:
                        queues[number].remove(item)
                    return item
        return None

    while True:
        queues = [deque(np.flatnonzero((wanted > answered) & (lane == n))) for n in range(policy.LANES)]
        active, before = np.flatnonzero(np.isinf(paused_after)), len(pairs)
        strong_active = any(judged[worker].strong for worker in active)
        for worker in random.permutation(np.resize(active, ANSWERS_PER_FIT)):
            if (item := hand_out(worker, queues, strong_active)) is not None:
                pairs.append((item, worker))
                seen[worker].add(item)
                answered[item] += 1
        if len(pairs) == before:
            break
        items, workers = np.array(pairs, np.int32).T
        ticked.append(_answer(made, items[before:], workers[before:]))
        answers = replace(names, item=items, worker=workers, ticked=csr_array(vstack(ticked)), features=())
        if len(pairs) >= 2 * cold_size:
            state, cold_size = None, len(pairs)
        consensus = fit(answers, gold=gold, warm=state)
        found = policy.judge_workers(consensus, gold=gold)
        judged = [old if old.pause else new for old, new in zip(judged, found.values(), strict=True)]
        for worker in active:
            if judged[worker].pause:
                paused_after[worker] = len(seen[worker])
        plan = policy.plan(consensus, rules, dict(zip(names.workers, judged, strict=True)), lanes=lane)
        wanted, lane, state = plan.wanted, plan.lane, consensus.state
    return Finished(consensus, plan, paused_after, len(pairs))


def _answer(made: Simulation, items: np.ndarray, workers: np.ndarray) -> csr_array:
    if made.answers.kind == "labels":
        return made.crowd.tick(workers, made.true[items])
    labels = len(made.answers.labels)
    return one_hot(made.crowd.choose(workers, made.true.indices[items], labels), labels)
