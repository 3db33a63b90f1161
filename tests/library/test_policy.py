from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from aggregation import InputError, fit, policy, simulate
from aggregation.policy import FRESH_LANE, Judgement, Outcome, Rules, plan
from aggregation.reading import load_answers
from aggregation.recoding import take
from aggregation.replay import replay

PROVEN = Judgement(proven=True)


def consensus_of(votes, certainty, **options):
    """`votes` has an entry per item, such as "ann:x bob:y"."""
    rows = [(f"i{n}", *vote.split(":")) for n, item in enumerate(votes) for vote in item.split()]
    found = fit(load_answers(rows), "vote", **options)
    return replace(found, certainty=np.broadcast_to(certainty, len(votes)).astype(float))


@pytest.mark.parametrize(
    ("votes", "outcome"),
    [
        ("new:x", "open"),
        ("proven:x", "confident"),
        ("new:x other:x", "confident"),
        ("guest1:x guest2:x guest3:x", "open"),
        ("guest1:x new:x", "confident"),
        ("provenguest:x", "confident"),
        ("new:x paused:x", "open"),
        ("guest1:x guest2:x proven:y", "open"),
    ],
)
def test_nothing_retires_on_one_unknown_word(votes, outcome):
    judgements = {"proven": PROVEN, "provenguest": PROVEN, "paused": Judgement(pause="Guesses.")}
    guests = {"guest1", "guest2", "guest3", "provenguest"}
    assert plan(consensus_of([votes], 0.99), Rules(), judgements, guests=guests).outcome.tolist() == [outcome]


def test_each_outcome_and_what_it_wants():
    votes = ["a:x b:x", "a:x b:y", "a:x b:y c:x", "a:x", "a:x"]
    found = consensus_of(votes, [0.99, 0.5, 0.7, 1, 0.99], decisions={"i3": "y"})
    made = plan(found, Rules(2, 3, 0.95), {"a": PROVEN})
    assert made.outcome.tolist() == ["confident", "open", "full", "known", "open"]
    assert made.wanted.tolist() == [2, 3, 3, 1, 2]


def test_an_item_reopens_when_the_target_rises_or_its_worker_is_paused():
    found = consensus_of(["a:x"], 0.96)
    assert plan(found, Rules(), {"a": PROVEN}).outcome[0] == Outcome.CONFIDENT
    assert plan(found, Rules(target=0.99), {"a": PROVEN}).wanted[0] == 2
    assert plan(found, Rules(), {"a": Judgement(pause="Guesses.")}).wanted[0] == 2


def test_fixed_overlap_asks_for_exactly_that_many():
    made = plan(consensus_of(["a:x b:x", "a:x b:x c:x"], 1.0), Rules(3, 3))
    assert (made.outcome.tolist(), made.wanted.tolist()) == (["open", "full"], [3, 3])
    assert (made.needed, made.needed_per_new_item) == (1, 3)


def test_doubtful_items_go_first_and_to_the_strong():
    found = consensus_of(["a:x b:y", "a:x", "a:x", "a:x"], [0.5, 0.6, 0.8, 0.94])
    lanes = plan(found, Rules(target=0.95), {}).lane.tolist()
    assert sorted([FRESH_LANE, *lanes], key=policy.lane_order(True).index) == [
        lanes[0],
        FRESH_LANE,
        *lanes[1:],
    ]
    assert policy.lane_order(False).index(lanes[0]) > policy.lane_order(False).index(lanes[3])
    assert sorted(policy.lane_order(False)) == sorted(policy.lane_order(True)) == list(range(policy.LANES))


def test_a_doubtful_empty_set_goes_before_one_that_is_partly_right():
    rows = [{"item": item, "worker": "a", "labels": labels} for item, labels in (("i0", "sky"), ("i1", ""))]
    found = replace(fit(load_answers(rows), "vote"), certainty=np.array([0.7, 0.7]))
    partly, empty = plan(found, Rules(), {}).lane
    assert empty < partly


def test_a_budget_keeps_fresh_items_ahead():
    found = consensus_of(["a:x b:y", "a:x"], 0.5)
    assert plan(found, Rules(), {"a": Judgement(checks=5)}).lane.max() < FRESH_LANE
    assert plan(found, Rules(budget_per_item=1), {"a": Judgement(checks=5)}).lane.min() > FRESH_LANE


def test_lanes_hold_still_under_small_changes():
    certainty = np.linspace(0.61, 0.94, 200)
    lanes = plan(consensus_of(["a:x"] * 200, certainty), Rules(), {}).lane
    nudged = consensus_of(["a:x"] * 200, certainty + 0.003)
    assert (plan(nudged, Rules(), {}).lane != lanes).any()
    assert (plan(nudged, Rules(), {}, lanes=lanes).lane == lanes).all()


@given(
    st.sampled_from([simulate.categories, simulate.label_sets]),
    st.lists(st.integers(0, 59), unique=True),
    st.integers(1, 4),
    st.integers(0, 3),
    st.floats(0.01, 1),
)
def test_a_plan_keeps_to_the_rules(make, rows, least, more, target):
    answers = take(make(10, 8, per_item=6).answers, np.array(rows, int))
    made = plan(fit(answers, "vote"), Rules(least, least + more, target))
    is_open = made.outcome == Outcome.OPEN
    assert ((made.wanted > made.answered) == is_open).all()
    assert (made.wanted >= least).all()
    assert (made.wanted[is_open] <= least + more).all()
    assert set(made.lane) <= set(range(policy.LANES))
    assert (made.wanted - made.answered).sum() <= made.needed <= (least + more - made.answered[is_open]).sum()


def test_the_forecast_halfway_is_near_what_is_then_spent():
    rounds = list(replay(simulate.categories(500, 20, per_item=12, features=()).answers, 12, Rules()))
    total = len(rounds[-1].bought)
    halfway = next(one for one in rounds if len(one.bought) > total / 2)
    assert len(halfway.bought) + halfway.plan.needed == pytest.approx(total, rel=0.35)


def test_without_a_fit_overlap_stays_within_the_limits():
    limits = [(1, 7), (1, 2), (4, 9), (5, 5)]
    assert [policy.wanted_without_a_fit(Rules(*pair)) for pair in limits] == [3, 2, 4, 5]


@pytest.mark.parametrize("values", [(0, 3, 0.9), (4, 3, 0.9), (1, 3, 0), (1, 3, 95), (1, 3, float("nan"))])
def test_impossible_rules_are_refused(values):
    with pytest.raises(InputError):
        Rules(*values)


def test_review_starts_with_doubt_that_answers_did_not_settle():
    found = consensus_of(["a:x b:y c:x d:y", "a:x", "a:x b:x", "a:x"], [0.5, 0.5, 0.9, 0.5], gold={"i3": "x"})
    assert np.argsort(-policy.review_value(found)).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(("right", "count"), [(0, 5), (45, 50), (20, 20)])
def test_the_audit_interval_is_wilsons(right, count):
    expected = binomtest(right, count).proportion_ci(method="wilson")
    assert policy.audit_interval([1.0] * right + [0.0] * (count - right)) == pytest.approx(tuple(expected))
    assert policy.audit_interval([]) == (0, 1)
