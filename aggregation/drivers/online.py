"""The online driver (CPA's Algorithm 2): each batch is fitted on top of what earlier ones left."""

from collections.abc import Iterator

import numpy as np

from aggregation.answers import Answers
from aggregation.arrays import Arrays, add, grouping
from aggregation.drivers.batch import Fitted, iterate
from aggregation.drivers.executors import Executor
from aggregation.known import Known
from aggregation.models.base import Model
from aggregation.recoding import compact, take

FORGETTING = 0.875
# Later batches start near their answer, and get no more passes than this.
PASSES = 8
# A whole file is cut into this many batches, within these sizes, and then gets a few passes as one.
BATCHES, FEWEST_ANSWERS, MOST_ANSWERS = 10, 10_000, 200_000
CLOSING_PASSES = 3


def learn(
    model: Model,
    executor: Executor,
    settled: Arrays,
    parameters: Arrays,
    *,
    number: int,
    items: int,
    items_seen: int,
) -> Fitted:
    """Fits batch `number` (from 0), which `executor` holds. `settled` are the earlier ones' statistics.

    Counts of answers add up. Counts of items are scaled up to all items seen and blended in, since an
    item comes back with each batch that answers it.
    """
    step, scale = (1 + number) ** -FORGETTING, items_seen / max(items, 1)

    def merge(statistics: Arrays) -> Arrays:
        merged = add([settled, statistics])
        for name in statistics.keys() & model.blended:
            merged[name] = (1 - step) * settled.get(name, 0) + step * scale * statistics[name]
        return merged

    passes = max(2, min(PASSES, model.max_iter) if number else model.max_iter)
    return iterate(model, executor, parameters, items=items, max_iter=passes, tol=model.tol, merge=merge)


def batches(answers: Answers, known: Known, seed: int) -> Iterator[tuple[Answers, Known]]:
    """Whole items in a random order, which depends on their names and the seed but not on the rows'."""
    size = np.clip(len(answers) // BATCHES, FEWEST_ANSWERS, MOST_ANSWERS)
    by_name = np.array(sorted(range(len(answers.items)), key=answers.items.__getitem__), np.int64)
    order = np.random.default_rng(seed).permutation(by_name)
    rows = grouping(answers.item, len(answers.items), np.int8)[order]
    marks = np.linspace(0, len(answers), max(1, round(len(answers) / size)) + 1)[1:-1]
    for part in np.split(rows.indices, np.unique(rows.indptr[np.searchsorted(rows.indptr, marks)])):
        if len(part):
            batch, codes = compact(take(answers, part))
            features = tuple(values[codes] for values in known.features)
            yield batch, Known(known.fixed[codes], known.gold[codes], known.truth[codes], features)
