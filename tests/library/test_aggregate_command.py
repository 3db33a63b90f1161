import csv
import io
import subprocess
import sys

import pandas as pd
import pytest

from aggregation import aggregate, commands

DOGS = """\
item,worker,label,hair,truth
01,ann,Pug,short,x
01,bob,pug,short,x
01,eve,Husky,,x
=2,ann,Husky,long,x
=2,bob,Husky,long,x
3,ann,Pug,,x
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dogs.csv").write_text(DOGS)

    def run(*words):
        code, (out, err) = commands.run("aggregate", list(words)), capfd.readouterr()
        return code, list(csv.DictReader(io.StringIO(out))), err

    return run


def test_results_go_to_standard_output_and_match_the_python_call(run, tmp_path):
    code, rows, messages = run("dogs.csv", "--feature", "hair", "--workers", "workers.csv")
    assert code == 0
    assert list(rows[0]) == [
        "item",
        "label",
        "confidence",
        "answers",
        "tied",
        "feature:hair",
        "confidence:hair",
    ]
    found = {row["item"]: (row["label"], row["feature:hair"]) for row in rows}
    assert (found["01"], found["'=2"]) == (("Pug", "short"), ("Husky", "long"))
    frame = pd.read_csv("dogs.csv", dtype=str).rename(columns={"item": "task"})
    confidence = next(float(row["confidence"]) for row in rows if row["item"] == "01")
    assert confidence == pytest.approx(aggregate(frame, features=["hair"]).confidence["01"], abs=1e-4)
    assert "truth" in messages
    workers = pd.read_csv(tmp_path / "workers.csv", index_col="worker")
    assert workers.quality["eve"] < workers.quality["bob"]


def test_truth_only_scores_and_gold_is_not_scored(run, tmp_path):
    (tmp_path / "truth.csv").write_text("item,label\n01,husky\n3,PUG\n9,Pug\n")
    (tmp_path / "gold.csv").write_text("item,label\n01,husky\n")
    _, rows, messages = run("dogs.csv", "--truth", "truth.csv")
    assert rows == run("dogs.csv")[1]
    assert "Accuracy 0.5000 on 2 items" in messages
    assert "left out 1 of its items" in messages
    _, rows, messages = run("dogs.csv", "--truth", "truth.csv", "--gold", "gold.csv")
    assert [(row["label"], float(row["confidence"])) for row in rows if row["item"] == "01"] == [("Husky", 1)]
    assert "on 1 items" in messages


def test_label_sets_are_joined_and_none_apply_is_empty(run, tmp_path):
    (tmp_path / "sets.csv").write_text("item,worker,labels\n1,a,sky|sun\n1,b,sun|sky\n2,a,\n2,b,\n")
    _, rows, _ = run("sets.csv", "--method", "vote", "--online", "--threads", "2")
    assert [(row["item"], row["labels"]) for row in rows] == [("1", "sky|sun"), ("2", "")]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["missing.csv"], "missing.csv"),
        (["plain.csv", "--method", "best"], "No method is called"),
        (["plain.csv", "--threads", "0"], "threads must be at least 1"),
        (["plain.csv", "--gold", "other.csv"], "--gold: none of its items"),
        (["plain.csv", "--workers", "nowhere/workers.csv"], "nowhere"),
        (["plain.csv", "--workers", "./plain.csv"], "also read"),
    ],
)
def test_bad_input_gets_one_line(run, tmp_path, words, cause):
    (tmp_path / "plain.csv").write_text("item,worker,label\n1,a,pug\n")
    (tmp_path / "other.csv").write_text("item,label\n2,pug\n")
    code, rows, messages = run(*words)
    assert (code, rows, messages.count("\n")) == (1, [], 1)
    assert cause in messages


def test_the_command_loads_neither_django_nor_pandas(run):
    script = (
        "import sys; from crowdsite.cli import main; sys.argv[1:] = ['aggregate', 'dogs.csv']; main();"
        "sys.exit(len({'django', 'pandas', 'celery', 'pyarrow'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0
