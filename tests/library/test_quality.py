"""Worker quality and the project summary."""

from collections import Counter
from itertools import permutations

import numpy as np
import pytest

from aggregation import aggregate, fit, simulate
from tests.library.crowds import crowd


def label_sets(*rows):
    return [dict(zip(("item", "worker", "labels", "offered"), row, strict=False)) for row in rows]


def test_figures_against_gold_are_plain_counts():
    rows = [("1", "a", "pug"), ("2", "a", "pug"), ("3", "a", "husky"), ("4", "a", "pug"), ("5", "a", "pug")]
    worker = aggregate(rows, gold={"1": "pug", "2": "pug", "3": "husky", "4": "husky"}).workers["a"]
    assert (worker.answers, worker.checked, worker.quality, worker.type) == (5, 4, 0.75, "too few answers")
    assert (worker.low, worker.high) == pytest.approx((0.3006, 0.9544), abs=1e-4)
    assert worker.labels["pug"] == {
        "given": 3,
        "true": 2,
        "precision": 0.6667,
        "recall": 1,
        "false_alarm_rate": 0.5,
    }
    assert worker.confusions == [{"true": "husky", "given": "pug", "count": 1}]


def test_a_label_that_was_not_offered_is_no_miss():
    rows = label_sets(("1", "a", "sky|sun", "sky|sun|sea"), ("2", "a", "", "sun|sea"))
    worker = aggregate(rows, gold={"1": "sky|sea", "2": ["sky"]}).workers["a"]
    assert (worker.quality, worker.precision, worker.recall) == (0.75, 0.5, 0.5)
    assert worker.false_alarm_rate == pytest.approx(1 / 3, abs=1e-4)


def test_a_worker_whom_nobody_checked_has_no_quality():
    worker = aggregate([(str(item), "a", "pug") for item in range(30)]).workers["a"]
    assert (worker.quality, worker.low, worker.high, worker.community) == (None, 0, 1, None)


@pytest.mark.parametrize("make", [simulate.categories, simulate.label_sets])
def test_planted_types_are_told_apart(make):
    simulation = make(items=2000, per_item=7, mix=simulate.CPA_MIX)
    workers = fit(simulation.answers).workers.values()
    found = Counter(zip(simulation.crowd.types, (worker.type for worker in workers), strict=True))
    for planted in ("reliable", "uniform spammer", "random spammer"):
        assert found[planted, planted] >= 0.85 * (simulation.crowd.types == planted).sum()
    assert found["sloppy", "sloppy"] + found["sloppy", "normal"] >= 0.9 * 32
    community = np.array([worker.community for worker in workers])
    assert community[simulation.crowd.types == "reliable"].max() < community[simulation.crowd.spammer].min()


def test_honest_workers_are_no_spammers_where_one_label_dominates():
    simulation = simulate.categories(labels=2, skew=5, per_item=5, features=(), mix={"reliable": 1})
    assert not any("spammer" in worker.type for worker in fit(simulation.answers).workers.values())


def test_intervals_cover_the_planted_accuracy():
    simulation = simulate.categories(items=2000, per_item=5)
    workers = fit(simulation.answers).workers.values()
    accuracy = simulation.crowd.accuracy(4)
    assert (
        np.mean([worker.low <= true <= worker.high for worker, true in zip(workers, accuracy, strict=True)])
        > 0.9
    )
    features = [worker.features["feature1"]["accuracy"] for worker in workers]
    assert np.corrcoef(features, simulation.crowd.feature_skill)[0, 1] > 0.9


@pytest.mark.parametrize("kind", ["category", "labels"])
def test_alpha_equals_its_definition(kind):
    answers = crowd(kind, items=15, **({"offered": None} if kind == "labels" else {})).answers
    values = answers.ticked.toarray()

    def disagreement(rows):
        return sum((values[a] != values[b]).sum() for a, b in permutations(rows, 2)) / (len(rows) - 1)

    observed = sum(disagreement(np.flatnonzero(answers.item == item)) for item in range(15))
    expected = 1 - observed / disagreement(range(len(answers)))
    assert fit(answers, "vote").summary["alpha"] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ([("1", "a", "pug"), ("2", "a", "husky")], "No item has two answers"),
        ([("1", "a", "pug"), ("1", "b", "pug")], "Every answer is the same"),
    ],
)
def test_an_undefined_alpha_has_a_reason(rows, reason):
    summary = aggregate(rows).summary
    assert summary["alpha"] is None
    assert reason in summary["alpha_reason"]


def test_an_outvoted_label_stays_in_every_table():
    consensus = aggregate(
        [(item, worker, "husky" if worker == "c" else "pug") for item in "123" for worker in "abc"]
    )
    assert {row["label"]: (row["items"], row["answers"]) for row in consensus.summary["labels"]} == {
        "pug": (3, 6),
        "husky": (0, 3),
    }
    assert set(consensus.probabilities["1"]) == {"pug", "husky"}
    assert [consensus.summary["confusions"][0][key] for key in ("true", "given")] == ["pug", "husky"]


def test_clusters_and_pairs_name_the_labels_that_go_together():
    scenes = ["sky|sun", "sea|boat"]
    summary = aggregate(
        label_sets(*((str(n), w, scenes[n % 3 > 0]) for n in range(90) for w in "abc"))
    ).summary
    together = {frozenset(scene.split("|")) for scene in scenes}
    assert {
        frozenset(row["label"] for row in cluster["labels"]) for cluster in summary["clusters"]
    } == together
    assert {(frozenset(pair["labels"]), pair["count"], pair["lift"]) for pair in summary["cooccurrence"]} == {
        (frozenset({"sky", "sun"}), 30, 3),
        (frozenset({"sea", "boat"}), 60, 1.5),
    }
