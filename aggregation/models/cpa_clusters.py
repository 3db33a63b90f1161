"""CPA's items: from the evidence on each label to clusters and labels, and back to the clusters' rates.

On an item, a label is absent, faint or clear. Evidence is the log-likelihood ratio of the item's answers
for clear, or for faint, against absent. Evidence of exactly zero means that nobody was shown the label.

Items × clusters × labels is never built. A cell (item, label) with evidence in its favour meets every
cluster. All other cells meet only the clusters in which their label is common; in the rest,
log(1 + x) is x to within a thousandth, and the sums are matrix products.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array

from aggregation.arrays import Arrays, Flags, Floats
from aggregation.models.cpa_sticks import log_shares
from aggregation.models.cpa_workers import UNUSED_RATE

# Pseudo-items that pull a cluster's rates toward those of all items.
CLUSTER_PRIOR = 3.0
# However large a cluster grows, this share of its labels follows the rates of all items.
UNUSUAL_ITEMS = 0.04
# The chance that a label which workers only half see is really there.
FAINT_IS_TRUE = 0.3
COMMON_ODDS = 0.04
# Beyond this many nats an outcome is impossible; the cap keeps float32 products out of denormal range.
CERTAIN = 25.0
BLOCK_CELLS = 400_000  # smaller blocks spend their time in Python, which threads cannot share


class Belief(NamedTuple):
    clear: Floats  # items × labels
    faint: Floats  # items × labels
    cluster: Floats  # items × clusters
    counts: Arrays

    @property
    def present(self) -> Floats:
        return np.minimum(self.clear + FAINT_IS_TRUE * self.faint, 1)


def cluster_rates(counts: Arrays, used: Flags) -> Arrays:
    """Clusters × labels: the chance that a label is clear, or faint. Also the clusters' log shares."""
    sizes, clear = counts["cluster_items"], counts["cluster_clear"]
    asked = np.maximum(sizes[:, None] - counts["cluster_unasked"], clear)

    def shrunk(found: Floats, pooled: float) -> Floats:
        overall = (found[:, used].sum() + 0.5) / (asked[:, used].sum() + 1)
        usual = (found.sum(axis=0) + 0.5 * overall) / (asked.sum(axis=0) + 0.5)
        rate = (found + CLUSTER_PRIOR * usual) / (asked + CLUSTER_PRIOR)
        return np.clip((rate + pooled * (usual - rate)) * used, UNUSED_RATE, 1 - 1e-4)

    clear_rate = shrunk(clear, UNUSUAL_ITEMS)
    # A start from vote shares has no faint labels yet: they begin where the votes are divided.
    faint = counts.get("cluster_faint")
    faint_rate = clear_rate * (1 - clear_rate) if faint is None else shrunk(faint, 0)
    # A faint label is a look-alike of a clear one. With nothing to mistake it for, ticks speak for it.
    missing = np.log1p(-clear_rate)
    faint_rate *= -np.expm1(missing.sum(axis=1, keepdims=True) - missing)
    return {
        "clear_rate": clear_rate,
        "faint_rate": np.minimum(faint_rate, 0.999 * (1 - clear_rate)),
        "cluster_log_share": log_shares(sizes),
    }


class Clusters:
    """The clusters' rates, laid out for inference. A state is a label as clear or, after those, as faint."""

    def __init__(self, parameters: Arrays) -> None:
        clear, faint = parameters["clear_rate"], parameters["faint_rate"]
        self.count, self.labels = clear.shape
        absent = 1 - clear - faint
        self.log_share = parameters["cluster_log_share"].astype(np.float32)
        self.log_absent = np.log(absent).astype(np.float32)
        odds = np.hstack([clear / absent, faint / absent]).astype(np.float32)
        self.odds = np.ascontiguousarray(odds.T)  # states × clusters
        common = (clear + faint) / absent > COMMON_ODDS
        self.rare_odds = np.where(np.tile(common, 2), 0, odds)  # clusters × states
        self.pair_cluster, label = np.nonzero(common)
        self.pair_states = np.column_stack([label, label + self.labels])
        self.pair_odds = odds[self.pair_cluster[:, None], self.pair_states]
        starts = 2 * np.arange(len(label) + 1)
        self.pairs = csr_array(
            (self.pair_odds.ravel(), self.pair_states.ravel(), starts), shape=(len(label), 2 * self.labels)
        )
        self.pairs_by_state = self.pairs.T
        self.by_cluster = _summing(self.pair_cluster, self.count)

    def infer(self, for_clear: Floats, for_faint: Floats, *, counting: bool = True) -> Belief:
        """Without `counting` it is quicker, and the belief has no counts."""
        items = len(for_clear)
        clear, faint = np.empty_like(for_clear), np.empty_like(for_clear)
        cluster = np.empty((items, self.count), np.float32)
        found, unasked = np.zeros((self.count, 2 * self.labels)), np.zeros((self.count, self.labels))
        sizes = np.zeros(self.count)
        step = max(64, BLOCK_CELLS // max(self.labels, len(self.pair_cluster)))
        for first in range(0, items, step):
            rows = slice(first, first + step)
            evidence = np.empty((2 * self.labels, len(clear[rows])), np.float32)
            evidence[: self.labels], evidence[self.labels :] = for_clear[rows].T, for_faint[rows].T
            asked = evidence[: self.labels] != 0
            states, members = self._block(evidence, asked, found if counting else None)
            clear[rows], faint[rows], cluster[rows] = (
                states[: self.labels].T,
                states[self.labels :].T,
                members.T,
            )
            if not asked.all():
                members = members * asked.any(axis=0)
                unasked += members @ (~asked).T.astype(np.float32)
            sizes += members.sum(axis=1)
        counts = {"cluster_items": sizes, "cluster_unasked": unasked}
        counts["cluster_clear"], counts["cluster_faint"] = np.hsplit(found, 2)
        return Belief(clear, faint, cluster, counts if counting else {})

    def _block(self, evidence: Floats, asked: Flags, found: Floats | None) -> tuple[Floats, Floats]:
        """States × items and clusters × items. Adds the expected states of each cluster to `found`."""
        labels, items = asked.shape
        whole = asked.all(axis=0)
        favoured = np.maximum(evidence[:labels], evidence[labels:]) > 0
        cells = np.flatnonzero(favoured if whole.all() else np.where(whole, favoured, asked))
        (label, item), both = np.divmod(cells, items), np.stack([cells, cells + asked.size])
        cell_clear, cell_faint = evidence.take(both)
        top = np.maximum(np.maximum(cell_clear, cell_faint), 0)
        as_clear, as_faint, as_absent = (
            np.exp(np.maximum(each - top, -CERTAIN))[:, None] for each in (cell_clear, cell_faint, 0)
        )
        cell_clear, cell_faint = self.odds.take(label, axis=0), self.odds.take(label + labels, axis=0)
        cell_clear *= as_clear
        cell_faint *= as_faint
        cell_total = cell_clear + cell_faint
        cell_total += as_absent
        scores = (_summing(item, items) @ np.log(cell_total) + self.log_share).T.copy()
        if whole.all():
            scores += self.log_absent.sum(axis=1)[:, None]
        else:
            scores += self.log_absent @ asked.astype(np.float32)

        if whole.any():
            ratios = np.exp(np.clip(evidence, -CERTAIN, 0, out=evidence), out=evidence)
            ratios.ravel()[both] = 0
            ratios[:, ~whole] = 0
            pair_total = self.pairs @ ratios
            pair_total += 1
            scores += self.rare_odds @ ratios + self.by_cluster @ np.log(pair_total)

        scores -= scores.max(axis=0)
        members = np.exp(np.maximum(scores, -CERTAIN, out=scores), out=scores)
        members /= members.sum(axis=0)

        if whole.any():
            weights = np.divide(members[self.pair_cluster], pair_total, out=pair_total)
            states = self.rare_odds.T @ members
            states += self.pairs_by_state @ weights
            states *= ratios
            if found is not None:
                found += self.rare_odds * (members @ ratios.T)
                for state, odds in zip(self.pair_states.T, self.pair_odds.T, strict=True):
                    found[self.pair_cluster, state] += odds * np.vecdot(weights, ratios[state])
        else:
            states = np.zeros_like(evidence)
        weights = np.divide(members.T.copy().take(item, axis=0), cell_total, out=cell_total)
        by_label = _summing(label, labels)
        for offset, places, cell in ((0, both[0], cell_clear), (labels, both[1], cell_faint)):
            cell *= weights
            states.ravel()[places] = cell @ np.ones(self.count, np.float32)
            if found is not None:
                found[:, offset : offset + labels] += (by_label @ cell).T
        return states, members


def _summing(group: np.ndarray, groups: int) -> csc_array:
    """As `arrays.grouping`, but unsorted, which is quicker for a matrix that is used once or twice."""
    size = len(group)
    return csc_array((np.ones(size, np.float32), group, np.arange(size + 1)), shape=(groups, size))
