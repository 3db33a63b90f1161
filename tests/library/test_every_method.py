"""What holds for all methods, on both kinds of question."""

import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from aggregation import Answers, Feature, InputError, State, aggregate, evidence, fit, methods_for
from aggregation.arrays import one_hot
from aggregation.recoding import take
from tests.library.crowds import CASES, crowd, posterior_like, score, shuffled

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
every_method = pytest.mark.parametrize(("kind", "method"), CASES)


@every_method
def test_order_and_names_do_not_matter(kind, method):
    answers = crowd(kind).answers
    other = shuffled(answers)
    renamed = replace(
        other,
        **{
            axis: [f"{999 - code}" for code in range(len(getattr(other, axis)))]
            for axis in ("items", "workers", "labels")
        },
    )
    first, second = fit(answers, method, max_iter=6), fit(renamed, method, max_iter=6)
    assert np.allclose(first.posterior, posterior_like(replace(second, answers=other), answers), atol=1e-3)


@every_method
def test_gold_and_decisions_are_final(kind, method):
    simulation = crowd(kind)
    first, second = simulation.answers.items[:2]
    wrong = "never given" if kind == "category" else ("never given",)
    gold = dict(list(simulation.truth.items())[:20])
    consensus = fit(simulation.answers, method, gold=gold, decisions={first: wrong}, max_iter=4)
    assert (consensus.labels[first], consensus.labels[second]) == (wrong, gold[second])
    assert consensus.confidence[first] == consensus.probabilities[first]["never given"] == 1
    assert consensus.known.tolist() == [True] * 20 + [False] * (len(consensus.known) - 20)


@pytest.mark.parametrize(("kind", "method"), [case for case in CASES if case[1] not in ("vote", "cpa-paper")])
def test_models_beat_the_vote_when_workers_differ(kind, method):
    simulation = crowd(kind, items=400, per_item=5)
    assert score(fit(simulation.answers, method), simulation) > score(
        fit(simulation.answers, "vote"), simulation
    )


def assert_sound(consensus):
    for values in (
        consensus.posterior,
        consensus.certainty,
        *(f.posterior for f in consensus.features.values()),
    ):
        assert ((values >= 0) & (values <= 1 + 1e-6)).all()
    assert not consensus.chosen[~consensus.decided].nnz
    assert not consensus.certainty[~consensus.decided].any()
    json.dumps(
        [consensus.summary, [asdict(worker) for worker in consensus.workers.values()]], allow_nan=False
    )
    assert list(consensus.workers) == list(consensus.answers.workers)
    weights = evidence(State.from_bytes(consensus.state.to_bytes()), consensus.answers)
    assert weights.shape == consensus.answers.ticked.shape
    assert np.isfinite(weights).all()


@every_method
def test_degenerate_answers_give_sound_results(kind, method):
    answers = crowd(kind, items=12).answers
    nothing = take(answers, np.zeros(0, int))
    same = one_hot(np.zeros(len(answers), np.int32), len(answers.labels))
    plain = replace(answers, offers=None, offer=None)
    for case in (
        nothing,
        replace(
            nothing,
            items=[],
            workers=[],
            labels=[],
            ticked=csr_array((0, 0), dtype=bool),
            offers=None,
            offer=None,
        ),
        take(answers, np.array([0])),
        take(answers, np.flatnonzero(answers.worker == answers.worker[0])),
        replace(plain, ticked=same),
        replace(plain, labels=["only"], ticked=same[:, :1]),
        replace(plain, ticked=csr_array(same.shape, dtype=bool)),
    ):
        assert_sound(fit(case, method, max_iter=5))
        assert_sound(fit(case, method, max_iter=5, gold={answers.items[0]: "only"}))


@st.composite
def small_answers(draw):
    kind = draw(st.sampled_from(["category", "labels"]))
    items, workers, labels = (
        draw(st.integers(1, 5)),
        draw(st.integers(1, 4)),
        draw(st.sampled_from([1, 2, 3, 14])),
    )
    pairs = draw(st.lists(st.tuples(st.integers(0, items - 1), st.integers(0, workers - 1)), unique=True))
    item, worker = np.array(pairs, np.int32).reshape(-1, 2).T

    def codes(options):
        return np.array([draw(st.integers(-1, options - 1)) for _ in pairs], np.int32)

    ticked, features = one_hot(codes(labels), labels), ()
    if kind == "labels":
        ticked = ticked + one_hot(codes(labels), labels)
    else:
        sizes = draw(st.lists(st.sampled_from([0, 1, 2, 14]), max_size=2))
        features = tuple(
            Feature(f"f{n}", list(map(str, range(size))), codes(size)) for n, size in enumerate(sizes)
        )
    names = [list(map(str, range(count))) for count in (items, workers, labels)]
    return Answers(kind, *names, item, worker, ticked, features)


@given(small_answers(), st.data())
def test_any_small_input_gives_sound_results_cold_and_warm(answers, data):
    for method in ("auto", data.draw(st.sampled_from(list(methods_for(answers.kind))))):
        cold = fit(answers, method, max_iter=3)
        assert_sound(cold)
        assert_sound(fit(shuffled(answers), method, warm=cold.state, max_iter=2))


@pytest.mark.parametrize("method", methods_for("category"))
def test_a_tie_is_marked_and_falls_the_same_way_in_any_order(method):
    rows = [("1", "a", "pug"), ("1", "b", "husky")]
    first, second = aggregate(rows, method), aggregate(rows[::-1], method)
    assert first.labels == second.labels == {"1": "husky"}
    assert first.tied.tolist() == second.tied.tolist() == [True]
    assert first.confidence["1"] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "best"}, "No method is called 'best'"),
        ({"method": "cpa"}, "cpa needs label sets"),
        ({"max_iter": 0}, "max_iter must be at least 1"),
        ({"tol": float("nan")}, "tol must be at least 0"),
        ({"gold": {"2": "pug"}}, "No gold item has any answers"),
        ({"gold": {"1": {"label": ["pug", "husky"]}}}, "must be one category"),
        ({"gold": {"1": {"tail": "long"}}}, "unknown feature"),
        ({"hints": {"tail": {"pug": "curly"}}}, "unknown feature"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(InputError, match=message):
        aggregate([("1", "a", "pug")], **options)
