"""The shape that the classic models of one category share: score the labels, then count."""

from typing import Any

import numpy as np

from aggregation.arrays import Arrays, Floats, normalize, softmax
from aggregation.models.base import Model
from aggregation.shards import Shard

# From this many labels on, items × labels arrays are single precision, to halve time and memory.
WIDE = 100


class CategoryModel(Model):
    """`prepare` returns something with a `shard`. Parameters hold "prior" if classes differ in size."""

    accumulated: tuple[str, ...] = ("scores",)
    blended: tuple[str, ...] = ("classes",)
    learns_new_labels = False

    @property
    def dtype(self) -> type:
        return np.float32 if self.problem.labels >= WIDE else np.float64

    def scores(self, prepared: Any, previous: Arrays, parameters: Arrays) -> Floats:
        """Items × labels: the log-likelihood of an item's answers, up to a constant for each item."""
        raise NotImplementedError

    def count(self, prepared: Any, posteriors: Arrays, previous: Arrays, parameters: Arrays) -> Arrays:
        """The statistics. This may add scratch to `posteriors`."""
        raise NotImplementedError

    def local(self, shard: Any, previous: Arrays, parameters: Arrays) -> tuple[Arrays, Arrays]:
        view: Shard = shard.shard
        if parameters:
            scores: Floats = self.scores(shard, previous, parameters).astype(self.dtype, copy=False)
            kept = view.accumulate("scores", scores)
            if "prior" in parameters:
                scores += np.log(parameters["prior"])
            posteriors = view.clamp(softmax(scores)) | kept
        else:
            posteriors = view.clamp(normalize(view.votes().astype(self.dtype)))
        classes: Floats = view.heard.astype(self.dtype) @ posteriors["posterior"]
        statistics = self.count(shard, posteriors, previous, parameters)
        return posteriors, {"classes": classes.astype(np.float64)} | statistics

    def evidence(self, shard: Shard, parameters: Arrays) -> Floats:
        """Against the mean of the other labels."""
        scores = self.scores(self.prepare(shard.apart()), {}, parameters).astype(np.float64)
        if scores.shape[1] < 2:
            return np.zeros_like(scores)
        shares = softmax(scores).clip(1e-12, 1 - 1e-12)
        return np.log(shares / (1 - shares) * (scores.shape[1] - 1))
