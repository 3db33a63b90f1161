"""Dawid and Skene (1979): a confusion matrix for each worker, by maximum likelihood."""

import numpy as np

from aggregation.arrays import KEYS, Arrays, Floats, look_up, normalize, row_max
from aggregation.models.ballots import Ballots, Confusions, unravel
from aggregation.models.base import TIE
from aggregation.models.category import CategoryModel
from aggregation.shards import Shard

# The count of a confusion that was never seen, which keeps its logarithm finite.
UNSEEN = 1e-10
# Past this many entries in all matrices, an item's true label is taken to be one that somebody gave.
MOST_ENTRIES = 20_000_000


class DawidSkene(CategoryModel):
    axes = {"confusions": ("worker", "label", "label"), "classes": ("label",)}

    def prepare(self, shard: Shard) -> Confusions:
        workers, labels = self.problem.workers, self.problem.labels
        complete = labels <= 12 or workers * labels**2 <= MOST_ENTRIES
        return Confusions(Ballots(shard, "label", workers, labels), complete)

    def log_chances(self, triples: Confusions, parameters: Arrays) -> Floats:
        counts = look_up(parameters["confusions" + KEYS], parameters["confusions"], triples.keys)
        return np.log(np.maximum(counts, UNSEEN)) - parameters["log_met"][triples.row]

    def scores(self, prepared: Confusions, previous: Arrays, parameters: Arrays) -> Floats:
        sums, ballots = prepared.total(self.log_chances(prepared, parameters)), prepared.ballots
        if prepared.complete:
            return sums
        # As if every answer were a confusion that was never seen.
        scores = np.repeat(
            (ballots.per_item * np.log(UNSEEN / ballots.options)).astype(self.dtype), ballots.options
        )
        scores[ballots.entries] = sums
        return scores.reshape(ballots.shape)

    def count(self, prepared: Confusions, posteriors: Arrays, previous: Arrays, parameters: Arrays) -> Arrays:
        return {"confusions": prepared.count(posteriors["posterior"]), "confusions" + KEYS: prepared.keys}

    def update(self, statistics: Arrays, previous: Arrays) -> Arrays:
        workers, labels = self.problem.workers, self.problem.labels
        counts, keys = statistics["confusions"], statistics["confusions" + KEYS]
        worker, _, true = unravel(keys, labels)
        met = np.bincount(worker * labels + true, counts, workers * labels)
        return {
            "confusions": counts,
            "confusions" + KEYS: keys,
            "log_met": np.log(met + labels * UNSEEN),
            "prior": normalize(statistics["classes"] + UNSEEN),
        }


class FastDawidSkene(DawidSkene):
    """Sinha et al. (2018): each item counts wholly for its likeliest label. Ties split, and are not drawn."""

    def count(self, prepared: Confusions, posteriors: Arrays, previous: Arrays, parameters: Arrays) -> Arrays:
        posterior = posteriors["posterior"]
        hard = normalize((posterior >= row_max(posterior)[:, None] - TIE).astype(self.dtype))
        classes = (prepared.shard.heard @ hard).astype(np.float64)
        return super().count(prepared, {"posterior": hard}, previous, parameters) | {"classes": classes}
