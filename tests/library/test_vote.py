from aggregation import aggregate


def test_the_majority_wins(tmp_path):
    path = tmp_path / "answers.csv"
    path.write_text("item,worker,label\n1,a,pug\n1,b,husky\n1,c,husky\n")
    assert aggregate(path, "vote").labels == {"1": "husky"}
