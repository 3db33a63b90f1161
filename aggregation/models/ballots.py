"""One categorical question's answers in a shard, as sparse matrices that are built once for all passes."""

from functools import cached_property

import numpy as np
from scipy.sparse import csc_array, csr_array

from aggregation.arrays import Floats, distinct
from aggregation.shards import Shard


class Ballots:
    """An entry is an (item, option) pair that someone voted for. Entries are sorted by item."""

    def __init__(self, shard: Shard, question: str, workers: int, options: int) -> None:
        self.shard, self.workers, self.options = shard, workers, options
        self.item, self.worker = shard.item, shard.worker
        self.value = shard.label if question == "label" else shard.arrays[question]
        self.offer = shard.offer if question == "label" else None
        self.known = shard.known if question == "label" else shard.arrays[f"{question}.known"] >= 0
        if not (given := self.value >= 0).all():
            self.item, self.worker, self.value = self.item[given], self.worker[given], self.value[given]
            self.offer = None if self.offer is None else self.offer[given]
        self.shape = shard.items, options
        self.per_item = np.bincount(self.item, minlength=shard.items)
        self.starts = np.concatenate([[0], np.cumsum(self.per_item)]).astype(np.int32)
        # In online learning, the votes of earlier batches have entries too.
        self._earlier = np.ravel(shard.earlier(f"{question}.votes"))

    @cached_property
    def places(self) -> np.ndarray:
        """Each answer's flat position in an items × options array."""
        return self.item.astype(np.int64) * self.options + self.value

    @cached_property
    def cells(self) -> np.ndarray:
        """Each answer's flat position in a workers × options array."""
        return self.worker.astype(np.int64) * self.options + self.value

    @cached_property
    def per_worker(self) -> Floats:
        return np.bincount(self.worker, minlength=self.workers).astype(np.float64)

    def at_answers(self, values: Floats) -> Floats:
        return values.take(self.places)

    def sum_by_worker(self, values: Floats) -> Floats:
        return np.bincount(self.worker, values, self.workers).astype(np.float64)

    def weighted_votes(self, weights: Floats) -> Floats:
        """Items × options, from a weight for each answer."""
        sums = np.bincount(self.places, weights, self.shape[0] * self.options)
        return sums.astype(np.float64, copy=False).reshape(self.shape)

    @cached_property
    def _entries(self) -> tuple[np.ndarray, np.ndarray]:
        places = np.concatenate([self.places, np.flatnonzero(self._earlier)])
        entries, entry = distinct(places, self.shape[0] * self.options)
        return entries, entry[: len(self.item)]

    @property
    def entries(self) -> np.ndarray:
        """Flat positions in an items × options array."""
        return self._entries[0]

    @cached_property
    def entry_item(self) -> np.ndarray:
        return self.entries // max(self.options, 1)

    @cached_property
    def backed(self) -> csr_array:
        """Workers × entries. A few long rows multiply faster than many short ones, in both directions."""
        places = self.worker, self._entries[1]
        return csr_array((np.ones(len(self.item)), places), (self.workers, len(self.entries)))

    @cached_property
    def voters(self) -> csc_array:
        """Entries × workers."""
        return self.backed.T

    @cached_property
    def checkable(self) -> Floats:
        """Per item, 1 or 0. A lone answer agrees with itself, which says nothing about its worker."""
        return ((self.heard > 1) | self.known).astype(np.float64)

    @cached_property
    def checkable_entries(self) -> Floats:
        return self.checkable[self.entry_item]

    @cached_property
    def checkable_per_worker(self) -> Floats:
        return self.backed @ self.checkable_entries

    @cached_property
    def own_votes(self) -> Floats:
        """Per entry, without earlier batches."""
        return np.bincount(self._entries[1], minlength=len(self.entries)).astype(np.float64)

    @cached_property
    def votes(self) -> Floats:
        return self.own_votes + self._earlier[self.entries] if self._earlier.any() else self.own_votes

    @cached_property
    def heard(self) -> Floats:
        """Per item, its votes in all batches."""
        return self.sum_by_item(self.votes)

    @cached_property
    def vote_shares(self) -> Floats:
        return self.shares(self.votes)

    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Each entry with each answer on its item, as an array of entries and one of answers."""
        lengths = self.per_item[self.entry_item]
        entry = np.repeat(np.arange(len(lengths)), lengths)
        return entry, np.arange(len(entry)) + (self.starts[self.entry_item] + lengths - np.cumsum(lengths))[
            entry
        ]

    @cached_property
    def unoffered(self) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
        """The `pairs` whose answer could not give the entry's option, and how many options it had."""
        offers = self.shard.offers
        if offers is None or self.offer is None or not len(self.item):
            return None
        entry, answer = self.pairs()
        missing = ~offers[self.offer[answer], self.entries[entry] % self.options]
        return entry[missing], answer[missing], np.diff(offers.indptr)[self.offer[answer[missing]]]

    def sum_by_item(self, values: Floats) -> Floats:
        return np.bincount(self.entry_item, values, self.shape[0]).astype(np.float64, copy=False)

    def shares(self, values: Floats) -> Floats:
        """Values per entry, as shares of their item's sum."""
        return values / self.sum_by_item(values)[self.entry_item]

    def dense(self, values: Floats, dtype: type = np.float64) -> Floats:
        """Values per entry, as items × options."""
        spread: Floats = np.zeros(self.shape, dtype)
        spread.ravel()[self.entries] = values
        return spread


class Triples:
    """(Worker, given, true) triples, by their flat positions."""

    def __init__(self, keys: np.ndarray, options: int) -> None:
        self.keys = keys
        self.worker, self.given, self.true = unravel(keys, options)
        self.row = self.worker * options + self.true


class Confusions(Triples):
    """The triples of a shard.

    With `complete`, every option can be the true one. Otherwise only those that someone voted for on
    the item can, so that the triples grow with the answers and not with the square of the options.
    """

    def __init__(self, ballots: Ballots, complete: bool) -> None:
        self.shard, self.ballots, self.complete, options = ballots.shard, ballots, complete, ballots.options
        cell, limit = ballots.cells, ballots.workers * options
        if complete:
            # Shards that hold every cell have the same keys, which add up without a merge.
            cells, cell = (np.arange(limit), cell) if limit <= len(cell) // 4 else distinct(cell, limit)
            keys = (cells[:, None] * options + np.arange(options)).ravel()
            columns, starts, shape = cell, ballots.starts, (ballots.shape[0], len(cells))
        else:
            entry, answer = ballots.pairs()
            starts = np.concatenate([[0], np.cumsum(ballots.per_item[ballots.entry_item])])
            keys, columns = distinct(
                cell[answer] * options + ballots.entries[entry] % options, limit * options
            )
            shape = len(ballots.entries), len(keys)
        indices = columns.astype(np.int32), starts.astype(np.int32)
        self._links = csr_array((np.ones(len(columns)), *indices), shape)
        self._links_back = self._links.T
        super().__init__(keys, options)

    def count(self, truth: Floats) -> Floats:
        """Per triple, its expected count when items × options has these chances."""
        return (self._links_back @ (truth if self.complete else truth.ravel()[self.ballots.entries])).ravel()

    def total(self, values: Floats) -> Floats:
        """The sum of the answers' values per triple: items × options if complete, else per entry."""
        return self._links @ (values.reshape(-1, self.ballots.options) if self.complete else values)


def unravel(keys: np.ndarray, options: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    cell = keys // options
    worker = cell // options
    return worker, cell - worker * options, keys - cell * options
