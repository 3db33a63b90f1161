"""CPA for label sets: worker communities and item clusters around a latent true set."""

import numpy as np

from aggregation.answers import Answers
from aggregation.arrays import Arrays, Floats, row_of_entries
from aggregation.known import Known
from aggregation.label_sets import best_sets
from aggregation.models.base import Model, Verdict
from aggregation.models.cpa_answers import NOTICE_FAINT, Ratios, Sheet
from aggregation.models.cpa_clusters import CERTAIN, Belief, Clusters, cluster_rates
from aggregation.models.cpa_start import cluster_centres, nearest
from aggregation.models.cpa_workers import USUAL_LAPSE_RATE, worker_rates
from aggregation.shards import Shard

# The chance that a label which workers only half see is really there.
FAINT_IS_TRUE = 0.3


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
    accumulated = ("for_clear", "for_faint")
    blended = ("cluster_items", "cluster_clear", "cluster_faint", "cluster_unasked")
    max_iter, tol = 50, 2e-3

    def start(self, answers: Answers, known: Known) -> Arrays:
        return {"centres": cluster_centres(answers, self.clusters, self.problem.seed)}

    def prepare(self, shard: Shard) -> Sheet:
        return Sheet(shard, self.problem.workers)

    def local(self, shard: Sheet, previous: Arrays, parameters: Arrays) -> tuple[Arrays, Arrays]:
        if "centres" in parameters:
            return _from_votes(shard, parameters["centres"])
        clusters = Clusters(parameters)
        noticed, attention = previous.get("_noticed"), previous.get("_attention")
        if attention is None:
            attention = np.ones(len(shard.shard), np.float32)
        # Saved state has no values per answer, so a warm start first lets them settle.
        for _ in range(1 if previous else 3):
            ratios = shard.ratios(parameters, noticed)
            for_clear = shard.evidence(ratios, attention, 1) + shard.shard.earlier("for_clear")
            for_faint = shard.evidence(ratios, attention, NOTICE_FAINT) + shard.shard.earlier("for_faint")
            belief = clusters.infer(_with_truth(shard.shard, for_clear, for_faint), for_faint)
            attention = shard.attention(parameters, ratios, belief.clear, attention)
            noticed = shard.noticed(ratios, belief.clear, belief.faint)
        counts = shard.count(ratios, attention, belief.clear, belief.faint) | belief.counts
        posteriors = shard.shard.clamp(_present(belief)) | {"for_clear": for_clear, "for_faint": for_faint}
        posteriors["cluster"] = belief.cluster.argmax(axis=1).astype(np.int32)
        return posteriors | {"_noticed": noticed, "_attention": attention}, counts

    def update(self, statistics: Arrays, previous: Arrays) -> Arrays:
        return worker_rates(statistics, previous.get("membership"), self.communities) | cluster_rates(
            statistics
        )

    def conclude(self, answers: Answers, known: Known, posteriors: Arrays, parameters: Arrays) -> Verdict:
        chosen, certainty, tied = best_sets(posteriors["posterior"])
        community = parameters["membership"].argmax(axis=1).astype(np.int32)
        return Verdict(posteriors["posterior"], chosen, certainty, tied, posteriors["cluster"], community)

    def evidence(self, shard: Shard, parameters: Arrays) -> Floats:
        sheet = self.prepare(shard)
        ratios = sheet.ratios(parameters, None)
        weights = np.log(ratios.blank)[sheet.worker]
        if shard.offers is not None:
            weights *= shard.offers[shard.offer].toarray()
        weights[sheet.tick_answer, shard.ticked.indices] = np.log(ratios.tick)
        return weights


def _present(belief: Belief) -> Floats:
    return np.minimum(belief.clear + np.float32(FAINT_IS_TRUE) * belief.faint, 1)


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
