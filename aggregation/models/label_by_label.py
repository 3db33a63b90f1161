"""A category model on label sets: each label is a yes-or-no question of its own."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from aggregation.answers import Answers
from aggregation.arrays import KEYS, Arrays, Floats
from aggregation.known import Known
from aggregation.models.base import Model, Problem
from aggregation.shards import EARLIER, Shard


@dataclass(frozen=True)
class Prepared:
    shard: Shard
    questions: list[Any]


class LabelByLabel(Model):
    """Statistics and parameters are the inner model's with labels as a first axis; posteriors, a second."""

    def __init__(self, problem: Problem, model: type[Model]) -> None:
        super().__init__(problem)
        self.inner = inner = model(replace(problem, kind="category", labels=2, features=(), hints=()))
        self.max_iter, self.tol = inner.max_iter, inner.tol * max(problem.labels, 1) / 2
        self.learns_new_labels = False
        self.accumulated, self.blended = inner.accumulated, inner.blended
        self.sparse = {name for name, axes in inner.axes.items() if axes == ("worker", "label", "label")}
        self.axes = {
            name: ("label", "worker") if axes[:1] == ("worker",) else ("label",)
            for name, axes in inner.axes.items()
        }

    def start(self, answers: Answers, known: Known) -> Arrays:
        return _stack([self.inner.start(answers, known)] * self.problem.labels, 0)

    def prepare(self, shard: Shard) -> Prepared:
        return Prepared(shard, [self.inner.prepare(question) for question in _questions(shard)])

    def local(self, shard: Prepared, previous: Arrays, parameters: Arrays) -> tuple[Arrays, Arrays]:
        scratch = {name: array for name, array in previous.items() if name.startswith("_")}
        found, counted = [], []
        for label, question in enumerate(shard.questions):
            before = {name: array[:, label] for name, array in scratch.items()}
            posteriors, statistics = self.inner.local(question, before, self._keyed(parameters, label))
            found.append(posteriors | {name: posteriors[name][:, 1] for name in ("posterior", "unclamped")})
            counted.append(self._dense(statistics))
        return _stack(found, 1), _stack(counted, 0)

    def update(self, statistics: Arrays, previous: Arrays) -> Arrays:
        parameters = [
            self._dense(self.inner.update(self._keyed(statistics, label), self._keyed(previous, label)))
            for label in range(self.problem.labels)
        ]
        return _stack(parameters, 0)

    def evidence(self, shard: Shard, parameters: Arrays) -> Floats:
        questions = enumerate(_questions(shard))
        return np.column_stack(
            [self.inner.evidence(each, self._keyed(parameters, n))[:, 1] for n, each in questions]
        )

    def _dense(self, arrays: Arrays) -> Arrays:
        """With two options a worker's confusions are four numbers, and dense arrays can be stacked."""
        for name in [name.removesuffix(KEYS) for name in arrays if name.endswith(KEYS)]:
            counts = np.zeros((self.problem.workers, 4))
            counts.ravel()[arrays.pop(name + KEYS)] = arrays[name]
            arrays[name] = counts
        return arrays

    def _keyed(self, stacked: Arrays, label: int) -> Arrays:
        arrays = {name: array[label] for name, array in stacked.items()}
        for name in self.sparse & arrays.keys():
            arrays[name], arrays[name + KEYS] = arrays[name].ravel(), np.arange(arrays[name].size)
        return arrays


def _stack(parts: list[Arrays], axis: int) -> Arrays:
    return {name: np.stack([part[name] for part in parts], axis) for name in parts[0]}


def _questions(shard: Shard) -> list[Shard]:
    """A shard per label, whose answers are 1 for ticked, 0 for passed over, and none for not offered."""
    ticked, truth = csr_array(shard.ticked.T), csr_array(shard.truth.T)
    offers = None if shard.offers is None else shard.offers.toarray()
    everyone, questions = np.ones(len(shard), bool), []
    for label in range(shard.labels):
        arrays: Arrays = {
            name: shard.arrays[name] for name in ("item", "worker", "known", "online") if name in shard.arrays
        }
        arrays |= {name: array[:, label] for name, array in shard.arrays.items() if name.startswith(EARLIER)}
        offered = everyone if offers is None else offers[shard.offer, label]
        for name, marks, asked in (("ticked", ticked, offered), ("truth", truth, shard.known)):
            value = np.zeros(len(asked), np.int32)
            value[marks.indices[marks.indptr[label] : marks.indptr[label + 1]]] = 1
            starts = np.concatenate([[0], np.cumsum(asked)]).astype(np.int32)
            arrays |= {f"{name}.indices": value[asked], f"{name}.indptr": starts}
        questions.append(Shard(arrays, 2))
    return questions
