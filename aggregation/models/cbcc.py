"""Community BCC (Venanzi et al. 2014), by variational Bayes.

Workers belong to communities, each with a confusion matrix. A worker's rows are Dirichlet draws around
the community's, where the paper has Gaussian scores behind a softmax.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from scipy.special import digamma

from aggregation.answers import Answers
from aggregation.arrays import KEYS, Arrays, Floats, look_up, normalize, softmax
from aggregation.known import Known
from aggregation.models.ballots import Confusions, unravel
from aggregation.models.base import Verdict
from aggregation.models.dawid_skene import DawidSkene

COMMUNITIES = 4
# How many answers the community's row is worth in a worker's.
CLOSENESS = 20


class CommunityBCC(DawidSkene):
    axes = DawidSkene.axes | {"membership": ("worker",)}

    def log_chances(self, triples: Confusions, parameters: Arrays) -> Floats:
        counts = look_up(parameters["confusions" + KEYS], parameters["confusions"], triples.keys)
        rates = parameters["rates"][triples.given * self.problem.labels + triples.true]
        prior = np.einsum("tm,tm->t", parameters["membership"][triples.worker], rates)
        return np.log((counts + CLOSENESS * prior) / (parameters["met"][triples.row] + CLOSENESS))

    def update(self, statistics: Arrays, previous: Arrays) -> Arrays:
        workers, labels = self.problem.workers, self.problem.labels
        counts, keys = statistics["confusions"], statistics["confusions" + KEYS]
        worker, given, true = unravel(keys, labels)
        by_worker = csr_array((counts, (worker, given * labels + true)), (workers, labels**2))
        membership = previous.get("membership")
        if membership is None:
            membership = _bands(np.bincount(worker, counts * (given == true), workers), by_worker.sum(axis=1))
        # Given × true × community. The prior holds that workers are right more often than not.
        prior = (np.eye(labels) + 1 / labels)[:, :, None]
        seen = (by_worker.T @ membership).reshape(labels, labels, -1) + prior
        log_rates = (digamma(seen) - digamma(seen.sum(axis=0))).reshape(labels**2, -1)
        return {
            "confusions": counts,
            "confusions" + KEYS: keys,
            "met": np.bincount(worker * labels + true, counts, workers * labels),
            "rates": (seen / seen.sum(axis=0)).reshape(labels**2, -1),
            "membership": softmax(by_worker @ log_rates + digamma(_sizes(membership, by_worker) + 1)),
            "prior": normalize(statistics["classes"] + 1),
        }

    def conclude(self, answers: Answers, known: Known, posteriors: Arrays, parameters: Arrays) -> Verdict:
        community = parameters["membership"].argmax(axis=1).astype(np.int32)
        return replace(super().conclude(answers, known, posteriors, parameters), community=community)


def _sizes(membership: Floats, by_worker: csr_array) -> Floats:
    return (by_worker.sum(axis=1) > 0) @ membership


def _bands(right: np.ndarray, answers: Floats) -> Floats:
    """A start that needs no chance: soft bands of agreement with the vote."""
    accuracy = (right + 1) / (answers + 2)
    centres = np.quantile(accuracy[answers > 0] if answers.any() else 0.5, np.linspace(0.1, 0.9, COMMUNITIES))
    return softmax(-(((accuracy[:, None] - centres) / 0.05) ** 2))
