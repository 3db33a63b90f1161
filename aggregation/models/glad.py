"""GLAD (Whitehill et al. 2009): an answer is right with probability σ(ability · ease).

Ability and the log of ease have Normal(1, 1) priors. Each pass takes one step of Fisher scoring on both,
where the paper runs a gradient search to its end.
"""

import numpy as np
from scipy.special import expit

from aggregation.arrays import Arrays, Floats
from aggregation.models.ballots import Ballots
from aggregation.models.weighted_vote import WeightedVote

LONGEST_STEP = 0.5


class GLAD(WeightedVote):
    # Ability is the precision-weighted mean of what each answer suggests, so both sums add up.
    axes = {"precision": ("worker",), "suggested": ("worker",), "classes": ("label",)}

    def weights(self, ballots: Ballots, previous: Arrays, parameters: Arrays) -> Floats:
        ease = np.exp(_log_ease(ballots, previous))[ballots.item]
        return parameters["ability"][ballots.worker] * ease + np.log(max(self.problem.labels - 1, 1))

    def count(self, prepared: Ballots, posteriors: Arrays, previous: Arrays, parameters: Arrays) -> Arrays:
        item, right = prepared.item, prepared.at_answers(posteriors["posterior"])
        ability = parameters["ability"][prepared.worker] if parameters else np.ones(len(item))
        log_ease = _log_ease(prepared, previous)
        logit = ability * np.exp(log_ease)[item]
        chance = expit(logit)
        slope = np.bincount(item, (right - chance) * logit, len(log_ease)) - (log_ease - 1)
        curvature = np.bincount(item, _spread(chance, right) * logit**2, len(log_ease)) + 1
        posteriors["_log_ease"] = log_ease = log_ease + np.clip(
            slope / curvature, -LONGEST_STEP, LONGEST_STEP
        )

        ease = np.exp(log_ease)[item]
        chance = expit(ability * ease)
        precision = _spread(chance, right) * ease**2
        suggested = precision * ability + (right - chance) * ease
        return {
            "precision": prepared.sum_by_worker(precision),
            "suggested": prepared.sum_by_worker(suggested),
        }

    def update(self, statistics: Arrays, previous: Arrays) -> Arrays:
        return {"ability": (statistics["suggested"] + 1) / (statistics["precision"] + 1)}


def _log_ease(ballots: Ballots, previous: Arrays) -> Floats:
    return previous.get("_log_ease", np.ones(ballots.shape[0]))


def _spread(chance: Floats, right: Floats) -> Floats:
    """The logistic's curvature, raised where the fit is far off, which keeps a step from overshooting."""
    return np.maximum(chance * (1 - chance), np.abs(right - chance) / 2)
