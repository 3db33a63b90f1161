"""Coded answers in, consensus out."""

import os
from dataclasses import replace
from functools import cache
from math import ceil
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import ThreadpoolController

from aggregation import methods
from aggregation.answers import Answers
from aggregation.arrays import Arrays, Flags, Floats, normalize, row_of_entries
from aggregation.drivers.batch import Fitted, Progress, iterate
from aggregation.drivers.executors import Executor, Threads
from aggregation.drivers.online import CLOSING_PASSES, batches, learn
from aggregation.errors import InputError
from aggregation.known import Hints, Known, Truth, code_hints, code_known
from aggregation.models.base import Model, Problem, likeliest
from aggregation.result import Consensus, FeatureConsensus
from aggregation.shards import split
from aggregation.state import State, axis_names

# Shards stay below these sizes, which bounds the scratch memory of a pass and keeps it near the cache.
SHARD_ANSWERS, SHARD_CELLS = 250_000, 8_000_000
# Below this many answers per thread, starting threads costs more than it saves.
THREAD_ANSWERS, MOST_THREADS = 50_000, 8


def fit(
    answers: Answers,
    method: str = "auto",
    *,
    gold: Truth | None = None,
    decisions: Truth | None = None,
    hints: Hints | None = None,
    warm: State | None = None,
    threads: int | None = 1,
    seed: int = 0,
    max_iter: int | None = None,
    tol: float | None = None,
    progress: Progress | None = None,
    executor: Executor | None = None,
    online: bool = False,
) -> Consensus:
    """Finds the consensus of `answers`.

    `gold` fixes items and calibrates confidence, so it should be a random sample; `decisions` only fix
    items. `hints` is {feature: {category: usual option}}. `warm` is an earlier result's `state`, and is
    passed over if it comes from another method or other questions. `threads=None` is one per core.
    `online` learns from one batch of items after another, and then labels them all in three passes.
    """
    check_limits(max_iter, tol, threads, seed)
    method = methods.resolve(method, answers.kind)
    answers, known = code_known(answers, gold, decisions, hints)
    model = build_model(method, answers, hints, seed)
    if executor is None:
        cores = threads or min(os.cpu_count() or 1, MOST_THREADS)
        executor = Threads(max(1, min(cores, len(answers) // THREAD_ANSWERS)))
    with one_blas_thread():
        if warm is not None and _can_resume(warm, method, model, answers):
            parameters = model.update(*warm.aligned(axis_names(answers), model.axes))
        elif online and len(answers):
            parameters = _learn_in_batches(method, model, executor, answers, known, progress)
        else:
            parameters = model.start(answers, known)
        executor.load(method, model, split(answers, known, shard_count(answers, executor.shards)))
        fitted = iterate(
            model,
            executor,
            parameters,
            items=int(np.count_nonzero(np.bincount(answers.item))),
            max_iter=max_iter or (min(CLOSING_PASSES, model.max_iter) if online else model.max_iter),
            tol=model.tol if tol is None else tol,
            progress=progress,
        )
        fitted = replace(fitted, converged=fitted.converged or online)
        return conclude(method, model, answers, known, fitted, answered(answers))


def build_model(
    method: str, answers: Answers, hints: Hints | None, seed: int, learned: bool = False
) -> Model:
    """Where nobody has given any label there is nothing to learn, and every method is a vote."""
    problem = Problem.of(answers, code_hints(answers, hints), seed)
    return methods.build(method if answers.ticked.nnz or learned else "vote", problem)


def _can_resume(warm: State, method: str, model: Model, answers: Answers) -> bool:
    if not answers.ticked.nnz or not warm.suits(method, answers):
        return False
    return model.learns_new_labels or not warm.lacks_labels(answers)


def _learn_in_batches(
    method: str, model: Model, executor: Executor, answers: Answers, known: Known, progress: Progress | None
) -> Arrays:
    fitted, seen = Fitted({}, {}, {}, 0, False), 0
    for number, (batch, given) in enumerate(batches(answers, known, model.problem.seed)):
        parameters, seen = fitted.parameters if number else model.start(batch, given), seen + len(batch.items)
        executor.load(method, model, split(batch, given, shard_count(batch, executor.shards)))
        fitted = learn(
            model,
            executor,
            fitted.statistics,
            parameters,
            number=number,
            items=len(batch.items),
            items_seen=seen,
        )
        if progress:
            progress(number + 1, ceil((number + 1) * len(answers.items) / seen), np.inf)
    return fitted.parameters


def check_limits(max_iter: int | None, tol: float | None, threads: int | None, seed: int) -> None:
    for name, value, least in (("max_iter", max_iter, 1), ("tol", tol, 0), ("threads", threads, 1)):
        if value is not None and not value >= least:
            raise InputError(f"{name} must be at least {least}, not {value}.")
    if seed < 0:
        raise InputError(f"seed must be at least 0, not {seed}.")


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> Any:
    """The products here are too small for BLAS's own threads, which only burn CPU while they wait."""
    return _pools().limit(limits=1, user_api="blas")


def shard_count(answers: Answers, at_once: int) -> int:
    cells = len(answers.items) * len(answers.labels)
    # Each shard returns up to a confusion matrix per worker, so it must be large enough to pay for them.
    tables = len(answers.workers) * len(answers.labels) ** 2 if answers.kind == "category" else 0
    size = np.clip(4 * tables, SHARD_ANSWERS, 8 * SHARD_ANSWERS)
    return at_once * max(1, ceil(max(len(answers) / size, cells / SHARD_CELLS) / at_once))


def answered(answers: Answers) -> Flags:
    """Per item: whether anyone answered its main question."""
    flags = np.zeros(len(answers.items), bool)
    flags[answers.item if answers.kind == "labels" else answers.item[np.diff(answers.ticked.indptr) > 0]] = 1
    return flags


def conclude(
    method: str, model: Model, answers: Answers, known: Known, fitted: Fitted, heard: Flags
) -> Consensus:
    verdict = model.conclude(answers, known, fitted.posteriors, fitted.parameters)
    free, posterior, chosen = heard & ~known.fixed, verdict.posterior, verdict.chosen
    if not free.all():
        chosen = csr_array(chosen.multiply(free[:, None]) + known.truth, dtype=bool)
        chosen.eliminate_zeros()
        chosen.sort_indices()
        posterior[known.fixed] = 0
        posterior[row_of_entries(known.truth), known.truth.indices] = 1
    return Consensus(
        answers=answers,
        method=method,
        posterior=posterior,
        chosen=chosen,
        certainty=np.where(free, np.clip(verdict.certainty, 0, 1, dtype=np.float64), known.fixed),
        tied=verdict.tied & free,
        known=known.fixed,
        decided=heard | known.fixed,
        iterations=fitted.iterations,
        converged=fitted.converged,
        features={
            feature.name: _feature(answers, known, number, verdict.features.get(number), heard | known.fixed)
            for number, feature in enumerate(answers.features)
        },
        state=State.of(method, answers, model.axes, fitted.statistics, fitted.parameters),
        cluster=verdict.cluster,
        community=verdict.community,
    )


def _feature(
    answers: Answers, known: Known, number: int, posterior: Floats | None, decided: Flags
) -> FeatureConsensus:
    feature, fixed = answers.features[number], known.features[number]
    given, shape = feature.value >= 0, (len(answers.items), len(feature.options))
    votes = csr_array((np.ones(given.sum()), (answers.item[given], feature.value[given])), shape)
    heard = (np.diff(votes.indptr) > 0) | (fixed >= 0)
    if posterior is None:
        posterior = normalize(votes.toarray())
    elif given.any() or not len(answers):
        heard |= decided  # the category tells something of a feature that nobody answered
    posterior[fixed >= 0] = fixed[fixed >= 0, None] == np.arange(shape[1])
    codes, certainty, _ = likeliest(posterior, feature.options)
    found = FeatureConsensus(list(feature.options), posterior, codes, certainty * heard)
    return replace(found, chosen=np.where(heard, codes, -1))
