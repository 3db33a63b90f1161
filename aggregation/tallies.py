"""Expected counts of right and wrong answers under a consensus, whichever method found it."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from aggregation.arrays import Flags, Floats, grouping, row_of_entries

if TYPE_CHECKING:
    from aggregation.result import Consensus

# Smaller probabilities are left out of the counts, which keeps them sparse at thousands of labels.
FAINT = 0.01


class Tallies:
    """Counts over the answers that can be checked: those whose item has another answer or a given truth."""

    def __init__(self, consensus: "Consensus", workers: Flags | None = None) -> None:
        """`workers` marks those whose answers are counted. The default is everyone."""
        self.answers = answers = consensus.answers
        self.posterior, self.chosen = consensus.posterior, consensus.chosen
        self.shape = len(answers.workers), len(answers.labels)
        counted = (np.diff(answers.ticked.indptr) > 0) | (answers.kind == "labels")
        checkable = (np.bincount(answers.item, counted, len(answers.items)) > 1) | consensus.known
        self.included = np.ones(len(answers), bool) if workers is None else workers[answers.worker]
        rows = np.flatnonzero(counted & checkable[answers.item] & self.included)
        self.item, self.worker, self.ticked = answers.item[rows], answers.worker[rows], answers.ticked[rows]
        self.offer = None if answers.offer is None else answers.offer[rows]
        self.tick_row = row_of_entries(self.ticked)
        self.tick_chance = self.posterior[self.item[self.tick_row], self.ticked.indices].astype(np.float64)
        self.checked = self.per_worker(None)

    def per_worker(self, values: np.ndarray | None) -> Floats:
        return np.bincount(self.worker, values, self.shape[0]).astype(np.float64)

    @cached_property
    def likely(self) -> csr_array:
        """Items × labels: the posterior, sparse."""
        return sparsen(self.posterior, np.bincount(self.item, minlength=len(self.posterior)) > 0)

    @cached_property
    def truth(self) -> csr_array:
        """Answers × labels: the chance that a label which the worker could give was true."""
        truth = self.likely[self.item]
        if self.answers.offers is None:
            return truth
        return csr_array(truth.multiply(self.answers.offers[self.offer]))

    @cached_property
    def given(self) -> csr_array:
        """Workers × labels, like `right` and `true`."""
        return self._by_worker(np.ones(len(self.tick_row)))

    @cached_property
    def right(self) -> csr_array:
        return self._by_worker(self.tick_chance)

    @cached_property
    def true(self) -> csr_array:
        return csr_array(grouping(self.worker, self.shape[0]) @ self.truth).maximum(self.right)

    @cached_property
    def shown(self) -> csr_array | None:
        """None when every label was always offered."""
        if self.answers.offers is None:
            return None
        shape = self.shape[0], self.answers.offers.shape[0]
        return csr_array((np.ones(len(self.worker)), (self.worker, self.offer)), shape) @ self.answers.offers

    @cached_property
    def mistakes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, Floats]:
        """Worker, true label, given label and expected count: a true label missed for a wrong one."""
        missed = csr_array(self.truth - self.truth.multiply(self.ticked))
        wrong = np.ones(len(self.tick_row)) if self.answers.kind == "category" else 1 - self.tick_chance
        cells = self.worker[self.tick_row].astype(np.int64) * self.shape[1] + self.ticked.indices
        cells, cell = np.unique(cells, return_inverse=True)
        counts = (csr_array((wrong, (cell, self.tick_row)), (len(cells), len(self.item))) @ missed).tocoo()
        worker, given = np.divmod(cells[counts.row], max(self.shape[1], 1))
        return worker, counts.col, given, counts.data

    def _by_worker(self, values: Floats) -> csr_array:
        return csr_array((values, (self.worker[self.tick_row], self.ticked.indices)), self.shape)


def sparsen(posterior: Floats, rows: Flags) -> csr_array:
    kept = posterior >= FAINT
    kept[~rows] = False
    places = np.nonzero(kept)
    return csr_array((posterior[places].astype(np.float64), places), posterior.shape)


def ratio(part: np.ndarray, whole: np.ndarray) -> Floats:
    """Shares, with NaN where there is nothing to divide by; `figures` turns those into None."""
    shares = np.divide(part, whole, out=np.full(np.broadcast(part, whole).shape, np.nan), where=whole > 1e-6)
    return shares.clip(0, 1)


def figures(values: np.ndarray, digits: int = 4) -> list:
    """Plain rounded numbers, with None for the undefined."""
    return np.where(np.isnan(values), np.array(None), values.astype(np.float64).round(digits)).tolist()


def largest(group: np.ndarray, size: np.ndarray, count: int) -> np.ndarray:
    """The places of each group's `count` largest entries, by group and then by falling size."""
    order = np.lexsort((-size.round(6), group))
    ordered = group[order]
    return order[np.arange(len(order)) - np.searchsorted(ordered, ordered) < count]
