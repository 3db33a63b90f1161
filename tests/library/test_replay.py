from dataclasses import replace

import numpy as np
import pytest

from aggregation import commands, fit, simulate
from aggregation.judging import row_scores
from aggregation.policy import Rules
from aggregation.recoding import take
from aggregation.replay import replay
from aggregation.writing import write_answers

MAKERS = [simulate.categories, simulate.label_sets]


def last_round(answers, budget, **options):
    *_, last = replay(answers, budget, Rules(target=1), **options)
    return last


@pytest.mark.parametrize(("budget", "count"), [(0.5, 50), (1, 100), (2.3, 230), (2.309, 230), (50, 400)])
def test_the_budget_is_a_hard_cap_and_every_item_comes_first(budget, count):
    answers = simulate.categories(100, 6, per_item=4, mix={"reliable": 1}).answers
    bought = last_round(answers, budget, method="vote").bought
    assert len(set(bought)) == len(bought) == count
    assert len(set(answers.item[bought])) == min(100, count)


@pytest.mark.parametrize("make", MAKERS)
def test_answers_that_were_not_bought_have_no_influence(make):
    answers = make(50, 12, per_item=8).answers
    bought = last_round(answers, 2.5).bought
    rows = np.random.default_rng(0).permutation(len(answers))
    rows[bought] = bought
    scrambled = replace(take(answers, rows), item=answers.item, worker=answers.worker)
    assert last_round(scrambled, 2.5).bought.tolist() == bought.tolist()


def test_the_seed_decides_and_the_order_of_rows_does_not():
    answers = simulate.categories(40, 12, per_item=8).answers
    rows = np.random.default_rng(0).permutation(len(answers))
    bought = last_round(answers, 2).bought.tolist()
    assert rows[last_round(take(answers, rows), 2).bought].tolist() == bought
    assert last_round(answers, 2, seed=1).bought.tolist() != bought


def test_paused_workers_sell_nothing_more():
    answers = simulate.label_sets(300, 12, per_item=12).answers
    rounds = list(replay(answers, 3, Rules(target=1), method="vote"))
    first = next(one for one in rounds if one.paused)
    later = rounds[-1].bought[len(first.bought) :]
    assert len(later)
    assert not {answers.workers[code] for code in answers.worker[later]} & set(first.paused)


@pytest.mark.parametrize("make", MAKERS)
def test_half_the_answers_match_a_vote_of_five_and_beat_an_even_spread(make):
    made = make(400, 16, per_item=12, mix=simulate.CPA_MIX)
    place = np.arange(len(made.answers)) % 12

    def score(rows, method):
        return row_scores(fit(take(made.answers, rows), method).chosen, made.true).mean()

    adaptive = score(last_round(made.answers, 2.5).bought, "auto")
    assert adaptive >= score(np.flatnonzero(place < 5), "vote")
    assert adaptive > score(np.flatnonzero(place < 2 + made.answers.item % 2), "auto")


@pytest.fixture
def recorded(tmp_path):
    write_answers(tmp_path / "answers.csv", simulate.categories(40, 8, per_item=5).answers)
    return tmp_path / "answers.csv"


def test_the_command_prints_recorded_rows(recorded, capsys):
    assert commands.run("replay", [str(recorded), "--budget", "2.5", "--seed", "3"]) == 0
    printed, lines = capsys.readouterr(), recorded.read_text().splitlines()
    header, *rows = printed.out.splitlines()
    assert header == lines[0]
    assert len(set(rows) & set(lines)) == len(rows) == 100
    assert "Bought 100 of 200 answers" in printed.err


@pytest.mark.parametrize("words", ["0", "-1", "nan", "inf", "2 --target 95", "2 --seed -1", "2 --method x"])
def test_the_command_refuses_bad_options_in_one_line(recorded, words, capsys):
    assert commands.run("replay", [str(recorded), "--budget", *words.split()]) == 1
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
