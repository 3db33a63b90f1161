"""Shards, other processes, warm starts, saved state and online learning."""

import io
import json
import tracemalloc
from dataclasses import asdict, replace

import numpy as np
import pytest

from aggregation import InputError, Online, State, fit, methods, simulate
from aggregation.drivers import online
from aggregation.drivers.executors import Threads, prepare, step
from aggregation.models.base import Problem
from aggregation.recoding import compact, take
from tests.library.crowds import CASES, crowd, posterior_like, score, shuffled

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
every_method = pytest.mark.parametrize(("kind", "method"), CASES)
both_kinds = pytest.mark.parametrize("kind", ["category", "labels"])


def stored(arrays):
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    file.seek(0)
    return dict(np.load(file))


class ThroughFiles:
    """An executor that keeps nothing but what a message and a file can hold."""

    shards = 3

    def load(self, method, model, shards):
        self.message = json.dumps([method, asdict(model.problem)])
        self.files, self.found = [stored(shard) for shard in shards], [{} for _ in shards]

    def map(self, parameters):
        method, problem = json.loads(self.message)
        model, statistics = methods.build(method, Problem(**problem)), []
        for number, shard in enumerate(self.files):
            posteriors, counts = step(model, prepare(model, shard), self.found[number], stored(parameters))
            self.found[number] = stored(posteriors)
            statistics.append(stored(counts))
        return statistics

    def posteriors(self):
        return self.found


@every_method
def test_shards_equal_one_batch(kind, method):
    simulation = crowd(kind)
    settings = {"gold": dict(list(simulation.truth.items())[::9]), "max_iter": 4}
    whole = fit(simulation.answers, method, **settings)
    for executor in (Threads(2), ThroughFiles()):
        sharded = fit(simulation.answers, method, executor=executor, **settings)
        assert np.allclose(sharded.posterior, whole.posterior, atol=1e-4)
        assert sharded.labels == whole.labels


def test_shards_equal_one_batch_with_many_categories():
    answers = crowd("category", labels=120, items=400).answers
    assert np.allclose(fit(answers, executor=Threads(3)).posterior, fit(answers).posterior, atol=1e-4)


@every_method
def test_a_warm_start_finds_workers_and_labels_by_name(kind, method):
    answers = crowd(kind).answers
    state = State.from_bytes(fit(answers, method, max_iter=5).state.to_bytes())
    same, other = (fit(each, method, warm=state, max_iter=1) for each in (answers, shuffled(answers)))
    assert np.allclose(same.posterior, posterior_like(other, answers), atol=1e-4)


@every_method
def test_a_warm_start_survives_new_and_vanished_names(kind, method):
    simulation = crowd(kind)
    answers = simulation.answers
    earlier = replace(answers, workers=["gone", *answers.workers[1:]], labels=["old", *answers.labels[1:]])
    warm = fit(answers, method, warm=fit(earlier, method, max_iter=10).state, max_iter=10)
    assert score(warm, simulation) > score(fit(answers, method, max_iter=20), simulation) - 0.05


@both_kinds
def test_a_refit_after_a_few_new_answers_takes_a_few_passes(kind):
    answers = crowd(kind, items=2000, workers=40).answers
    most = take(answers, np.random.default_rng(0).permutation(len(answers))[len(answers) // 100 :])
    cold, warm = fit(answers), fit(answers, warm=fit(most).state)
    assert warm.converged
    assert warm.iterations <= 4 < cold.iterations
    assert np.abs(warm.posterior - cold.posterior).mean() < 0.005


def test_a_state_of_another_method_is_passed_over():
    answers = crowd("category").answers
    assert np.array_equal(fit(answers, warm=fit(answers, "mace").state).posterior, fit(answers).posterior)


def test_a_state_that_is_damaged_pickled_or_from_a_later_release_is_refused():
    data = fit(crowd("category").answers).state.to_bytes()
    pickled, later = io.BytesIO(), io.BytesIO()
    np.savez(pickled, header=np.array([{}], object))
    np.savez(later, header=np.frombuffer(b'{"format": 99}', np.uint8))
    for bad in (b"", data[:100], pickled.getvalue()):
        with pytest.raises(InputError, match="not a saved model state"):
            State.from_bytes(bad)
    with pytest.raises(InputError, match="later release"):
        State.from_bytes(later.getvalue())


def test_progress_is_told_of_every_pass():
    calls = []
    consensus = fit(
        crowd("category").answers, max_iter=3, tol=0, progress=lambda *call: calls.append(call[:2])
    )
    assert calls == [(1, 3), (2, 3), (3, 3)]
    assert not consensus.converged


def stream(answers, learner, parts):
    for rows in np.array_split(np.random.default_rng(0).permutation(len(answers)), parts):
        learner.partial_fit(shuffled(compact(take(answers, rows))[0], len(rows)))
    return learner.consensus()


@every_method
def test_a_stream_keeps_the_evidence_of_earlier_batches(kind, method):
    simulation = crowd(kind, per_item=8)
    gold = dict(list(simulation.truth.items())[:5])
    consensus = stream(simulation.answers, Online(method, gold=gold, batch=1), 2)
    assert score(consensus, simulation) > score(fit(simulation.answers, method), simulation) - 0.1
    assert consensus.known.sum() == 5


@both_kinds
def test_online_ends_near_batch(kind, monkeypatch):
    simulation = crowd(kind, items=3000, workers=30, per_item=7)
    batch = score(fit(simulation.answers), simulation)
    monkeypatch.setattr(online, "FEWEST_ANSWERS", 1000)
    assert score(fit(simulation.answers, online=True), simulation) > batch - 0.01
    assert score(stream(simulation.answers, Online(batch=7000), 12), simulation) > batch - 0.01


@pytest.mark.parametrize("method", ["glaf", "dawid-skene", "vote"])
def test_a_stream_can_bring_new_labels_and_asking_changes_nothing(method):
    batches = [
        [(item, worker, label) for item, label in part for worker in "abc"]
        for part in ([("1", "pug"), ("2", "husky")], [("3", "beagle")], [("4", "pug")])
    ]
    asked, left_alone = Online(method, batch=4), Online(method, batch=4)
    for batch in batches:
        asked.partial_fit(batch).consensus()
        left_alone.partial_fit(batch)
    assert asked.consensus().labels == {"1": "pug", "2": "husky", "3": "beagle", "4": "pug"}
    assert asked.consensus().confidence == left_alone.consensus().confidence


def test_a_streams_memory_does_not_grow_with_its_answers():
    answers = simulate.categories(items=100, workers=400, per_item=400).answers
    parts = [take(answers, np.flatnonzero(answers.item % 20 == (answers.worker + n) % 20)) for n in range(20)]
    learner, sizes = Online(batch=1000), []
    tracemalloc.start()
    for part in parts:
        learner.partial_fit(part)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    # The last ten batches hold 20,000 answers, each of at least 17 bytes.
    assert sizes[-1] - sizes[9] < 100_000
