"""Ways to map a model's `local` over shards."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

import numpy as np

from aggregation.arrays import Arrays
from aggregation.models.base import Model
from aggregation.shards import Shard


class Executor(Protocol):
    """Keeps shards and their posteriors wherever it likes: only parameters and statistics travel.

    Another process gets the same model from `methods.build(method, model.problem)`.
    """

    shards: int  # how many it can work on at once

    def load(self, method: str, model: Model, shards: list[Arrays]) -> None:
        """Takes the shards of a new fit, which have no posteriors yet."""

    def map(self, parameters: Arrays) -> list[Arrays]:
        """Runs `step` on every shard, keeps the new posteriors and returns the statistics."""

    def posteriors(self) -> list[Arrays]:
        """The last posteriors, in the order of the shards."""


def prepare(model: Model, shard: Arrays) -> Any:
    return model.prepare(Shard(shard, model.problem.labels))


def step(model: Model, prepared: Any, previous: Arrays, parameters: Arrays) -> tuple[Arrays, Arrays]:
    """`local`, plus one more additive statistic: how far the posteriors moved."""
    posteriors, statistics = model.local(prepared, previous, parameters)
    change = np.inf
    if previous:
        moved = posteriors["posterior"] - previous["posterior"]
        change = np.abs(moved, out=moved).sum()
    return posteriors, statistics | {"change": np.array(change, np.float64)}


class Threads:
    """Shards side by side in this process (CPA's Algorithm 3). NumPy and SciPy release the lock."""

    def __init__(self, threads: int = 1) -> None:
        self.shards = threads

    def load(self, method: str, model: Model, shards: list[Arrays]) -> None:
        self._model = model
        self._prepared = self._each(lambda number: prepare(model, shards[number]), len(shards))
        self._posteriors: list[Arrays] = [{} for _ in shards]

    def map(self, parameters: Arrays) -> list[Arrays]:
        def advance(number: int) -> Arrays:
            shard, previous = self._prepared[number], self._posteriors[number]
            self._posteriors[number], statistics = step(self._model, shard, previous, parameters)
            return statistics

        return self._each(advance, len(self._prepared))

    def posteriors(self) -> list[Arrays]:
        posteriors, self._posteriors, self._prepared = self._posteriors, [], []
        return posteriors

    def _each(self, work: Any, count: int) -> list:
        if min(self.shards, count) == 1:
            return [work(number) for number in range(count)]
        with ThreadPoolExecutor(self.shards) as pool:
            return list(pool.map(work, range(count)))
