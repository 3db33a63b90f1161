"""Learning from a stream of answers, in memory that grows with items and workers but not with answers."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from aggregation import methods
from aggregation.answers import Answers
from aggregation.api import load, load_gold
from aggregation.arrays import Arrays
from aggregation.drivers.batch import Fitted, join
from aggregation.drivers.executors import Threads
from aggregation.drivers.online import learn
from aggregation.errors import InputError
from aggregation.fitting import answered, build_model, conclude, one_blas_thread, shard_count
from aggregation.known import Hints, Known, code_known
from aggregation.models.base import Model
from aggregation.recoding import compact, concatenate, recode, take
from aggregation.result import Consensus
from aggregation.shards import EARLIER, split
from aggregation.state import State, axis_names


class Online:
    """Call `partial_fit` as answers arrive, and `consensus` whenever results are wanted.

    Answers wait until there are `batch` of them. Then they are learned from and forgotten: what stays
    is each item's summed evidence and each worker's counts. Send each answer once.
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        gold: Any = None,
        hints: Hints | None = None,
        seed: int = 0,
        batch: int = 50_000,
    ) -> None:
        self.method, self.hints, self.seed, self.batch = method, hints, seed, batch
        self._gold_source, self._gold = gold, dict[str, Any]()
        self._codes: dict[str, int] = {}
        self._items: list[str] = []
        self._blank: Answers | None = None  # every name so far, and no rows
        self._waiting: list[Answers] = []
        self._state: State | None = None
        self._sums: Arrays = {}  # per item
        self._batches = 0

    def partial_fit(self, source: Any, **columns: Any) -> "Online":
        """Takes more answers, in any form that `aggregate` does. Items, workers and labels may be new."""
        answers = load(source, **columns)
        if self._blank is None:
            self.method = methods.resolve(self.method, answers.kind)
            self._gold, self._blank = dict(load_gold(self._gold_source, answers)), answers
        features = [feature.name for feature in self._blank.features]
        if answers.kind != self._blank.kind or {each.name for each in answers.features} - set(features):
            raise InputError("These answers are to other questions than the first ones were.")
        self._items += [name for name in answers.items if name not in self._codes]
        codes = [self._codes.setdefault(name, len(self._codes)) for name in answers.items]
        answers, _ = code_known(
            recode(answers, axis_names(self._blank), features), self._gold, None, self.hints
        )
        answers = replace(answers, items=self._items, item=np.array(codes, np.int32)[answers.item])
        self._waiting.append(answers)
        self._blank = take(answers, np.zeros(0, int))
        if sum(map(len, self._waiting)) >= self.batch:
            self._learn()
        return self

    def consensus(self) -> Consensus:
        """The results so far. They hold no rows, so for worker quality pass their `state` to `fit`."""
        if self._blank is None:
            raise InputError("There are no answers yet: call partial_fit first.")
        # The waiting answers are learned from in a copy, so that asking for results does not change them.
        now = copy(self)
        if self._waiting:
            now._sums = {name: sums.copy() for name, sums in self._sums.items()}
            now._learn()
        answers, known = code_known(replace(self._blank, items=list(self._items)), self._gold, None)
        everything = np.arange(len(answers.items))
        with one_blas_thread():
            model, executor, statistics, parameters = now._load(answers, known, everything)
            executor.map(parameters)
            fitted = Fitted(join(executor.posteriors()), statistics, parameters, now._batches, True)
            return conclude(self.method, model, answers, known, fitted, now._sums["heard"][everything])

    def _learn(self) -> None:
        answers, codes = compact(concatenate(self._waiting))
        answers, known = code_known(answers, self._gold, None)
        with one_blas_thread():
            model, executor, settled, parameters = self._load(answers, known, codes)
            sizes = {"number": self._batches, "items": len(codes), "items_seen": len(self._items)}
            fitted = learn(model, executor, settled, parameters, **sizes)
        self._sums["heard"][codes] |= answered(answers)
        for name in fitted.posteriors.keys() & model.accumulated:
            found = fitted.posteriors[name]
            if name not in self._sums:
                self._sums[name] = np.zeros((len(self._sums["heard"]), *found.shape[1:]), found.dtype)
            self._sums[name][codes] = found
        self._state = State.of(self.method, answers, model.axes, fitted.statistics, fitted.parameters)
        self._waiting, self._batches = [], self._batches + bool(fitted.statistics)

    def _load(
        self, answers: Answers, known: Known, codes: np.ndarray
    ) -> tuple[Model, Threads, Arrays, Arrays]:
        """Puts `answers`, whose items have these `codes`, on top of what has been learned."""
        learned = self._state if self._state and self._state.statistics else None
        model = build_model(self.method, answers, self.hints, self.seed, learned is not None)
        self._make_room(answers)
        shards, first = split(answers, known, shard_count(answers, 1)), 0
        for shard in shards:
            own, first = codes[first : first + len(shard["known"])], first + len(shard["known"])
            shard |= {EARLIER + name: self._sums[name][own] for name in self._sums.keys() & model.accumulated}
            shard["online"] = np.array(True)
        executor = Threads()
        executor.load(self.method, model, shards)
        if learned is None:
            return model, executor, {}, model.start(answers, known)
        statistics, carried = learned.aligned(axis_names(answers), model.axes)
        return model, executor, statistics, model.update(statistics, carried)

    def _make_room(self, answers: Answers) -> None:
        """Grows the sums for new items, by doubling, and for new labels and options."""
        names, rows = axis_names(answers), len(self._sums.setdefault("heard", np.zeros(0, bool)))
        more = max(len(self._items), 2 * rows) - rows if len(self._items) > rows else 0
        for name, sums in self._sums.items():
            if more:
                sums = np.concatenate([sums, np.zeros((more, *sums.shape[1:]), sums.dtype)])
            if sums.ndim > 1 and (new := len(names.get(name.split(".")[0], answers.labels)) - sums.shape[1]):
                # An option that was unknown until now is as unlikely as an item's least likely one.
                lowest = name.endswith("scores") and answers.kind == "category" and sums.shape[1]
                filler = sums.min(axis=1, keepdims=True) if lowest else np.zeros_like(sums, shape=())
                filler = np.broadcast_to(filler, (len(sums), new, *sums.shape[2:]))
                sums = np.concatenate([sums, filler], axis=1)
            self._sums[name] = sums
