"""One-coin Dawid-Skene: one accuracy per worker, and a learned class prior."""

from aggregation.arrays import Arrays, Floats, normalize
from aggregation.models.ballots import Ballots
from aggregation.models.weighted_vote import WeightedVote, ability, count_right

SMOOTHING = 0.01


class OneCoin(WeightedVote):
    axes = {"right": ("worker",), "classes": ("label",)}

    def weights(self, ballots: Ballots, previous: Arrays, parameters: Arrays) -> Floats:
        return parameters["ability"][ballots.worker]

    def count(self, prepared: Ballots, posteriors: Arrays, previous: Arrays, parameters: Arrays) -> Arrays:
        return {"right": count_right(prepared, posteriors["posterior"])}

    def update(self, statistics: Arrays, previous: Arrays) -> Arrays:
        return {
            "ability": ability(statistics["right"], self.problem.labels, SMOOTHING),
            "prior": normalize(statistics["classes"] + SMOOTHING),
        }
