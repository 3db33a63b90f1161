"""The models of one category against enumeration, their bounds and planted parameters."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import expit, logsumexp

from aggregation import Answers, aggregate, evidence, fit, methods, simulate
from aggregation.arrays import add, one_hot
from aggregation.drivers.executors import prepare
from aggregation.known import code_known
from aggregation.models import dawid_skene, worker_model
from aggregation.models.base import Problem
from aggregation.recoding import take
from aggregation.shards import split
from tests.library.crowds import crowd, score


def passes(method, answers, count):
    """After each pass: the parameters that it used, and the posteriors that it found."""
    answers, known = code_known(answers, None, None)
    model = methods.build(method, Problem.of(answers))
    shard, posteriors, parameters = prepare(model, split(answers, known)[0]), {}, model.start(answers, known)
    for _ in range(count):
        posteriors, statistics = model.local(shard, posteriors, parameters)
        if parameters:
            yield parameters, posteriors
        parameters = model.update(add([statistics]), parameters)


def one_coin_chance(ability, options, right):
    return (np.exp(ability) if right else 1) / (np.exp(ability) + options - 1)


def glaf_joint(answers, parameters, item):
    """The published model's probability of one item's answers, for every category and feature value."""
    sizes = [len(answers.labels), *(len(feature.options) for feature in answers.features)]
    given = [answers.ticked.indices, *(feature.value for feature in answers.features)]
    names, joint = ["label", "feature0", "feature1"], np.ones(sizes)
    for truth in product(*map(range, sizes)):
        for name, size, values, true in zip(names, sizes, given, truth, strict=True):
            joint[truth] *= 1 / size if name == "label" else parameters[f"{name}.rates"][truth[0], true]
            for row in np.flatnonzero((answers.item == item) & (values >= 0)):
                ability = parameters[f"{name}.ability"][answers.worker[row]]
                joint[truth] *= one_coin_chance(ability, size, values[row] == true)
    return joint


@pytest.fixture(scope="module")
def ragged():
    answers = crowd("category", items=15, workers=5, labels=3, per_item=3, features=(2, 3)).answers
    answers.features[1].value[::3] = -1
    return answers


def test_the_published_glaf_equals_enumeration(ragged):
    *_, (parameters, posteriors) = passes("glaf-paper", ragged, 4)
    for item in range(len(ragged.items)):
        joint = glaf_joint(ragged, parameters, item)
        joint /= joint.sum()
        assert np.allclose(posteriors["posterior"][item], joint.sum(axis=(1, 2)))
        assert np.allclose(posteriors["feature0"][item], joint.sum(axis=(0, 2)))
        assert np.allclose(posteriors["feature1"][item], joint.sum(axis=(0, 1)))


def test_the_published_glaf_raises_its_smoothed_likelihood(ragged):
    def objective(parameters):
        total = sum(np.log(glaf_joint(ragged, parameters, item).sum()) for item in range(len(ragged.items)))
        for name, size in (("label", 3), ("feature0", 2), ("feature1", 3)):
            right, wrong = (
                one_coin_chance(parameters[f"{name}.ability"], size, hit) for hit in (True, False)
            )
            total += 0.1 * (np.log(right) + (size - 1) * np.log(wrong)).sum()
        return total

    values = [objective(parameters) for parameters, _ in passes("glaf-paper", ragged, 8)]
    assert (np.diff(values) > -1e-7).all()
    assert values[-1] > values[0] + 1


def test_dawid_skene_equals_the_textbook_and_raises_its_likelihood():
    answers = crowd("category", items=60, workers=5, labels=3, features=()).answers
    rows = list(zip(answers.item, answers.worker, answers.ticked.indices, strict=True))
    belief, likelihoods = fit(answers, "vote").posterior, []
    for _, posteriors in passes("dawid-skene", answers, 10):
        confusions = np.zeros((5, 3, 3))
        for item, worker, given in rows:
            confusions[worker, :, given] += belief[item]
        confusions /= confusions.sum(axis=2, keepdims=True)
        joint = np.tile(belief.mean(axis=0), (60, 1))
        for item, worker, given in rows:
            joint[item] *= confusions[worker, :, given]
        belief = joint / joint.sum(axis=1, keepdims=True)
        likelihoods.append(np.log(joint.sum(axis=1)).sum())
        assert np.allclose(posteriors["posterior"], belief, atol=1e-4)
    assert (np.diff(likelihoods) > 0).all()


def test_one_coin_raises_its_likelihood():
    answers = crowd("category", features=()).answers
    values = []
    for parameters, _ in passes("one-coin", answers, 8):
        ability = parameters["ability"][answers.worker, None]
        joint = np.tile(np.log(parameters["prior"]), (len(answers.items), 1))
        np.add.at(joint, answers.item, ability * answers.ticked.toarray() - np.log(np.exp(ability) + 3))
        values.append(logsumexp(joint, axis=1).sum())
    assert (np.diff(values) > -1e-3).all()
    assert values[-1] > values[0]


def test_glad_ends_where_its_objective_is_flat():
    answers = crowd("category", features=()).answers
    *_, (parameters, posteriors) = passes("glad", answers, 300)
    ability, log_ease = parameters["ability"], posteriors["_log_ease"]
    ease = np.exp(log_ease)[answers.item]
    residual = posteriors["posterior"][answers.item, answers.ticked.indices] - expit(
        ability[answers.worker] * ease
    )
    assert np.allclose(np.bincount(answers.worker, residual * ease), ability - 1, atol=1e-2)
    assert np.allclose(
        np.bincount(answers.item, residual * ease * ability[answers.worker]), log_ease - 1, atol=1e-2
    )


@pytest.mark.parametrize("method", ["glaf", "glaf-paper", "dawid-skene", "one-coin", "glad", "mace", "cbcc"])
def test_planted_accuracies_are_recovered(method):
    simulation = simulate.categories(items=1500, workers=20, per_item=7)
    found = [worker.quality for worker in fit(simulation.answers, method).workers.values()]
    assert np.abs(found - simulation.crowd.accuracy(4)).mean() < 0.03


@pytest.mark.parametrize("method", ["glaf", "glaf-paper"])
def test_the_planted_feature_table_is_recovered(method):
    simulation = simulate.categories(follow=0.9)
    for name, table in fit(simulation.answers, method).summary["features"].items():
        usual = np.array(table["shares"])[np.arange(4), simulation.usual_features[name]]
        assert np.allclose(usual, 0.9, atol=0.06)


def gain(**settings):
    gains = []
    for seed in range(3):
        simulation = simulate.categories(per_item=3, seed=seed, **settings)
        bare = replace(simulation.answers, features=())
        gains.append(score(fit(simulation.answers), simulation) - score(fit(bare), simulation))
    return np.mean(gains)


def test_features_that_follow_the_category_gain_five_points():
    assert gain(follow=0.95) >= 0.05


@pytest.mark.parametrize("labels", [4, 40])
def test_features_that_say_nothing_cost_nothing(labels):
    assert gain(follow=0.5, labels=labels) > -0.003


def test_hints_tell_what_a_few_answers_cannot():
    rows = [("1", "a", "pug", "large"), ("1", "b", "malamute", "large")]
    records = [dict(zip(("item", "worker", "label", "feature:size"), row, strict=True)) for row in rows]

    hints = {"size": {"Pug": "large", "malamute": "small"}}
    assert aggregate(records).tied.all()
    assert aggregate(records, hints=hints).labels == {"1": "pug"}


def test_gold_can_fix_a_feature_alone():
    simulation = crowd("category")
    item, before = simulation.answers.items[0], fit(simulation.answers).features["feature1"]
    other = before.options[1 - before.chosen[0]]
    consensus = fit(simulation.answers, decisions={item: {"feature1": other}})
    feature = consensus.features["feature1"]
    assert (feature.options[feature.chosen[0]], feature.certainty[0], consensus.known[0]) == (other, 1, False)


@pytest.mark.parametrize(
    ("method", "limit"), [("glaf", (worker_model, "COMPLETE")), ("cbcc", (dawid_skene, "MOST_ENTRIES"))]
)
def test_counting_only_voted_labels_loses_little(method, limit, monkeypatch):
    simulation = simulate.categories(labels=20, workers=30, per_item=5, features=(), mix=simulate.CPA_MIX)
    scores = []
    for value in (0, 10**9):
        monkeypatch.setattr(*limit, value)
        scores.append(score(fit(simulation.answers, method), simulation))
    assert scores[0] > scores[1] - 0.01


@pytest.mark.parametrize("labels", [4, 20])
def test_an_answer_is_no_vote_against_a_category_that_was_not_offered(labels):
    crowd = simulate.categories(300, 5, labels, 5, features=(), mix={"reliable": 1}).answers
    given, offer = crowd.ticked.indices.copy(), np.zeros(len(crowd), np.int32)
    given[:5], offer[:3] = [0, 0, 0, 1, 1], 1
    answers = replace(crowd, ticked=one_hot(given, labels))
    offers = csr_array(np.array([np.ones(labels, bool), np.arange(labels) != 1]))
    late = fit(replace(answers, offers=offers, offer=offer)).posterior[0, 1]
    assert late > fit(answers).posterior[0, 1] + 0.1


def test_lone_answers_are_kept_and_not_called_certain():
    simulation = simulate.categories(per_item=1, labels=2, skew=3, features=())
    consensus = fit(simulation.answers)
    assert (consensus.chosen != simulation.answers.ticked).nnz == 0
    assert consensus.certainty.max() < 0.85


@pytest.mark.parametrize("per_item", [2, 3, 5])
def test_confidence_holds_on_a_simulated_crowd(per_item):
    simulation = simulate.categories(items=3000, per_item=per_item, mix=simulate.CPA_MIX)
    consensus = fit(simulation.answers)
    right = consensus.chosen.indices == simulation.true.indices
    assert abs(consensus.certainty.mean() - right.mean()) < 0.06
    assert right[consensus.certainty >= 0.95].mean() >= 0.95


def test_gold_shows_a_shared_mistake_and_decisions_do_not():
    simulation = simulate.categories(items=1000, labels=2, per_item=7, features=())
    # On a fifth of the items the whole crowd is misled.
    truth = {
        item: f"label{1 + (code ^ (n % 5 == 0))}"
        for n, (item, code) in enumerate(zip(simulation.answers.items, simulation.true.indices, strict=True))
    }
    sample = dict(list(truth.items())[:100])
    with_gold, reviewed = fit(simulation.answers, gold=sample), fit(simulation.answers, decisions=sample)
    accuracy = np.mean([with_gold.labels[item] == truth[item] for item in list(truth)[100:]])
    assert abs(with_gold.certainty[100:].mean() - accuracy) < 0.05
    assert reviewed.certainty[100:].mean() > accuracy + 0.1


def test_evidence_shows_why_a_majority_lost():
    random = np.random.default_rng(0)
    truth = random.integers(3, size=100)
    given = np.column_stack([truth, truth, truth, np.zeros(100), random.integers(3, size=100)]).astype(
        np.int32
    )
    given[0] = [1, 1, 1, 0, 0]
    item, worker = np.divmod(np.arange(500, dtype=np.int32), 5)
    names = [str(n) for n in range(100)], ["good", "b", "c", "constant", "random"], ["x", "y", "z"]
    answers = take(Answers("category", *names, item, worker, one_hot(given.ravel(), 3)), np.r_[0, 3:500])
    consensus = fit(answers)
    weights = evidence(consensus.state, take(answers, np.array([2, 1, 0])))
    assert consensus.labels["0"] == "y"
    assert weights[2, 1] > 2 > 0 > weights[2, 0]
    assert np.abs(weights[:2]).max() < 1
