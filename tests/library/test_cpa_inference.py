"""CPA's passes against plain enumeration of the models that they stand for."""

from itertools import product

import numpy as np
import pytest

from aggregation import fit, simulate
from aggregation.arrays import add
from aggregation.known import code_known
from aggregation.models.base import Problem
from aggregation.models.cpa import CPA
from aggregation.models.cpa_answers import NOTICE_FAINT
from aggregation.models.cpa_clusters import Clusters
from aggregation.models.cpa_paper import CPAPaper
from aggregation.models.cpa_sticks import CONCENTRATION, log_shares
from aggregation.shards import Shard, split

ABSENT, FAINT, CLEAR = range(3)


def shards(answers, count=1, gold=None):
    return [Shard(each, len(answers.labels)) for each in split(*code_known(answers, gold, None), count)]


def planted_rates(random, workers, labels, clusters):
    # Rare, middling and common labels take different paths through the inference.
    clear = random.choice([0.002, 0.02, 0.3, 0.8], (clusters, labels))
    return {
        "hit_rate": random.uniform(0.5, 0.95, (workers, labels)).astype(np.float32),
        "alarm_rate": random.uniform(0.01, 0.3, (workers, labels)).astype(np.float32),
        "clear_rate": clear,
        "faint_rate": clear * random.uniform(0.01, 0.2, clear.shape),
        "cluster_log_share": np.log(random.dirichlet(np.ones(clusters))),
    }


def enumerated(answers, rates, item):
    """Clusters × labels × states: the joint posterior, from every cluster and every state of every label."""
    labels, rows = len(answers.labels), np.flatnonzero(answers.item == item)
    ticked = answers.ticked[rows].toarray()
    shown = np.ones_like(ticked) if answers.offers is None else answers.offers[answers.offer[rows]].toarray()
    hit, alarm = rates["hit_rate"][answers.worker[rows]], rates["alarm_rate"][answers.worker[rows]]
    prior = np.stack(
        [1 - rates["clear_rate"] - rates["faint_rate"], rates["faint_rate"], rates["clear_rate"]], -1
    )
    joint = np.zeros(prior.shape)
    for states in product(range(3), repeat=labels):
        tick = alarm + np.array([0, NOTICE_FAINT, 1])[list(states)] * (hit - alarm)
        likelihood = np.where(ticked, tick, 1 - tick)[shown].prod()
        chance = (
            np.exp(rates["cluster_log_share"]) * prior[:, range(labels), states].prod(axis=1) * likelihood
        )
        joint[:, range(labels), states] += chance[:, None]
    return joint / joint[:, 0].sum() * shown.any(axis=0)[:, None]


@pytest.mark.parametrize("offered", [None, 3])
@pytest.mark.parametrize("seed", range(3))
def test_posteriors_and_counts_match_enumeration(offered, seed):
    answers = simulate.label_sets(12, 5, 4, 3, offered=offered, seed=seed).answers
    rates = planted_rates(np.random.default_rng(seed), 5, 4, 3)
    sheet = CPA(Problem.of(answers)).prepare(shards(answers)[0])
    ratios, attention = sheet.ratios(rates, None), np.ones(len(answers), np.float32)
    belief = Clusters(rates).infer(*(sheet.evidence(ratios, attention, each) for each in (1, NOTICE_FAINT)))

    exact = np.array([enumerated(answers, rates, item) for item in range(12)])
    assert belief.clear == pytest.approx(exact[..., CLEAR].sum(axis=1), abs=1e-3)
    assert belief.faint == pytest.approx(exact[..., FAINT].sum(axis=1), abs=1e-3)
    assert belief.cluster == pytest.approx(exact.sum(axis=3).max(axis=2), abs=1e-3)
    assert belief.counts["cluster_clear"] == pytest.approx(exact[..., CLEAR].sum(axis=0), abs=5e-3)
    assert belief.counts["cluster_faint"] == pytest.approx(exact[..., FAINT].sum(axis=0), abs=5e-3)

    hit, alarm = rates["hit_rate"][answers.worker], rates["alarm_rate"][answers.worker]
    overlooked = NOTICE_FAINT * (1 - hit) / (NOTICE_FAINT * (1 - hit) + (1 - NOTICE_FAINT) * (1 - alarm))
    states, missed = exact.sum(axis=1)[answers.item], np.zeros((5, 4))
    np.add.at(
        missed,
        answers.worker,
        (states[..., CLEAR] + states[..., FAINT] * overlooked) * ~answers.ticked.toarray(),
    )
    assert sheet.count(ratios, attention, belief.clear, belief.faint)["missed"] == pytest.approx(
        missed, abs=5e-3
    )


def test_the_papers_cluster_scores_are_its_sum_over_answers_and_communities():
    answers = simulate.label_sets(15, 6, 5, 3).answers
    model, state = CPAPaper(Problem.of(answers)), fit(answers, "cpa-paper").state
    parameters = model.update(state.statistics, state.parameters)
    exact = np.zeros((15, len(parameters["label_rate"])))
    for item, worker, ticked in zip(answers.item, answers.worker, answers.ticked.toarray(), strict=True):
        for symbol in np.flatnonzero(ticked) if ticked.any() else [5]:
            exact[item] += parameters["membership"][worker] @ parameters["log_symbol"][:, symbol]
    assert model.prepare(shards(answers)[0]).log_likelihood(parameters) == pytest.approx(exact, rel=1e-5)


def test_log_shares_are_the_expectation_over_broken_sticks():
    breaks = np.random.default_rng(0).beta([7, 3], [CONCENTRATION + 3, CONCENTRATION + 1], (100_000, 2))
    left = np.cumprod(1 - breaks, axis=1)
    shares = np.column_stack([breaks[:, 0], breaks[:, 1] * left[:, 0], left[:, 1]])
    assert log_shares(np.array([6.0, 2, 1])) == pytest.approx(np.log(shares).mean(axis=0), abs=0.01)


@pytest.mark.parametrize("kind", [CPA, CPAPaper])
@pytest.mark.parametrize("offered", [None, 6])
def test_shards_add_up_to_the_batch(kind, offered):
    made = simulate.label_sets(120, 30, 12, 3, offered=offered)
    answers, gold = made.answers, dict(list(made.truth.items())[::10])
    model = kind(Problem.of(answers))
    parameters = model.start(*code_known(answers, gold, None))
    for _ in range(3):
        whole, counts = model.local(model.prepare(shards(answers, 1, gold)[0]), {}, parameters)
        parts = [model.local(model.prepare(shard), {}, parameters) for shard in shards(answers, 4, gold)]
        joined = np.concatenate([posteriors["posterior"] for posteriors, _ in parts])
        assert joined == pytest.approx(whole["posterior"], abs=1e-4)
        summed = add([each for _, each in parts])
        assert summed.keys() == counts.keys()
        for name, count in counts.items():
            assert summed[name] == pytest.approx(count, abs=1e-3), name
        parameters = model.update(counts, parameters)
