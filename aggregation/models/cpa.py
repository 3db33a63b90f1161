"""CPA for label sets: worker communities and item clusters around a latent true set."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from aggregation.answers import Answers
from aggregation.arrays import KEYS, Arrays, Floats, add, row_of_entries
from aggregation.known import Known, code_known
from aggregation.models.base import Model, Verdict
from aggregation.models.cpa_answers import NOTICE_FAINT, Ratios, Sheet
from aggregation.models.cpa_clusters import CERTAIN, Clusters, cluster_rates
from aggregation.models.cpa_start import cluster_centres, fingerprints, nearest
from aggregation.models.cpa_verdict import SUMS, Trial, verdict
from aggregation.models.cpa_workers import USUAL_LAPSE_RATE, worker_rates
from aggregation.shards import Shard, split

# The parameters carry the counts that they came from, for `_held_out`.
COUNTED = "counted:"
FOLDS = 5


class CPA(Model):
    clusters, communities = 30, 8
    axes = {
        "answers": ("worker",),
        "lapses": ("worker",),
        "membership": ("worker",),
        "ticks": ("worker", "label"),
        "missed": ("worker", "label"),
        "hidden": ("worker", "label"),
        "cluster_clear": (None, "label"),
        "cluster_faint": (None, "label"),
        "cluster_unasked": (None, "label"),
    }
    accumulated = SUMS
    blended = ("cluster_items", "cluster_clear", "cluster_faint", "cluster_unasked")
    # A fit that continues another has only its slow tail left, which changes few labels.
    tol, cold_tol = 8e-3, 2e-3

    def start(self, answers: Answers, known: Known) -> Arrays:
        self.tol = self.cold_tol
        return {"centres": cluster_centres(answers, self.clusters, self.problem.seed)}

    def prepare(self, shard: Shard) -> Sheet:
        return Sheet(shard, self.problem.workers)

    def local(self, sheet: Sheet, previous: Arrays, parameters: Arrays) -> tuple[Arrays, Arrays]:
        if "centres" in parameters:
            posteriors, counts = _from_votes(sheet, parameters["centres"])
        else:
            posteriors, counts = _from_evidence(sheet, previous, parameters)
        posteriors["answers"] = np.diff(sheet.starts) + sheet.shard.earlier("answers")
        posteriors["lead"] = sheet.lead + sheet.shard.earlier("lead") if sheet.shard.online else sheet.lead
        return posteriors, counts

    def update(self, statistics: Arrays, previous: Arrays) -> Arrays:
        # A label that nobody ticked stays out of every pooled rate, so listing it changes no result.
        used = (
            np.bincount(statistics["ticks" + KEYS] % self.problem.labels, minlength=self.problem.labels) > 0
        )
        rates = worker_rates(statistics, previous.get("membership"), used, self.communities)
        counted = {COUNTED + name: each for name, each in statistics.items()}
        return rates | cluster_rates(statistics, used) | counted

    def conclude(self, answers: Answers, known: Known, posteriors: Arrays, parameters: Arrays) -> Verdict:
        gold = np.flatnonzero(known.gold & (posteriors["answers"] > 0))
        if len(answers):
            trials = self._held_out(answers, known, gold, parameters)
        else:  # online learning has kept no answers to hold out
            trials = iter([(gold, {name: posteriors[name][gold] for name in self.accumulated}, parameters)])
        return verdict(known, posteriors, parameters, trials if len(gold) else iter([]))

    def _held_out(
        self, answers: Answers, known: Known, gold: np.ndarray, parameters: Arrays
    ) -> Iterator[Trial]:
        """Gold items, fold by fold, as they look to a model whose counts leave them out.

        The fitted model has learned from their truth, so it gets them right more often than other items.
        """
        counted = {name.removeprefix(COUNTED): each for name, each in parameters.items() if COUNTED in name}
        answers, known = _only(answers, known, gold)
        folds = np.unique(fingerprints(answers, self.problem.seed), return_inverse=True)[1] % FOLDS
        for fold in np.unique(folds):
            items = np.flatnonzero(folds == fold)
            some, their_truth = _only(answers, known, items)
            clamped = Shard(split(some, their_truth)[0], self.problem.labels)
            _, own = self.local(self.prepare(clamped), {}, parameters)
            rest = add([counted, {name: each if KEYS in name else -each for name, each in own.items()}])
            without = self.update({name: np.maximum(each, 0) for name, each in rest.items()}, parameters)
            unknown = Shard(split(*code_known(some, None, None))[0], self.problem.labels)
            yield gold[items], self.local(self.prepare(unknown), {}, without)[0], without

    def evidence(self, shard: Shard, parameters: Arrays) -> Floats:
        sheet = self.prepare(shard)
        ratios = sheet.ratios(parameters, None)
        weights = np.log(ratios.blank)[sheet.worker]
        if shard.offers is not None:
            weights *= shard.offers[shard.offer].toarray()
        weights[sheet.tick_answer, shard.ticked.indices] = np.log(ratios.tick)
        return weights


def _from_evidence(sheet: Sheet, previous: Arrays, parameters: Arrays) -> tuple[Arrays, Arrays]:
    shard, clusters = sheet.shard, Clusters(parameters)
    noticed, attention = previous.get("_noticed"), previous.get("_attention", np.ones(len(shard), np.float32))
    # Saved state has no values per answer, so a warm start first lets them settle.
    for rounds_left in reversed(range(1 if previous else 3)):
        ratios = sheet.ratios(parameters, noticed)
        for_clear, for_faint = (sheet.evidence(ratios, attention, notice) for notice in (1, NOTICE_FAINT))
        if shard.online:
            for_clear += shard.earlier("for_clear")
            for_faint += shard.earlier("for_faint")
        belief = clusters.infer(_with_truth(shard, for_clear, for_faint), for_faint, counting=not rounds_left)
        attention = sheet.attention(parameters, ratios, belief.clear, attention)
        noticed = sheet.noticed(ratios, belief.clear, belief.faint)
    posteriors = shard.clamp(belief.present) | {"for_clear": for_clear, "for_faint": for_faint}
    posteriors["cluster"] = belief.cluster.argmax(axis=1).astype(np.int32)
    counts = sheet.count(ratios, attention, belief.clear, belief.faint) | belief.counts
    assert noticed is not None
    return posteriors | {"_noticed": noticed, "_attention": attention}, counts


def _only(answers: Answers, known: Known, items: np.ndarray) -> tuple[Answers, Known]:
    """The given items, in ascending order, with their answers."""
    rows = np.flatnonzero(np.isin(answers.item, items))
    answers = replace(
        answers,
        items=[answers.items[item] for item in items],
        item=np.searchsorted(items, answers.item[rows]).astype(np.int32),
        worker=answers.worker[rows],
        ticked=answers.ticked[rows],
        features=(),
        offer=None if answers.offer is None else answers.offer[rows],
    )
    return answers, Known(known.fixed[items], known.gold[items], known.truth[items], ())


def _with_truth(shard: Shard, for_clear: Floats, for_faint: Floats) -> Floats:
    """Evidence that leaves no doubt on the known items. A label that is not there may still be faint."""
    if not shard.known.any():
        return for_clear
    certain = for_clear.copy()
    certain[shard.known] = -CERTAIN
    cells = row_of_entries(shard.truth), shard.truth.indices
    certain[cells] = np.maximum(for_faint[cells], 0) + CERTAIN
    return certain


def _from_votes(sheet: Sheet, centres: Floats) -> tuple[Arrays, Arrays]:
    """The first pass of a cold start, which takes vote shares for the truth."""
    shard = sheet.shard
    asked = np.broadcast_to(shard.asked(), sheet.shape)
    posteriors = shard.clamp(np.minimum(shard.votes() / np.maximum(asked, 1), 1).astype(np.float32))
    shares, nothing = posteriors["posterior"], np.zeros(sheet.shape, np.float32)
    unasked = (asked == 0) & ~shard.known[:, None]
    members = nearest(shares, centres) * ~unasked.all(axis=1)[:, None]
    even = Ratios(
        np.ones((len(sheet.workers), shard.labels), np.float32), np.ones(len(sheet.tick_cell), np.float32)
    )
    attention = np.ones(len(shard), np.float32)
    counts = sheet.count(even, attention, shares, nothing)
    counts["lapses"] = USUAL_LAPSE_RATE * np.bincount(shard.worker[sheet.empty], minlength=sheet.all_workers)
    counts |= {
        "cluster_items": members.sum(axis=0),
        "cluster_clear": members.T @ shares,
        "cluster_unasked": members.T @ unasked,
    }
    posteriors |= {
        "for_clear": nothing,
        "for_faint": nothing,
        "cluster": members.argmax(axis=1).astype(np.int32),
    }
    return posteriors | {"_noticed": sheet.noticed(even, shares, nothing), "_attention": attention}, counts
