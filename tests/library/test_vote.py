from aggregation.models.vote import vote
from aggregation.reading import load_answers


def test_the_majority_wins(tmp_path):
    path = tmp_path / "answers.csv"
    path.write_text("item,worker,label\n1,a,pug\n1,b,husky\n1,c,husky\n")
    assert vote(load_answers(path)).labels == {"1": "husky"}
