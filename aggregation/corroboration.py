"""How far other workers and gold bear out each worker's answers, whatever model made the consensus.

The other ticks on an item form an urn that predicts a tick: label x comes with probability
(others' ticks on x + κ · x's base rate) / (others' ticks + κ). Dividing by the base rate gives the
tick's *lift*, which averages 1 for a worker who does not look at the item. κ is fitted to the crowd,
so where nobody agrees, or one label is nearly always right, lifts stay near 1 and accuse nobody.

Products of lifts are likelihood ratios. By Ville's inequality, an honest worker's ratio ever falls to
e^-t with probability at most e^-t, as far as the urn is true to the crowd, however often it is read.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack
from scipy.special import logsumexp, softmax

from aggregation.answers import Answers
from aggregation.result import Consensus

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

# The share of a worker's ticks that follow the urn: a guesser, a careless worker, a careful one.
ATTENTION = np.array([0.0, 0.6, 1.0])
ATTENTION_PRIOR = np.array([0.2, 0.1, 0.7])
LEAST_SAY = 0.02
GOLD_TRUST = 0.8
CONCENTRATIONS = np.geomspace(0.1, 100, 16)
CONCENTRATION_SAMPLE = 20_000


@dataclass(frozen=True)
class Corroboration:
    """One entry per worker."""

    evidence: Floats  # log likelihood ratio of looking at the items against ignoring them
    compared: Floats  # answers that could be set against gold or another worker's
    agreement: Floats  # with others, less what chance would give
    agreement_error: Floats  # its standard error for a guesser


class Urn(NamedTuple):
    """One entry per tick."""

    weight: Floats  # its own
    same: Floats  # of others' ticks on that label of that item
    others: Floats  # of all others' ticks on that item
    base: Floats  # the label's base rate


class Ticks:
    """Every ticked label of every answer, with "none apply" as one more label."""

    def __init__(self, consensus: Consensus, gold: Mask) -> None:
        answers = consensus.answers
        ticked = _with_none(answers, answers.ticked)
        sizes, self.labels = np.diff(ticked.indptr), ticked.shape[1]
        self.workers = len(answers.workers)
        self.row = np.repeat(np.arange(len(answers)), sizes)
        self.label = ticked.indices.astype(np.intp)
        self.item = answers.item[self.row].astype(np.intp)
        self.worker = answers.worker[self.row].astype(np.intp)
        self.size = sizes[self.row]
        self.offers, self.offer = _offers(answers, self.labels), answers.offer
        self.cell = self.item * self.labels + self.label
        if len(answers.items) * self.labels > 8 * len(self.cell):
            self.cell = np.unique(self.cell, return_inverse=True)[1]
        self.on_gold = np.flatnonzero(gold[self.item])
        self.gold_lift = self._gold_lift(consensus, gold)

    def per_worker(self, values: Floats) -> Floats:
        return np.bincount(self.worker, values, self.workers).astype(float)

    def corroborate(self) -> Corroboration:
        """Judges everyone by everyone else, then again with less say for those who seem to guess."""
        attention = ATTENTION @ softmax(self._log_joint(self.urn(np.ones(self.workers))), axis=0)
        urn = self.urn(np.maximum(attention, LEAST_SAY))
        evidence = logsumexp(self._log_joint(urn)[1:], axis=0) - np.log(ATTENTION_PRIOR[1:].sum())
        compared = urn.others > 1e-6
        compared[self.on_gold] = True
        return Corroboration(evidence, np.rint(self.per_worker(compared / self.size)), *self.agreement(urn))

    def urn(self, say: Floats) -> Urn:
        """The other workers' ticks, weighted by their `say`."""
        weight = say[self.worker]
        same = np.maximum(np.bincount(self.cell, weight)[self.cell] - weight, 0)
        others = np.bincount(self.item, weight)[self.item] - weight * self.size
        return Urn(weight, same, others, self._base_rates(weight))

    def agreement(self, urn: Urn) -> tuple[Floats, Floats]:
        """Per worker: agreement with the urn beyond chance, and its standard error for a guesser."""
        _, same, others, base = urn
        shrink = 1 / (others + 1)
        room = (1 - base) * others * shrink
        scale = self.per_worker(room) + 1
        variance = self.per_worker(room * base * others * shrink)
        return self.per_worker((same - base * others) * shrink) / scale, np.sqrt(variance + 1e-9) / scale

    def _log_joint(self, urn: Urn) -> Floats:
        """Levels of attention × workers. Each tick is set against gold, or else against the urn."""
        expected = urn.same / urn.base
        concentration = _concentration(expected, urn.others, urn.weight)
        lift = (expected + concentration) / (urn.others + concentration)
        lift[self.on_gold] = self.gold_lift
        # The ticks of one answer are not independent, so a long answer counts as fewer.
        worth = 1 / np.sqrt(self.size)
        ratios = [self.per_worker(worth * np.log(1 - share + share * lift)) for share in ATTENTION[1:]]
        return np.vstack([np.zeros(self.workers), *ratios]) + np.log(ATTENTION_PRIOR)[:, None]

    def _base_rates(self, weight: Floats) -> Floats:
        """Per tick, its label's share of all ticks, among the labels that the worker was shown."""
        counts = np.bincount(self.label, weight, self.labels) + 0.5
        if self.offers is None or self.offer is None:
            return (counts / counts.sum())[self.label]
        rates = counts / (np.bincount(self.offer, minlength=self.offers.shape[0]) @ self.offers + 1)
        own = rates[self.label]
        return own / np.maximum((self.offers @ rates)[self.offer[self.row]], own)

    def _gold_lift(self, consensus: Consensus, gold: Mask) -> Floats:
        if not len(self.on_gold):
            return np.zeros(0)
        truth = _with_none(consensus.answers, consensus.chosen)
        item, label = self.item[self.on_gold], self.label[self.on_gold]
        sizes = np.maximum(np.diff(truth.indptr), 1)
        # Gold is often balanced where the project is not, so it has base rates of its own.
        base = self._base_rates(np.ones(len(self.label)))[self.on_gold]
        on_gold = (((gold / sizes) @ truth.astype(float))[label] + base) / (gold.sum() + 1)
        # A slip may fall on any label, so a rare label given in error says little.
        slip = (1 - GOLD_TRUST) * (base + 1 / self.labels) / 2
        return (slip + GOLD_TRUST * truth[item, label] / sizes[item]) / (slip + GOLD_TRUST * on_gold)


def _offers(answers: Answers, labels: int) -> csr_array | None:
    if answers.offers is None:
        return None
    none_apply = csr_array(np.ones((answers.offers.shape[0], labels - answers.offers.shape[1])))
    return csr_array(hstack([answers.offers, none_apply], format="csr", dtype=float))


def _with_none(answers: Answers, sets: csr_array) -> csr_array:
    if answers.kind == "category":
        return sets
    empty = np.diff(sets.indptr) == 0
    starts = sets.indptr + np.concatenate([[0], np.cumsum(empty)])
    labels = np.insert(sets.indices, sets.indptr[:-1][empty], sets.shape[1])
    shape = sets.shape[0], sets.shape[1] + 1
    return csr_array((np.ones(len(labels), dtype=bool), labels, starts), shape=shape)


def _concentration(expected: Floats, others: Floats, weight: Floats) -> float:
    """The κ under which the crowd's ticks are likeliest: small when workers tend to agree."""
    rows = np.flatnonzero(others > 1e-6)
    rows = rows[:: len(rows) // CONCENTRATION_SAMPLE + 1]
    grid = CONCENTRATIONS[:, None]
    likelihood = np.log((expected[rows] + grid) / (others[rows] + grid)) @ weight[rows]
    # The posterior mean moves smoothly between runs, where the best grid point would jump.
    return float(np.exp(softmax(likelihood) @ np.log(CONCENTRATIONS)))
