"""What users see of CPA: accuracy, confidence, gold, warm starts, invariance and degenerate input."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from aggregation import Answers, State, evidence, fit, simulate
from aggregation.known import widen
from aggregation.label_sets import measured_f1
from aggregation.models.base import Problem
from aggregation.models.cpa import CPA
from aggregation.online import Online
from aggregation.recoding import take

BOTH = pytest.mark.parametrize("method", ["cpa", "cpa-paper"])


def table(ticks, item, worker, items=None):
    ticks, item, worker = np.array(ticks, bool), np.array(item, np.int32), np.array(worker, np.int32)
    sizes = {"i": items or item.max() + 1, "w": worker.max() + 1, "l": ticks.shape[1]}
    names = ([f"{prefix}{number}" for number in range(size)] for prefix, size in sizes.items())
    return Answers("labels", *names, item, worker, csr_array(ticks))


def scores(consensus, truth):
    return measured_f1(consensus.chosen.toarray(), truth.toarray() if hasattr(truth, "toarray") else truth)


def renamed(answers, seed):
    """Other row order, codes and names, and the new place of each item and label."""
    random = np.random.default_rng(seed)
    item, worker, label = (
        random.permutation(len(each)) for each in (answers.items, answers.workers, answers.labels)
    )
    rows = take(answers, random.permutation(len(answers)))
    return (
        table(rows.ticked.toarray()[:, np.argsort(label)], item[rows.item], worker[rows.worker], len(item)),
        item,
        label,
    )


@pytest.fixture(scope="module")
def crowd():
    return simulate.label_sets(600, 40, 15, 4, clusters=5)


@pytest.fixture(scope="module")
def fitted(crowd):
    return fit(crowd.answers, "cpa")


@BOTH
def test_it_beats_the_vote_on_the_papers_crowd(crowd, method):
    gain = scores(fit(crowd.answers, method), crowd.true) - scores(fit(crowd.answers, "vote"), crowd.true)
    assert gain.mean() > {"cpa": 0.25, "cpa-paper": 0.05}[method]


def test_planted_workers_and_clusters_are_recovered(crowd, fitted):
    rates = CPA(Problem.of(crowd.answers)).update(fitted.state.statistics, fitted.state.parameters)
    honest = ~crowd.crowd.spammer
    skill = np.average(rates["hit_rate"] - rates["alarm_rate"], axis=1, weights=crowd.true.sum(axis=0))
    assert np.abs(skill - crowd.crowd.skill)[honest].mean() < 0.08
    assert skill[~honest].max() < 0.15
    assert not set(fitted.community[~honest]) & set(fitted.community[crowd.crowd.types == simulate.RELIABLE])
    purest = [np.bincount(crowd.cluster[fitted.cluster == each]).max() for each in np.unique(fitted.cluster)]
    assert sum(purest) > 0.6 * len(crowd.cluster)


def test_spammers_with_two_fifths_of_the_answers_cost_little(crowd, fitted):
    spammed = fit(simulate.with_spammers(crowd.answers, 0.4), "cpa")
    assert scores(spammed, crowd.true).mean() > scores(fitted, crowd.true).mean() - 0.02


def test_a_look_alike_that_many_workers_tick_is_not_chosen():
    random = np.random.default_rng(0)
    truth = np.eye(6, dtype=bool)[np.arange(60) % 6]
    chance = 0.03 + 0.9 * truth + 0.33 * np.roll(truth, 1, axis=1)
    item, worker = np.divmod(np.arange(60 * 60), 60)
    answers = table(random.random((len(item), 6)) < chance[item], item, worker)
    assert scores(fit(answers, "cpa"), truth).mean() > 0.97


def test_none_apply_is_an_answer():
    random = np.random.default_rng(0)
    truth = (random.random((300, 4)) < 0.5) & (np.arange(300) < 60)[:, None]
    item, worker = np.divmod(np.arange(1500), 5)
    answers = table(random.random((1500, 4)) < np.where(truth, 0.85, 0.03)[item], item, worker)
    assert fit(answers, "cpa").chosen[60:].sum() <= 5


def test_lone_answers_are_taken_as_given_with_less_confidence(crowd, fitted):
    answers = take(crowd.answers, np.arange(0, len(crowd.answers), 4))
    lone = fit(answers, "cpa")
    assert (lone.chosen != answers.ticked).nnz == 0
    assert lone.certainty.mean() < fitted.certainty.mean() - 0.1


def test_a_handful_of_items_is_no_worse_than_their_vote():
    crowds = [simulate.label_sets(8, 20, 20, 3, mix={simulate.RELIABLE: 1}, seed=seed) for seed in range(5)]
    cpa, vote = (
        [scores(fit(each.answers, method), each.true) for each in crowds] for method in ("cpa", "vote")
    )
    assert np.mean(cpa) > np.mean(vote) - 0.01


@pytest.mark.parametrize("per_item", [2, 3])
def test_confidence_is_honest_and_ranks_items(per_item):
    made = simulate.label_sets(800, 40, 15, per_item, seed=1)
    consensus = fit(made.answers, "cpa")
    measured = scores(consensus, made.true)
    assert -0.1 < consensus.certainty.mean() - measured.mean() < 0.02
    assert measured[consensus.certainty > 0.95].mean() > 0.95
    assert np.corrcoef(consensus.certainty, measured)[0, 1] > 0.6


def test_gold_calibrates_confidence_to_mistakes_that_all_workers_share(crowd):
    truth = crowd.true.toarray()
    truth[::2, 0] = True  # a label that nobody sees
    truth[::3, 1:3] = True
    gold = {
        crowd.answers.items[item]: np.array(crowd.answers.labels)[truth[item]].tolist() for item in range(80)
    }
    plain, calibrated = fit(crowd.answers, "cpa"), fit(crowd.answers, "cpa", gold=gold)
    gaps = [(each.certainty - scores(each, truth))[80:].mean() for each in (plain, calibrated)]
    assert gaps[0] > 0.07
    assert abs(gaps[1]) < 0.04


@BOTH
def test_gold_and_decisions_are_final(crowd, method):
    first, second = crowd.answers.items[:2]
    consensus = fit(crowd.answers, method, gold={first: ["label01", "new"]}, decisions={second: []})
    assert (consensus.labels[first], consensus.labels[second]) == (("label01", "new"), ())
    assert consensus.confidence[first] == consensus.confidence[second] == 1


def test_decisions_show_which_of_two_workers_to_believe():
    random = np.random.default_rng(0)
    truth = random.random((200, 6)) < 0.3
    item, worker = np.divmod(np.arange(400), 2)
    answers = table(np.where(worker[:, None] == 0, truth[item], random.random((400, 6)) < 0.3), item, worker)
    decisions = {f"i{item}": [f"l{label}" for label in np.flatnonzero(truth[item])] for item in range(50)}
    assert scores(fit(answers, "cpa", decisions=decisions), truth)[50:].mean() > 0.9


def test_a_label_that_was_not_offered_is_no_evidence_and_is_never_chosen():
    made = simulate.label_sets(300, 30, 10, 5, mix={simulate.RELIABLE: 1})
    offer = (np.arange(len(made.answers)) % 5 > 0).astype(np.int32)
    offer[made.answers.item < 50] = 1
    offers = np.array([[True] * 10, [False] * 5 + [True] * 5])
    ticked = csr_array(made.answers.ticked.toarray() & offers[offer])
    chosen = fit(
        replace(made.answers, ticked=ticked, offers=csr_array(offers), offer=offer), "cpa"
    ).chosen.toarray()
    assert not chosen[:50, :5].any()
    assert chosen[50:, :5][made.true.toarray()[50:, :5]].mean() > 0.8


def test_a_warm_start_after_a_few_new_answers_settles_at_once(crowd, fitted):
    earlier = fit(take(crowd.answers, np.flatnonzero(np.arange(len(crowd.answers)) % 100)), "cpa")
    warm = fit(crowd.answers, "cpa", warm=State.from_bytes(earlier.state.to_bytes()))
    assert warm.converged
    assert warm.iterations <= 4 < fitted.iterations
    assert scores(warm, crowd.true).mean() == pytest.approx(scores(fitted, crowd.true).mean(), abs=0.01)


def test_a_warm_start_takes_in_new_workers_and_a_new_label(crowd):
    answers, ticks = crowd.answers, crowd.answers.ticked.toarray()
    ticks[:, 0] = False
    earlier = fit(take(replace(answers, ticked=csr_array(ticks)), np.flatnonzero(answers.worker > 5)), "cpa")
    found = fit(answers, "cpa", warm=earlier.state).chosen.toarray()[:, 0]
    assert measured_f1(found[None], crowd.true.toarray()[None, :, 0])[0] > 0.8


@BOTH
def test_online_ends_near_batch(method):
    made = simulate.label_sets(1500, 30, 12, 4, clusters=5)
    online = Online(method, batch=1)
    for rows in np.array_split(np.arange(len(made.answers)), 5):
        online.partial_fit(take(made.answers, rows))
    batch = scores(fit(made.answers, method), made.true).mean()
    assert scores(online.consensus(), made.true).mean() > batch - {"cpa": 0.01, "cpa-paper": 0.08}[method]


@BOTH
def test_ticks_speak_for_their_labels(crowd, method):
    weights, ticked = (
        evidence(fit(crowd.answers, method).state, crowd.answers),
        crowd.answers.ticked.toarray(),
    )
    reliable = (crowd.crowd.types == simulate.RELIABLE)[crowd.answers.worker, None]
    assert (
        weights[ticked & reliable].mean() > weights[ticked & ~reliable].mean() > 0 > weights[~ticked].mean()
    )


@BOTH
def test_order_and_names_do_not_matter(crowd, method):
    other, item, label = renamed(crowd.answers, 0)
    first, second = fit(crowd.answers, method), fit(other, method)
    assert (second.chosen.toarray()[item][:, label] == first.chosen.toarray()).all()
    assert second.certainty[item] == pytest.approx(first.certainty, abs=1e-3)


@BOTH
@settings(max_examples=20, deadline=None)
@given(
    st.dictionaries(
        st.tuples(st.integers(0, 4), st.integers(0, 3)),
        st.lists(st.booleans(), min_size=3, max_size=3),
        min_size=1,
    )
)
def test_order_and_names_do_not_matter_among_ties(method, rows):
    answers = table(list(rows.values()), *zip(*rows, strict=True))
    other, item, label = renamed(answers, 1)
    first, second = fit(answers, method), fit(other, method)
    assert np.isfinite(first.posterior).all()
    assert (second.chosen.toarray()[item][:, label] == first.chosen.toarray()).all()
    assert second.certainty[item] == pytest.approx(first.certainty, abs=1e-3)


def test_unused_items_workers_and_labels_change_nothing(crowd, fitted):
    answers = crowd.answers
    more = {axis: [*getattr(answers, axis), *"abcdef"] for axis in ("items", "workers", "labels")}
    padded = fit(replace(answers, **more, ticked=widen(answers.ticked, len(more["labels"]))), "cpa")
    assert padded.labels == fitted.labels
    assert padded.certainty[:-6] == pytest.approx(fitted.certainty, abs=1e-3)
    assert padded.posterior[:, -6:].max() < 1e-3


@BOTH
@pytest.mark.parametrize(
    ("ticks", "item", "worker", "labels"),
    [
        pytest.param([[1, 0]], [0], [0], [("l0",)], id="one answer"),
        pytest.param([[1]] * 3, [0] * 3, [0, 1, 2], [("l0",)], id="one label"),
        pytest.param([[0, 0]] * 2, [0, 1], [0, 0], [(), ()], id="nothing ticked"),
        pytest.param([[1, 0], [0, 1], [0, 0]], [0, 1, 2], [0] * 3, [("l0",), ("l1",), ()], id="one worker"),
        pytest.param(
            [[1, 0, 1]] * 30, np.arange(30) // 3, np.arange(30) % 3, [("l0", "l2")] * 10, id="all the same"
        ),
        pytest.param([[1, 0], [1, 0], [0, 1]], [0] * 3, [0, 1, 2], [("l0",)], id="outvoted"),
        pytest.param([[1, 0], [0, 1]], [0, 0], [0, 1], [("l0", "l1")], id="two disagree"),
    ],
)
def test_degenerate_answers(method, ticks, item, worker, labels):
    consensus = fit(table(ticks, item, worker), method)
    found = list(consensus.labels.values())
    # The published model reads labels from a cluster, and so few items share one.
    assert found == labels if method == "cpa" else all(map(set.issubset, map(set, labels), found))
    assert np.isfinite(consensus.posterior).all()
    assert ((consensus.certainty > 0) & (consensus.certainty <= 1)).all()
