"""GLAF: a category and its features, from workers of unknown skill."""

import numpy as np

from aggregation.arrays import Arrays, Floats, normalize, softmax
from aggregation.models.base import Model
from aggregation.shards import Shard


class GLAF(Model):
    axes = {"right": ("worker",), "answered": ("worker",)}

    def local(self, shard: Shard, previous: Arrays, parameters: Arrays) -> tuple[Arrays, Arrays]:
        if parameters:
            posteriors = shard.clamp(softmax(shard.by_item @ self.evidence(shard, parameters)))
        else:
            posteriors = shard.clamp(normalize(shard.votes()))
        given = shard.label >= 0
        right = posteriors["posterior"][shard.item, shard.label] * given
        return posteriors, {
            "right": np.bincount(shard.worker, right, self.problem.workers),
            "answered": np.bincount(shard.worker, given, self.problem.workers),
        }

    def update(self, statistics: Arrays, previous: Arrays) -> Arrays:
        accuracy = (statistics["right"] + 2) / (statistics["answered"] + 3)
        return {"weight": np.log(accuracy / (1 - accuracy) * max(self.problem.labels - 1, 1))}

    def evidence(self, shard: Shard, parameters: Arrays) -> Floats:
        return shard.ticked.toarray() * parameters["weight"][shard.worker, None]
