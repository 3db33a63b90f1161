"""The batch driver: `local` on every shard, then `update`, until the posteriors settle."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from aggregation.arrays import Arrays, add
from aggregation.drivers.executors import Executor
from aggregation.models.base import Model

# Called after each pass with its number, the most that there will be, and the mean change per item.
Progress = Callable[[int, int, float], None]


@dataclass(frozen=True)
class Fitted:
    posteriors: Arrays
    statistics: Arrays
    parameters: Arrays
    iterations: int
    converged: bool


def iterate(
    model: Model,
    executor: Executor,
    parameters: Arrays,
    *,
    items: int,
    max_iter: int,
    tol: float,
    progress: Progress | None = None,
    merge: Callable[[Arrays], Arrays] | None = None,
) -> Fitted:
    """Fits the shards that `executor` holds. `merge` brings in the statistics of other answers."""
    for iteration in range(1, max_iter + 1):
        statistics = add(executor.map(parameters))
        change = float(statistics.pop("change")) / max(items, 1)
        statistics = merge(statistics) if merge else statistics
        parameters = model.update(statistics, parameters)
        if progress:
            progress(iteration, max_iter, change)
        if change < tol:
            break
    # A model that learns nothing is done after one pass.
    return Fitted(
        join(executor.posteriors()), statistics, parameters, iteration, change < tol or not statistics
    )


def join(parts: list[Arrays]) -> Arrays:
    """All shards' posteriors as one, without the scratch. Empties `parts` on the way, to spare memory."""
    names = [name for name in parts[0] if not name.startswith("_")]
    if len(parts) == 1:
        return {name: parts[0][name] for name in names}
    joined = {}
    for name in names:
        first, row = parts[0][name], 0
        joined[name] = np.empty((sum(len(part[name]) for part in parts), *first.shape[1:]), first.dtype)
        for part in parts:
            piece = part.pop(name)
            joined[name][row : (row := row + len(piece))] = piece
    return joined
