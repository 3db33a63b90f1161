import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aggregation import InputError, commands, simulate
from aggregation.judging import row_scores
from aggregation.reading import load_answers

MAKERS = [simulate.categories, simulate.label_sets]


def pairs(answers):
    return set(zip(answers.item.tolist(), answers.worker.tolist(), strict=True))


@given(st.sampled_from(MAKERS), st.integers(1, 20), st.integers(1, 12), st.integers(2, 30), st.data())
def test_each_item_gets_its_answers_from_different_workers(make, items, workers, labels, data):
    per_item = data.draw(st.integers(1, workers))
    answers = make(items, workers, labels, per_item).answers
    assert len(pairs(answers)) == items * per_item
    assert np.bincount(answers.item).tolist() == [per_item] * items
    spammed = simulate.with_spammers(answers, 0.5)
    assert len(pairs(spammed)) == len(spammed) == spammed.ticked.shape[0] == 2 * len(answers)


@pytest.mark.parametrize("make", MAKERS)
def test_the_seed_fixes_the_answers(make):
    first, again, other = (make(50, seed=seed).answers.ticked for seed in (1, 1, 2))
    assert (first != again).nnz == 0
    assert (first != other).nnz > 0


def test_workers_are_as_accurate_as_planted():
    made = simulate.categories(4000, 10, per_item=10, mix=simulate.WEAK_MIX)
    right = row_scores(made.answers.ticked, made.true[made.answers.item])
    assert np.bincount(made.answers.worker, right) / 4000 == pytest.approx(made.crowd.accuracy(4), abs=0.03)


def test_features_follow_their_category_as_often_as_asked():
    made = simulate.categories(5000, per_item=1, features=(2, 3), follow=0.8)
    for name, values in made.true_features.items():
        assert np.mean(values == made.usual_features[name][made.true.indices]) == pytest.approx(0.8, abs=0.02)


def test_the_cpa_crowd_has_its_shares_and_its_uniform_spammers_never_vary():
    made = simulate.label_sets(200, 200)
    types = made.crowd.types
    assert [(types == "reliable").sum(), (types == "sloppy").sum(), made.crowd.spammer.sum()] == [86, 64, 50]
    for worker in np.flatnonzero(types == "uniform spammer"):
        assert len(set(made.answers.ticked[made.answers.worker == worker].indices)) == 1


def test_only_offered_labels_are_ticked():
    answers = simulate.with_spammers(simulate.label_sets(100, labels=81, offered=30).answers)
    assert (answers.ticked > answers.offers[answers.offer]).nnz == 0


def test_a_crowd_answers_on_demand():
    crowd, options = simulate.Crowd.of(1, {"reliable": 1}), ["pug", "husky", "collie"]
    assert sum(crowd.answer(0, "husky", options) == "husky" for _ in range(100)) > 75
    assert sum("husky" in crowd.answer_set(0, ["husky"], options) for _ in range(100)) > 70


def test_impossible_sizes_are_refused():
    with pytest.raises(InputError, match="3 workers cannot give 5"):
        simulate.categories(10, 3, per_item=5)


@pytest.mark.parametrize("kind", ["category", "labels"])
def test_the_command_prints_what_the_reader_reads(kind, tmp_path, capsysbinary):
    truth, planted, printed = tmp_path / "truth.csv", tmp_path / "planted.csv", tmp_path / "answers.csv"
    words = ["--kind", kind, "--items", "30", "--truth", str(truth), "--planted", str(planted)]
    assert commands.run("simulate", words) == 0
    printed.write_bytes(capsysbinary.readouterr().out)
    answers = load_answers(printed)
    assert (answers.kind, len(answers)) == (kind, 150)
    assert [len(file.read_text().splitlines()) for file in (truth, planted)] == [31, 101]


@pytest.mark.parametrize(
    "words", ["--items 0", "--offered 3", "--spam 1", "--seed -1", "--items 999999999", "--follow nan"]
)
def test_the_command_refuses_bad_options_in_one_line(words, capsys):
    assert commands.run("simulate", words.split()) == 1
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
