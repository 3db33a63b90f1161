from dataclasses import replace

import numpy as np
import pytest

from aggregation import fit, simulate
from aggregation.policy import NEW_WORKER_GOLD_SHARE, Judgement, judge_workers, score_answer
from aggregation.reading import load_answers
from aggregation.recoding import take


def noisy(truth, accuracy, seed, labels=4):
    random = np.random.default_rng(seed)
    wrong = (truth + random.integers(1, labels, len(truth))) % labels
    return np.where(random.random(len(truth)) < accuracy, truth, wrong)


def judged(columns, gold=None, **options):
    rows = [(f"i{n:03}", name, str(x)) for name, given in columns.items() for n, x in enumerate(given)]
    gold = {f"i{n:03}": str(label) for n, label in enumerate(gold if gold is not None else [])}
    return judge_workers(fit(load_answers(rows), "vote", gold=gold), gold=gold, **options)


def honest(truth, labels=4, count=4):
    return {f"honest{n}": noisy(truth, 0.9, n, labels) for n in range(count)}


def paused(judgements):
    return {name for name, judgement in judgements.items() if judgement.pause}


TRUTH = np.random.default_rng(9).integers(4, size=60)


def test_constant_and_guessing_workers_are_paused_with_their_reasons():
    found = judged(honest(TRUTH) | {"same": TRUTH * 0, "guess": noisy(TRUTH, 0.25, 20)})
    assert paused(found) == {"same", "guess"}
    assert "same answer to 60 of 60" in found["same"].pause
    assert "no better than guesses" in found["guess"].pause
    assert found["honest0"].proven
    assert found["honest0"].gold_share < found["guess"].gold_share == NEW_WORKER_GOLD_SHARE


def test_failing_gold_pauses_even_a_lone_worker():
    assert judged({"ann": (TRUTH[:8] + 1) % 4}, gold=TRUTH[:8])["ann"].pause.startswith("Scored 0% on 8")
    assert judged({"ann": TRUTH[:12]}, gold=TRUTH[:12])["ann"].proven


def test_gold_that_is_hard_for_everyone_pauses_nobody():
    truth = np.random.default_rng(0).integers(20, size=100)
    assert not paused(judged({f"w{n}": noisy(truth, 0.35, n + 1, 20) for n in range(8)}, gold=truth))


@pytest.mark.parametrize("seen", [15, 30, 60, 120])
@pytest.mark.parametrize("misread", [0.5, 1.0])
def test_a_minority_of_experts_is_never_paused(seen, misread):
    random = np.random.default_rng(3)
    truth = random.integers(2, size=seen)
    myth = np.where(random.random(seen) < misread, 1 - truth, truth)
    experts = {f"expert{n}": noisy(truth, 0.97, 50 + n, 2) for n in range(2)}
    found = judged(honest(myth, 2, count=6) | experts)
    assert not paused(found)
    assert seen < 60 or "disagrees" in found["expert0"].flag


def test_a_lone_expert_who_passes_gold_is_not_paused():
    myth = np.concatenate([TRUTH[:10], np.random.default_rng(1).integers(4, size=190)])
    truth = np.concatenate([TRUTH[:10], np.random.default_rng(2).integers(4, size=190)])
    assert not paused(judged(honest(myth) | {"expert": truth}, gold=truth[:10]))


@pytest.mark.parametrize("seen", [20, 50, 100, 400])
def test_a_perfect_worker_is_no_spammer_where_one_label_dominates(seen):
    truth = (np.arange(seen) % 150 == 149).astype(int)
    assert not paused(judged(honest(truth, 2) | {"perfect": truth}))


def test_a_long_run_of_one_class_is_no_spam():
    truth = np.repeat(np.arange(4), 50)
    assert not paused(judged(honest(truth) | {"early": truth[:50]}))


def test_speed_is_flagged_and_never_paused():
    found = judged(honest(TRUTH), seconds={"honest0": 0.7, "honest1": 6, "honest2": 5, "honest3": 8})
    assert [name for name in found if found[name].flag] == ["honest0"]
    assert not paused(found)


def test_guests_take_longer_to_prove_each_other():
    columns = honest(TRUTH[:20])
    assert all(one.proven for one in judged(columns).values())
    assert not any(one.proven for one in judged(columns, guests=set(columns)).values())


@pytest.mark.parametrize("options", [{}, {"labels": 81, "offered": 30}])
def test_the_cpa_crowd_loses_its_spammers_and_no_reliable_worker_over_many_looks(options):
    made = simulate.label_sets(600, 100, per_item=5, **options)
    ever = np.zeros(100, bool)
    for seen in range(200, 3001, 200):
        found = judge_workers(fit(take(made.answers, np.arange(seen)), "vote"))
        ever |= [bool(one.pause) for one in found.values()]
    assert ever[made.crowd.spammer].mean() >= 0.9
    assert not ever[made.crowd.types == "reliable"].any()


@pytest.mark.parametrize("make", [simulate.categories, simulate.label_sets])
@pytest.mark.parametrize("blank", [False, True])
@pytest.mark.parametrize("count", [0, 1, 6])
def test_next_to_no_answers_accuse_nobody(make, count, blank):
    answers = take(make(3, 2, per_item=2).answers, np.arange(count))
    if blank:
        answers = replace(answers, ticked=type(answers.ticked)(answers.ticked.shape, dtype=bool))
    assert {one._replace(checks=0) for one in judge_workers(fit(answers, "vote")).values()} == {Judgement()}


def test_an_answer_scores_one_or_zero_and_a_set_its_f1():
    assert [score_answer("category", "pug", right) for right in ("pug", "husky")] == [1, 0]
    assert score_answer("labels", [1, 2], (2, 3, 4)) == pytest.approx(0.4)
    assert [score_answer("labels", [], right) for right in ([], ["sky"])] == [1, 0]
