from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aggregation.label_sets import best_sets, calibrated, expected_f1, gold_shift, measured_f1, shifted

PROBABILITIES = st.lists(st.integers(0, 20).map(lambda n: n / 20), min_size=1, max_size=6).map(np.array)


def every_set(probabilities):
    """All sets, and the expected F1 of each by summing over all truths."""
    sets = np.array(list(product([False, True], repeat=len(probabilities))))
    chances = np.where(sets, probabilities, 1 - probabilities).prod(axis=1)
    return sets, np.array([measured_f1(np.broadcast_to(each, sets.shape), sets) @ chances for each in sets])


@given(PROBABILITIES)
def test_expected_f1_is_the_sum_over_all_truths(probabilities):
    sets, scores = every_set(probabilities)
    assert expected_f1(np.tile(probabilities, (len(sets), 1)), sets) == pytest.approx(scores, abs=1e-6)


@given(PROBABILITIES)
def test_no_set_beats_the_chosen_one(probabilities):
    chosen, _ = best_sets(probabilities[None])
    assert expected_f1(probabilities[None], chosen)[0] >= every_set(probabilities)[1].max() - 2e-4


def test_expected_f1_holds_for_large_sets_among_many_unlikely_labels():
    random = np.random.default_rng(0)
    probabilities = np.concatenate([random.uniform(0.3, 1, 120), np.full(500, 0.004)])[None]
    chosen, _ = best_sets(probabilities)
    truths = random.random((4000, probabilities.size)) < probabilities
    sampled = measured_f1(np.broadcast_to(chosen, truths.shape), truths).mean()
    assert expected_f1(probabilities, chosen)[0] == pytest.approx(sampled, abs=0.003)


def test_labels_below_one_half_are_chosen_when_some_label_is_likely_there():
    chosen, tied = best_sets(np.array([[0.45, 0.45, 0.01], [0.1, 0.1, 0.01], [0.5, 0, 0]]))
    assert chosen.tolist() == [[True, True, False], [False] * 3, [False] * 3]
    assert tied.tolist() == [False, False, True]


@pytest.mark.parametrize("bias", [-2.5, 2.5])
def test_gold_undoes_a_bias_in_the_probabilities(bias):
    random = np.random.default_rng(1)
    honest = random.beta(0.5, 1.2, (400, 8))
    shift, _ = gold_shift(shifted(honest, bias), random.random(honest.shape) < honest)
    assert shift == pytest.approx(-bias, abs=0.7)


def test_gold_that_is_already_right_moves_nothing():
    truth = np.eye(5, dtype=bool)
    shift, measured = gold_shift(truth.astype(float), truth)
    assert shift == pytest.approx(0, abs=1e-9)
    assert measured == pytest.approx(1)


def test_calibration_meets_the_measured_mean_and_keeps_the_order():
    confidence = np.linspace(0.5, 0.99, 500)
    moved = calibrated(confidence, confidence, np.full(500, 0.6))
    assert moved.mean() == pytest.approx(0.6, abs=0.005)
    assert (np.diff(moved) > 0).all()


def test_one_gold_item_moves_confidence_only_a_little():
    assert 0.7 < calibrated(np.array([0.9]), np.array([0.9]), np.array([0.0]))[0] < 0.9
