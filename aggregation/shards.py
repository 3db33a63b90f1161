"""Answers cut by item into shards. A shard is a dict of arrays, which `numpy.savez` can store."""

from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from aggregation.answers import Answers
from aggregation.arrays import Arrays, first_codes, grouping, row_of_entries
from aggregation.known import Known

EARLIER = "earlier:"


def split(answers: Answers, known: Known, count: int = 1) -> list[Arrays]:
    """Up to `count` shards of consecutive items, with about equally many answers, sorted by item."""
    size = len(answers.items)
    item, worker, ticked, offer = answers.item, answers.worker, answers.ticked, answers.offer
    values = [feature.value for feature in answers.features]
    if (item[1:] < item[:-1]).any():
        order = grouping(item, size, np.int8).indices
        item, worker, ticked = item[order], worker[order], ticked[order]
        offer, values = None if offer is None else offer[order], [value[order] for value in values]
    starts = np.concatenate([[0], np.cumsum(np.bincount(item, minlength=size))])
    work = starts + np.arange(size + 1)
    cuts = np.unique(np.searchsorted(work, np.linspace(0, work[-1], count + 1))) if size else [0, 0]
    shards = []
    for first, last in pairwise(cuts):
        items, rows = slice(first, last), slice(starts[first], starts[last])
        shard = {"item": item[rows] - np.int32(first), "worker": worker[rows], "known": known.fixed[items]}
        shard |= _pack("ticked", ticked, rows) | _pack("truth", known.truth, items)
        if answers.offers is not None and offer is not None:
            used, shard["offer"] = np.unique(offer[rows], return_inverse=True)
            shard |= _pack("offers", answers.offers[used], slice(0, len(used)))
        for number, value in enumerate(values):
            shard[f"feature{number}"] = value[rows]
            shard[f"feature{number}.known"] = known.features[number][items]
        shards.append(shard)
    return shards


def _pack(name: str, marks: csr_array, rows: slice) -> Arrays:
    starts = marks.indptr[rows.start : rows.stop + 1]
    return {f"{name}.indptr": starts - starts[0], f"{name}.indices": marks.indices[starts[0] : starts[-1]]}


class Shard:
    """A view of a shard's arrays. Items count from 0 in each shard; workers and labels keep their codes."""

    def __init__(self, arrays: Arrays, labels: int) -> None:
        self.arrays, self.labels = arrays, labels
        self.item, self.worker, self.known = arrays["item"], arrays["worker"], arrays["known"]
        self.items = len(self.known)
        self.offer = arrays.get("offer")
        self.online = "online" in arrays

    def __len__(self) -> int:
        return len(self.item)

    @cached_property
    def ticked(self) -> csr_array:
        return self._marks("ticked")

    @cached_property
    def offers(self) -> csr_array | None:
        return None if self.offer is None else self._marks("offers")

    @cached_property
    def truth(self) -> csr_array:
        return self._marks("truth")

    @cached_property
    def label(self) -> np.ndarray:
        """Each answer's category, or -1."""
        return first_codes(self.ticked)

    @cached_property
    def true_label(self) -> np.ndarray:
        """Each item's given category, or -1."""
        return first_codes(self.truth)

    @cached_property
    def heard(self) -> np.ndarray:
        """Per item: whether an answer gives it a label, or its truth is given."""
        flags = self.known.copy()
        flags[self.item[self.label >= 0]] = True
        return flags

    def votes(self) -> np.ndarray:
        """Items × labels: how many answers give the label."""
        cells = self.item[row_of_entries(self.ticked)].astype(np.int64) * self.labels + self.ticked.indices
        return np.bincount(cells, minlength=self.items * self.labels).reshape(self.items, self.labels)

    def asked(self) -> np.ndarray:
        """Items × labels, or items × 1 when all were offered: how many answers could tick the label."""
        if self.offers is None:
            return np.bincount(self.item, minlength=self.items)[:, None]
        shape = self.items, self.offers.shape[0]
        return (csr_array((np.ones(len(self)), (self.item, self.offer)), shape) @ self.offers).toarray()

    def earlier(self, name: str) -> np.ndarray | int:
        """In online learning, what earlier batches left for these items under one of `Model.accumulated`."""
        return self.arrays.get(EARLIER + name, 0)

    def accumulate(self, name: str, sums: np.ndarray) -> Arrays:
        """In online learning, adds earlier batches' `sums` in place and returns a copy to keep."""
        if not self.online:
            return {}
        sums += self.earlier(name)
        return {name: sums.copy()}

    def apart(self) -> "Shard":
        """The same answers, each on an unknown item of its own."""
        size = len(self)
        arrays = {name: np.full(size, -1) for name in self.arrays if name.endswith(".known")}
        arrays |= {"item": np.arange(size, dtype=np.int32), "known": np.zeros(size, bool)}
        arrays |= _pack("truth", csr_array((size, self.labels), dtype=bool), slice(0, size))
        return Shard(self.arrays | arrays, self.labels)

    def clamp(self, posterior: np.ndarray) -> Arrays:
        """Puts the truth into the known items' rows. "unclamped" keeps what stood in those rows."""
        unclamped = posterior[self.known]
        if len(unclamped):
            posterior[self.known] = 0
            posterior[row_of_entries(self.truth), self.truth.indices] = 1
        return {"posterior": posterior, "unclamped": unclamped}

    def _marks(self, name: str) -> csr_array:
        indices, starts = self.arrays[f"{name}.indices"], self.arrays[f"{name}.indptr"]
        return csr_array((np.ones(len(indices), bool), indices, starts), shape=(len(starts) - 1, self.labels))
