"""Majority vote."""

import numpy as np

from aggregation.arrays import Arrays, Floats, normalize
from aggregation.models.base import Model
from aggregation.shards import Shard


class Vote(Model):
    accumulated = ("votes", "asked")
    max_iter = 1

    def local(self, shard: Shard, previous: Arrays, parameters: Arrays) -> tuple[Arrays, Arrays]:
        sums = {"votes": shard.votes().astype(np.float32) + shard.earlier("votes")}
        if self.problem.kind == "category":
            return shard.clamp(normalize(sums["votes"].astype(float))) | (sums if shard.online else {}), {}
        asked = np.broadcast_to(shard.asked().astype(np.float32), sums["votes"].shape)
        sums["asked"] = asked + shard.earlier("asked")
        return shard.clamp(sums["votes"] / np.maximum(sums["asked"], 1)) | (sums if shard.online else {}), {}

    def update(self, statistics: Arrays, previous: Arrays) -> Arrays:
        return {}

    def evidence(self, shard: Shard, parameters: Arrays) -> Floats:
        """One for each label given, and in a label set minus one for each that was passed over."""
        ticked = shard.ticked.toarray().astype(float)
        if self.problem.kind == "category":
            return ticked
        return 2 * ticked - (1 if shard.offers is None else shard.offers[shard.offer].toarray())
