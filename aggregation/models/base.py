"""What every model is: two pure functions, `local` and `update`, which the drivers run.

    parameters, posteriors = model.start(answers, known), {}
    repeat:
        posteriors, statistics = model.local(shard, posteriors, parameters)     on each shard
        parameters = model.update(sum of the statistics, parameters)
    verdict = model.conclude(answers, known, all shards' posteriors, parameters)

Posteriors, statistics and parameters (the globals) are plain dicts of arrays.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from aggregation.answers import Answers, Codes, Kind
from aggregation.arrays import Arrays, Flags, Floats, one_hot, row_max
from aggregation.known import Known
from aggregation.shards import Shard

# Probabilities this close differ by rounding alone, which depends on the order of the rows.
TIE = 1e-6

Axes = dict[str, tuple[str | None, ...]]


@dataclass(frozen=True)
class Problem:
    """All that a model knows beyond its shard. Plain numbers, so that it travels as JSON."""

    kind: Kind
    workers: int
    labels: int
    features: tuple[int, ...] = ()  # the number of options of each
    hints: tuple[tuple[int, int, int], ...] = ()  # feature, category, option
    seed: int = 0

    @classmethod
    def of(cls, answers: Answers, hints: tuple[tuple[int, int, int], ...] = (), seed: int = 0) -> "Problem":
        features = tuple(len(feature.options) for feature in answers.features)
        return cls(answers.kind, len(answers.workers), len(answers.labels), features, hints, seed)


@dataclass(frozen=True)
class Verdict:
    """A model's last word. `fit` then overrides it for known items, and for items without answers."""

    posterior: Floats  # items × labels
    chosen: csr_array  # items × labels, boolean
    certainty: Floats
    tied: Flags
    cluster: Codes | None = None  # per item
    community: Codes | None = None  # per worker
    features: dict[int, Floats] = field(default_factory=dict)  # items × options; the rest are put to a vote


class Model:
    # What each axis of a statistic runs over: "worker", "label", "feature0"… or None for anything else.
    # Trailing Nones can be left out. A warm start lines these axes up by name and fills in zeros for
    # new names. It restores every statistic, but only those parameters that are listed here, and then
    # calls `update`. For a sparse statistic (see `arrays.KEYS`) these are the axes of its flat keys.
    axes: Axes = {}
    # For online learning. `accumulated` names posteriors that are sums over an item's answers, such as
    # its log-likelihood ratios: `local` adds `shard.earlier(name)` to them. `blended` names statistics
    # that count items, not answers: they are scaled up and blended, while all others are added.
    accumulated: tuple[str, ...] = ()
    blended: tuple[str, ...] = ()
    # Maximum likelihood never leaves a count of zero, so such a model starts cold when a label is new.
    learns_new_labels = True
    max_iter = 100
    tol = 1e-4  # on the mean over items of the summed absolute change of the posterior

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def start(self, answers: Answers, known: Known) -> Arrays:
        """Parameters for a cold start. With none, the first `local` starts from vote shares."""
        return {}

    def prepare(self, shard: Shard) -> Any:
        """What `local` gets as its shard: the place to build sparse matrices once for all iterations."""
        return shard

    def local(self, shard: Any, previous: Arrays, parameters: Arrays) -> tuple[Arrays, Arrays]:
        """New posteriors of the shard's items, and statistics that add up over shards.

        `previous` is empty on the first pass, cold or warm. Posteriors hold what `Shard.clamp` returns,
        and anything else whose shards join along the first axis. Names that start with "_" are scratch,
        which only the next `local` sees. This runs in threads and changes none of its arguments.
        """
        raise NotImplementedError

    def update(self, statistics: Arrays, previous: Arrays) -> Arrays:
        """New parameters from the statistics of all shards."""
        raise NotImplementedError

    def conclude(self, answers: Answers, known: Known, posteriors: Arrays, parameters: Arrays) -> Verdict:
        """Turns posteriors into chosen labels and confidence; the place to calibrate on `known.gold`.

        After online learning `answers` has all the names but no rows.
        """
        if answers.kind == "category":
            return likeliest_category(posteriors["posterior"], answers.labels)
        return likely_labels(posteriors["posterior"])

    def evidence(self, shard: Shard, parameters: Arrays) -> Floats:
        """Answers × labels: the log-odds that each answer adds for or against each label."""
        raise NotImplementedError


def likeliest(posterior: Floats, names: Any) -> tuple[Codes, Floats, Flags]:
    """Each row's best column, its probability, and whether it was tied.

    A tie goes to the column that is likelier over all rows, and only then to the first by name.
    """
    if not posterior.shape[1]:
        return np.full(len(posterior), -1, np.int32), np.zeros(len(posterior)), np.zeros(len(posterior), bool)
    best = row_max(posterior)
    top = posterior >= (best - TIE)[:, None]
    codes = top.argmax(axis=1).astype(np.int32)
    tied = np.count_nonzero(top, axis=1) > 1
    if tied.any():
        share = posterior.mean(axis=0, dtype=np.float64).round(6)
        order = np.array(sorted(range(len(names)), key=lambda code: (-share[code], names[code])))
        codes[tied] = order[top[tied][:, order].argmax(axis=1)]
    return codes, best.astype(np.float64), tied


def likeliest_category(posterior: Floats, names: Any) -> Verdict:
    codes, certainty, tied = likeliest(posterior, names)
    return Verdict(posterior, one_hot(codes, posterior.shape[1]), certainty, tied)


def likely_labels(posterior: Floats) -> Verdict:
    """Every label that is more likely than not, with the F1 of the expected counts as the confidence."""
    chosen = posterior > 0.5 + TIE
    size = chosen.sum(axis=1)
    overlap = 2 * posterior.sum(axis=1, where=chosen) / np.maximum(size + posterior.sum(axis=1), TIE)
    certainty = np.where(size > 0, overlap, np.prod(1 - posterior, axis=1))
    return Verdict(posterior, csr_array(chosen), certainty, (np.abs(posterior - 0.5) <= TIE).any(axis=1))
