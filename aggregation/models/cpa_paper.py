"""CPA as published (Hung et al., "Computing Crowd Consensus with Partial Agreement"), with the least repair.

An answer's ticks are multinomial draws given the worker's community and the item's cluster, with "none
apply" as one more symbol. Eq. 3 gets the answers' term back, vote shares stand in for the truth in Eq. 7,
and an item's labels are read from its cluster's label rates.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import digamma, logit

from aggregation.answers import Answers
from aggregation.arrays import KEYS, Arrays, Floats, distinct, grouping, row_of_entries, softmax
from aggregation.known import Known
from aggregation.label_sets import best_sets, expected_f1
from aggregation.models.base import Model, Verdict
from aggregation.models.cpa_start import cluster_centres, nearest, soft_bands
from aggregation.models.cpa_sticks import log_shares
from aggregation.shards import EARLIER, Shard

# The Dirichlet prior of each symbol (γ) and the Beta prior of each label's rate in a cluster (η).
SYMBOL_PRIOR, LABEL_PRIOR = 0.1, 0.1


class Symbols:
    """A shard's answers as counts: items × distinct (worker, label) pairs, and items × silent workers."""

    def __init__(self, shard: Shard, workers: int) -> None:
        self.shard = shard
        answer, empty = row_of_entries(shard.ticked), np.diff(shard.ticked.indptr) == 0
        pairs = shard.worker[answer].astype(np.int64) * shard.labels + shard.ticked.indices
        self.keys, pair = distinct(pairs, workers * shard.labels)
        self.ticks = csr_array(
            (np.ones(len(pair)), (shard.item[answer], pair)), (shard.items, len(self.keys))
        )
        silent = shard.item[empty], shard.worker[empty]
        self.nones = csr_array((np.ones(empty.sum()), silent), (shard.items, workers))

    def log_likelihood(self, parameters: Arrays) -> Floats:
        """Items × clusters: the paper's a_it, summed over the item's answers."""
        worker, label = np.divmod(self.keys, self.shard.labels)
        membership, log_symbol = parameters["membership"], parameters["log_symbol"]
        per_pair = sum(
            share[worker, None] * logs[label] for share, logs in zip(membership.T, log_symbol, strict=True)
        )
        return self.ticks @ per_pair + self.nones @ (membership @ log_symbol[:, -1])


class CPAPaper(Model):
    clusters, communities = 30, 8
    axes = {
        "ticks": ("worker", "label"),
        "nones": ("worker",),
        "membership": ("worker",),
        "cluster_labels": (None, "label"),
    }
    accumulated = ("by_cluster", "votes", "asked")
    blended = ("cluster_items", "cluster_labels")
    max_iter, tol = 50, 1e-3

    def start(self, answers: Answers, known: Known) -> Arrays:
        return {"centres": cluster_centres(answers, self.clusters, self.problem.seed)}

    def prepare(self, shard: Shard) -> Symbols:
        return Symbols(shard, self.problem.workers)

    def local(self, symbols: Symbols, previous: Arrays, parameters: Arrays) -> tuple[Arrays, Arrays]:
        shard = symbols.shard
        votes = shard.votes().astype(np.float32)
        asked = np.broadcast_to(shard.asked(), votes.shape).astype(np.float32)
        kept = shard.accumulate("votes", votes) | shard.accumulate("asked", asked)
        shares = shard.clamp(votes / np.maximum(asked, 1))["posterior"]
        if "centres" in parameters:
            members, posterior = nearest(shares, parameters["centres"]), shares
        else:
            scores, rates = symbols.log_likelihood(parameters), parameters["label_rate"]
            if shard.online:
                # One record per item, since the driver takes the second axis of a table for labels.
                if EARLIER + "by_cluster" in shard.arrays:
                    scores += np.asarray(shard.earlier("by_cluster"))["scores"]
                kept["by_cluster"] = scores.copy().view([("scores", float, scores.shape[1:])])[:, 0]
            scores += parameters["cluster_log_share"]
            scores[shard.known] += shares[shard.known] @ logit(rates).T + np.log1p(-rates).sum(axis=1)
            members = softmax(scores)
            posterior = members.astype(np.float32) @ rates.astype(np.float32)
        members *= (asked.any(axis=1) | shard.known)[:, None]
        counts = {
            "ticks": symbols.ticks.T @ members,
            "ticks" + KEYS: symbols.keys,
            "nones": symbols.nones.T @ members,
            "cluster_items": members.sum(axis=0),
            "cluster_labels": members.T @ shares,
        }
        return shard.clamp(posterior) | kept | {"cluster": members.argmax(axis=1).astype(np.int32)}, counts

    def update(self, statistics: Arrays, previous: Arrays) -> Arrays:
        ticks, nones, sizes = statistics["ticks"], statistics["nones"], statistics["cluster_items"]
        worker, label = np.divmod(statistics["ticks" + KEYS], self.problem.labels)
        by_worker, by_label = grouping(worker, len(nones)), grouping(label, self.problem.labels)
        symbols = by_worker @ ticks.sum(axis=1) + nones.sum(axis=1)
        rates = (statistics["cluster_labels"] + LABEL_PRIOR) / (sizes[:, None] + 2 * LABEL_PRIOR)
        membership = previous.get("membership")
        if membership is None or not membership.any():
            agreement = by_worker @ np.vecdot(ticks, rates.T[label]) / np.maximum(symbols, 1)
            membership = soft_bands(agreement, symbols > 0, self.communities)

        # Eq. 6, as communities × symbols × clusters. A label that nobody ticked is no symbol.
        counts = np.array(
            [np.vstack([by_label @ (share[worker, None] * ticks), share @ nones]) for share in membership.T]
        )
        total = counts.sum(axis=1, keepdims=True) + SYMBOL_PRIOR * (len(np.unique(label)) + 1)
        log_symbol = digamma(counts + SYMBOL_PRIOR) - digamma(total)
        # Eq. 2
        scores = np.column_stack(
            [by_worker @ np.vecdot(ticks, logs[label]) + nones @ logs[-1] for logs in log_symbol]
        )
        membership = softmax(scores + log_shares(membership.sum(axis=0)))
        return {
            "membership": membership * (symbols > 0)[:, None],
            "log_symbol": log_symbol,
            "label_rate": np.clip(rates, 1e-9, 1 - 1e-9),
            "cluster_log_share": log_shares(sizes),
        }

    def conclude(self, answers: Answers, known: Known, posteriors: Arrays, parameters: Arrays) -> Verdict:
        posterior, community = (
            posteriors["posterior"],
            parameters["membership"].argmax(axis=1).astype(np.int32),
        )
        chosen, tied = best_sets(posterior)
        certainty = expected_f1(posterior, chosen)
        return Verdict(posterior, csr_array(chosen), certainty, tied, posteriors["cluster"], community)

    def evidence(self, shard: Shard, parameters: Arrays) -> Floats:
        prior, rates = parameters["cluster_log_share"], parameters["label_rate"]
        alone = softmax(self.prepare(shard.apart()).log_likelihood(parameters) + prior)
        return logit(alone @ rates) - logit(softmax(prior[None].copy()) @ rates)
