"""CPA's answers: what they say about each item's labels, and what those labels say about the workers.

A worker notices a clear label always, a faint one sometimes and an absent one never, and then ticks at
their hit rate if they noticed it and at their false-alarm rate if not. Or they lapse, and tick nothing.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from aggregation.arrays import KEYS, Arrays, Floats, distinct, row_of_entries
from aggregation.models.cpa_workers import LEAST_RATE
from aggregation.shards import Shard

NOTICE_FAINT = 0.42
# A tick never counts against a label, and no answer counts for exactly nothing.
LEAST_SKILL, LEAST_ATTENTION = 1e-3, 1e-3
BLOCK_CELLS = 500_000


class Ratios(NamedTuple):
    """How much likelier an outcome is if the label was noticed than if it was not."""

    blank: Floats  # the shard's workers × labels
    tick: Floats  # per tick


class Sheet:
    """A shard's answers, indexed once for all passes."""

    def __init__(self, shard: Shard, workers: int) -> None:
        self.shard, self.all_workers, self.shape = shard, workers, (shard.items, shard.labels)
        self.workers, self.worker = distinct(shard.worker, workers)
        self.tick_answer, tick_label = row_of_entries(shard.ticked), shard.ticked.indices
        self.tick_cell = shard.item[self.tick_answer].astype(np.int64) * shard.labels + tick_label
        self.tick_rate = self.worker[self.tick_answer].astype(np.int64) * shard.labels + tick_label
        self.tick_key = shard.worker[self.tick_answer].astype(np.int64) * shard.labels + tick_label
        self.keys, self.tick_place = distinct(self.tick_key, workers * shard.labels)
        self.starts = np.searchsorted(shard.item, np.arange(shard.items + 1)).astype(np.int32)
        self.empty = np.flatnonzero(np.diff(shard.ticked.indptr) == 0)
        # Items × labels: how many more answers tick the label than leave it.
        self.lead = np.clip(2 * shard.votes() - shard.asked(), -(2**15), 2**15 - 1).astype(np.int16)

    def ratios(self, rates: Arrays, noticed: Floats | None) -> Ratios:
        """`noticed` is what each tick added to its worker's hits: a tick must not vouch for itself."""
        hit, alarm = rates["hit_rate"].ravel()[self.tick_key], rates["alarm_rate"].ravel()[self.tick_key]
        if noticed is not None:
            hit = _without(hit, rates["hit_weight"].ravel()[self.tick_key], noticed)
            alarm = _without(alarm, rates["alarm_weight"].ravel()[self.tick_key], 1 - noticed)
        blank = (1 - rates["hit_rate"][self.workers]) / (1 - rates["alarm_rate"][self.workers])
        return Ratios(np.minimum(blank, 1 - LEAST_SKILL, out=blank), np.maximum(hit / alarm, 1 + LEAST_SKILL))

    def evidence(self, ratios: Ratios, attention: Floats, notice: float) -> Floats:
        """Items × labels: the log-likelihood ratio for a label that is noticed this often, against absent."""
        blank = np.log1p(notice * (ratios.blank - 1))
        if self.shard.offers is None:
            total = self._attention_matrix(attention) @ blank
        else:
            total = np.zeros(self.shape, np.float32)
            for answer, cell, rate in self._offered():
                np.add.at(total.ravel(), cell, attention[answer] * blank.ravel()[rate])
        tick = np.log1p(notice * (ratios.tick - 1)) - blank.ravel()[self.tick_rate]
        np.add.at(total.ravel(), self.tick_cell, tick)
        return total

    def attention(self, rates: Arrays, ratios: Ratios, clear: Floats, before: Floats) -> Floats:
        """Per answer, the chance that it was no lapse, judged by what the other answers say of its item."""
        attention = np.ones(len(self.shard), np.float32)
        step = max(1, BLOCK_CELLS // self.shard.labels)
        for first in range(0, len(self.empty), step):
            rows = self.empty[first : first + step]
            worker, blank = self.shard.worker[rows], ratios.blank[self.worker[rows]]
            there = np.clip(clear[self.shard.item[rows]], 0, 1)
            odds = there * blank ** -before[rows, None]
            silence = np.log(
                (odds * blank + 1 - there) / (odds + 1 - there) * (1 - rates["alarm_rate"][worker])
            )
            if self.shard.offers is not None and self.shard.offer is not None:
                silence *= self.shard.offers[self.shard.offer[rows]].toarray()
            lapse = rates["lapse_rate"][worker]
            honest = (1 - lapse) * np.exp(silence.sum(axis=1))
            attention[rows] = np.maximum(honest / (honest + lapse), LEAST_ATTENTION)
        return attention

    def noticed(self, ratios: Ratios, clear: Floats, faint: Floats) -> Floats:
        """Per tick, the chance that the worker had noticed the label."""
        cell = self.tick_cell
        return np.minimum(clear.ravel()[cell] + faint.ravel()[cell] * _noticed_if_faint(ratios.tick), 1)

    def count(self, ratios: Ratios, attention: Floats, clear: Floats, faint: Floats) -> Arrays:
        """The workers' expected counts."""
        overlooked = _noticed_if_faint(ratios.blank)

        def unticked(cell: np.ndarray, rate: np.ndarray) -> Floats:
            return clear.ravel()[cell] + faint.ravel()[cell] * overlooked.ravel()[rate]

        answers = np.bincount(self.shard.worker, minlength=self.all_workers).astype(np.float64)
        lapses = np.bincount(self.shard.worker[self.empty], 1 - attention[self.empty], self.all_workers)
        counts: Arrays = {"answers": answers, "lapses": lapses.astype(np.float64)}
        if self.shard.offers is None:
            by_worker = self._attention_matrix(attention).T
            missed = by_worker @ faint
            missed *= overlooked
            missed += by_worker @ clear
        else:
            missed, hidden = np.zeros((2, *overlooked.shape), np.float32)
            for answer, cell, rate in self._offered():
                np.add.at(missed.ravel(), rate, attention[answer] * unticked(cell, rate))
                np.subtract.at(hidden.ravel(), rate, attention[answer])
            hidden += (answers - lapses)[self.workers, None]
            counts["hidden"] = self._for_all_workers(hidden)
        np.subtract.at(missed.ravel(), self.tick_rate, unticked(self.tick_cell, self.tick_rate))
        counts["missed"] = self._for_all_workers(np.maximum(missed, 0, out=missed))
        noticed = self.noticed(ratios, clear, faint)
        hits_and_alarms = [
            np.bincount(self.tick_place, share, len(self.keys)) for share in (noticed, 1 - noticed)
        ]
        return counts | {
            "ticks": np.column_stack(hits_and_alarms).astype(np.float64),
            "ticks" + KEYS: self.keys,
        }

    def _attention_matrix(self, attention: Floats) -> csr_array:
        return csr_array((attention, self.worker, self.starts), shape=(self.shard.items, len(self.workers)))

    def _offered(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """In blocks, every label shown with an answer: that answer, its item's cell and its worker's rate."""
        shard, offers, offer = self.shard, self.shard.offers, self.shard.offer
        assert offers is not None and offer is not None  # noqa: PT018
        step = max(1, BLOCK_CELLS // int(np.diff(offers.indptr).max(initial=1)))
        for first in range(0, len(shard), step):
            shown = offers[offer[first : first + step]] + shard.ticked[first : first + step]
            answer, labels = first + row_of_entries(shown), np.int64(shard.labels)
            yield (
                answer,
                shard.item[answer] * labels + shown.indices,
                self.worker[answer] * labels + shown.indices,
            )

    def _for_all_workers(self, rows: Floats) -> Floats:
        if len(rows) == self.all_workers:
            return rows
        table = np.zeros((self.all_workers, self.shard.labels), np.float32)
        table[self.workers] = rows
        return table


def _noticed_if_faint(ratio: Floats) -> Floats:
    return NOTICE_FAINT * ratio / (1 + NOTICE_FAINT * (ratio - 1))


def _without(rate: Floats, weight: Floats, own: Floats) -> Floats:
    """A rate less one tick's share in it. The floor matters for new ticks, which it does not hold yet."""
    return np.maximum((rate * weight - own) / (weight - own), np.maximum(rate / 20, LEAST_RATE))
