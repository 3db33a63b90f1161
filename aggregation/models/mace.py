"""MACE (Hovy et al. 2013), by variational Bayes: a worker knows the answer, or draws from a habit."""

import numpy as np
from scipy.special import digamma

from aggregation.arrays import Arrays, Floats
from aggregation.models.ballots import Ballots
from aggregation.models.weighted_vote import WeightedVote

KNOWING_PRIOR, HABIT_PRIOR = 0.5, 10


class MACE(WeightedVote):
    axes = {"knew": ("worker",), "guessed": ("worker", "label"), "classes": ("label",)}

    def weights(self, ballots: Ballots, previous: Arrays, parameters: Arrays) -> Floats:
        return parameters["weight"].ravel()[ballots.cells]

    def count(self, prepared: Ballots, posteriors: Arrays, previous: Arrays, parameters: Arrays) -> Arrays:
        shape = self.problem.workers, self.problem.labels
        right = np.bincount(prepared.cells, prepared.at_answers(posteriors["posterior"]), shape[0] * shape[1])
        # Of the right answers, the share that were not lucky guesses.
        share = -np.expm1(-parameters["weight"]) if parameters else shape[1] / (shape[1] + 1)
        knew = right.reshape(shape) * share
        given = np.bincount(prepared.cells, minlength=right.size).reshape(shape)
        return {"knew": knew.sum(axis=1), "guessed": np.maximum(given - knew, 0)}

    def update(self, statistics: Arrays, previous: Arrays) -> Arrays:
        guessed = statistics["guessed"]
        guesses = guessed.sum(axis=1, keepdims=True)
        habit = digamma(guessed + HABIT_PRIOR) - digamma(guesses + HABIT_PRIOR * self.problem.labels)
        knowing = digamma(statistics["knew"][:, None] + KNOWING_PRIOR) - digamma(guesses + KNOWING_PRIOR)
        return {"weight": np.log1p(np.exp(knowing - habit))}
