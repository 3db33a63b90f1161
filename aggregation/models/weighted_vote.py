"""Models in which an answer adds one weight to the label that it gives, and nothing to the others."""

import numpy as np

from aggregation.arrays import Arrays, Floats
from aggregation.models.ballots import Ballots
from aggregation.models.category import CategoryModel
from aggregation.shards import Shard


class WeightedVote(CategoryModel):
    def prepare(self, shard: Shard) -> Ballots:
        return Ballots(shard, "label", self.problem.workers, self.problem.labels)

    def weights(self, ballots: Ballots, previous: Arrays, parameters: Arrays) -> Floats:
        """Per answer, the log of how much likelier it is when right than when wrong."""
        raise NotImplementedError

    def scores(self, prepared: Ballots, previous: Arrays, parameters: Arrays) -> Floats:
        return prepared.weighted_votes(self.weights(prepared, previous, parameters))


def count_right(ballots: Ballots, posterior: Floats) -> Floats:
    """Workers × 2: the expected number of right answers, and the number of all."""
    return np.column_stack([ballots.sum_by_worker(ballots.at_answers(posterior)), ballots.per_worker])


def ability(counts: Floats, options: int, smoothing: float) -> Floats:
    """The weight of a worker who errs evenly over the wrong options (GLAF's Eqs. 11 and 12)."""
    right, wrong, others = counts[:, 0], np.maximum(counts[:, 1] - counts[:, 0], 0), max(options - 1, 1)
    return np.log((right + smoothing) / (wrong / others + smoothing))
