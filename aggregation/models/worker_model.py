"""GLAF's model of how workers answer one categorical question.

A worker's row of confusions shrinks toward their own accuracy on the diagonal, adjusted for how hard
the true option is for everyone, and toward the whole crowd's confusions off it.
"""

import numpy as np
from scipy.sparse import csr_array

from aggregation.arrays import KEYS, Arrays, Floats, look_up, normalize
from aggregation.models.ballots import Ballots, Confusions, Triples, unravel
from aggregation.models.base import Axes
from aggregation.shards import Shard

# Up to this many options, each worker's whole confusion matrix is counted.
COMPLETE = 12
# The weights of the priors, in answers. A row's prior also weighs one answer for each option.
ROW_PRIOR, WORKER_PRIOR, CROWD_PRIOR = 2, 3, 10
# Before anything is known, a worker knows this share of the answers and guesses the rest.
USUAL_SKILL = 0.6
MOST_DISCOUNT = 4
# A worker with this share of the crowd's mean skill counts half.
HALF_TRUST = 0.3


class WorkerModel:
    """Its statistics and parameters are named after the question: "label", "feature0" and so on."""

    def __init__(self, question: str, workers: int, options: int) -> None:
        self.question, self.workers, self.options = question, workers, options
        self.axes: Axes = {
            f"{question}.confusions": ("worker", question, question),
            f"{question}.answers": ("worker",),
        }

    def prepare(self, shard: Shard) -> Confusions:
        ballots = Ballots(shard, self.question, self.workers, self.options)
        return Confusions(ballots, self.options <= COMPLETE)

    def count(self, triples: Confusions, truth: Floats) -> Arrays:
        """Counts against `truth`, and sets that to zero on the items that cannot be checked."""
        ballots, name = triples.ballots, self.question
        truth[ballots.checkable == 0] = 0
        return {
            f"{name}.confusions": triples.count(truth),
            f"{name}.confusions{KEYS}": triples.keys,
            f"{name}.answers": ballots.checkable_per_worker,
        }

    def update(self, statistics: Arrays, previous: Arrays) -> Arrays:
        name, options = self.question, self.options
        counts, keys = statistics[f"{name}.confusions"], statistics[f"{name}.confusions{KEYS}"]
        worker, given, true = unravel(keys, options)
        crowd = (
            np.bincount(true * options + given, counts, options**2).reshape(options, options).astype(float)
        )
        right, answers = (
            np.bincount(worker, counts * (given == true), self.workers),
            statistics[f"{name}.answers"],
        )
        # Never quite 1, even with one option.
        usual = USUAL_SKILL + (1 - USUAL_SKILL) / max(options, 2)
        mean = (right.sum() + CROWD_PRIOR * usual) / (answers.sum() + CROWD_PRIOR)
        listed = (right.sum() + CROWD_PRIOR * usual) / (counts.sum() + CROWD_PRIOR)
        by_option = (crowd.diagonal() + CROWD_PRIOR * listed) / (crowd.sum(axis=1) + CROWD_PRIOR)
        accuracy, shares = (
            (right + WORKER_PRIOR * mean) / (answers + WORKER_PRIOR),
            normalize(crowd.sum(axis=1) + 1),
        )
        lucky = np.bincount(worker, counts * shares[given], self.workers) + WORKER_PRIOR * shares @ shares
        trust = _trust(accuracy, lucky / (answers + WORKER_PRIOR), answers)
        crowd = self._discounted(crowd) + max(2, options / 2) / max(options - 1, 1)
        np.fill_diagonal(crowd, 0)
        return {
            f"{name}.confusions": np.where(given == true, counts, self._discounted(counts)),
            f"{name}.confusions{KEYS}": keys,
            f"{name}.met": np.bincount(worker * options + true, counts, self.workers * options),
            f"{name}.accuracy": accuracy,
            # Half a step at a time, or trust and the counts can chase each other for ever.
            f"{name}.trust": (trust + previous.get(f"{name}.trust", trust)) / 2,
            f"{name}.ease": _odds(by_option) / _odds(listed),
            f"{name}.mistakes": normalize(crowd),
        }

    def scores(self, triples: Confusions, parameters: Arrays, dtype: type = np.float64) -> Floats:
        """Items × options: the log-likelihood of an item's answers, up to a constant for each item."""
        name, ballots = self.question, triples.ballots
        weights = self._weigh(triples, self._chances(triples, parameters), parameters)
        if triples.complete:
            scores = triples.total(weights)
        else:
            # An option that nobody voted for is scored by the crowd's confusions alone.
            ease = np.maximum(parameters[f"{name}.ease"], 1)[:, None]
            unvoted: Floats = np.log(parameters[f"{name}.mistakes"] / ease).T.astype(dtype, order="C")
            places = ballots.entry_item, ballots.entries % self.options
            scores = csr_array((ballots.own_votes.astype(dtype), places), ballots.shape) @ unvoted
            scores.ravel()[ballots.entries] = triples.total(weights)
        if ballots.unoffered is not None:
            # A worker who was not shown the true option had to guess, so is no witness against it.
            entry, answer, shown = ballots.unoffered
            forced = Triples(
                ballots.cells[answer] * self.options + ballots.entries[entry] % self.options, self.options
            )
            guess = self._weigh(forced, 1 / np.maximum(shown, 1), parameters)
            counted = self._weigh(forced, self._chances(forced, parameters), parameters)
            np.add.at(scores.ravel(), ballots.entries[entry], guess - counted)
        return scores

    def _chances(self, triples: Triples, parameters: Arrays) -> Floats:
        """That the worker gives this option when that one is true."""
        accuracy, ease, mistakes, counts, keys, met = (
            parameters[f"{self.question}.{part}"]
            for part in ("accuracy", "ease", "mistakes", "confusions", "confusions" + KEYS, "met")
        )
        odds, weight = _odds(accuracy)[triples.worker] * ease[triples.true], ROW_PRIOR + self.options
        prior = np.where(triples.given == triples.true, odds, mistakes[triples.true, triples.given]) / (
            1 + odds
        )
        return (look_up(keys, counts, triples.keys) + weight * prior) / (met[triples.row] + weight)

    def _weigh(self, triples: Triples, chances: Floats, parameters: Arrays) -> Floats:
        if self.options <= COMPLETE:
            return np.log(chances) * parameters[f"{self.question}.trust"][triples.worker]
        # Relative to the worker's chance of any mistake, which the unvoted options' scores leave out.
        return np.log(chances / (1 - parameters[f"{self.question}.accuracy"][triples.worker]))

    def _discounted(self, mistakes: Floats) -> Floats:
        """Among many options a mistake that was seen once would otherwise vouch for itself."""
        discount = min(self.options / 6 - 1, MOST_DISCOUNT)
        return mistakes * mistakes / (mistakes + discount) if discount > 0 else mistakes


def _trust(accuracy: Floats, chance: Floats, answers: Floats) -> Floats:
    """Near 0 for a worker at chance, whose small table is all noise, and near 1 for everyone else."""
    skill = np.abs(accuracy - chance) / np.maximum(1 - chance, 1e-6)
    relative = skill / (skill @ answers + 0.5) * (answers.sum() + 1) / HALF_TRUST
    return relative**4 / (1 + relative**4)


def _odds(chance: Floats) -> Floats:
    return chance / (1 - chance)
