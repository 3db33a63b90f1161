import pytest

from crowdsite.common.errors import Refused
from crowdsite.consensus.filters import filter_results
from crowdsite.consensus.models import Result, Run
from tests.support.crowds import dogs_with_a_wrong_majority, scenes

pytestmark = pytest.mark.django_db


def refs(project, params):
    rows = filter_results(Result.objects.of_run(Run.current(project)), params)
    return {int(ref.removeprefix("item-")) for ref in rows.values_list("item__ref", flat=True)}


def test_each_filter_narrows_and_they_combine():
    project, everything = dogs_with_a_wrong_majority(), set(range(30))
    assert refs(project, {"label": "", "page": "2", "format": "csv"}) == everything
    assert refs(project, {"label": " husky "}) == set(range(1, 30, 3))
    assert refs(project, {"feature:Size": "small"}) == everything - set(range(1, 30, 3))
    assert refs(project, {"differs": "1"}) == refs(project, {"disputed": "true"}) == {0}
    assert refs(project, {"differs": "0"}) == everything - {0}
    assert refs(project, {"q": "TEXT 2", "label": "Pug"}) == {21, 24, 27}
    assert refs(project, {"q": "m-29"}) == {29}
    assert refs(project, {"q": "%"}) == set()


def test_a_confidence_may_be_written_in_several_ways():
    project = dogs_with_a_wrong_majority()
    Result.objects.update(confidence=0.9)
    Result.objects.filter(item__ref="item-4").update(confidence=0.4)
    for half in ("0.5", "0,5", "50%"):
        assert refs(project, {"max_confidence": half}) == {4}
        assert refs(project, {"min_confidence": half}) == set(range(30)) - {4}


def test_a_label_set_matches_any_of_its_labels():
    project = scenes()
    assert refs(project, {"label": "sun"}) == set(range(1, 20, 2))
    assert refs(project, {"label": "water"}) == set()


def test_bad_values_are_refused_by_name():
    project = scenes()
    bad = [("label", "moon"), ("feature:fur", "x"), ("disputed", "maybe"), ("q", "\0"), ("q", "x" * 201)]
    for name, value in bad + [("max_confidence", text) for text in ("80", "nan", "-1", "high")]:
        with pytest.raises(Refused) as refusal:
            refs(project, {name: value})
        assert refusal.value.field == name
    with pytest.raises(Refused, match="above the highest"):
        refs(project, {"min_confidence": "0.9", "max_confidence": "0.1"})
