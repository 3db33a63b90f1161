"""Gold, answers and exports of a label set whose labels change."""

import pytest

from crowdsite.common.errors import Refused
from crowdsite.consensus import tasks
from crowdsite.consensus.cloning import clone_project
from crowdsite.consensus.models import Result
from crowdsite.labeling import answers
from crowdsite.labeling.retiring import delete_option
from crowdsite.labeling.truths import NewTruth, set_truths
from crowdsite.projects.questions import add_options
from crowdsite.projects.schema import schema_of
from tests.support.making import SCENES, hand, import_answers, join, make_project, refit, results, work
from tests.support.uploading import client_of, counts, fetch, run_import

pytestmark = pytest.mark.django_db

BIRDS = {"tags": ["sky", "bird", "wing", "nest", "egg"]}


def gold_from_before_the_birds(items, **settings):
    project = make_project(SCENES, items=items, **settings)
    sky = schema_of(project).parse({"tags": ["sky"]})
    gold = [NewTruth(item.pk, sky) for item in project.items.all()]
    set_truths(project=project, truths=gold, use="gold", reviewed=False, by=None)
    add_options(project=project, question=schema_of(project).main, names=BIRDS["tags"])
    return project


def pause_after_the_entry_test(project, values):
    work(worker := join(project), project, values)
    return hand(worker, project).member.pause_reason


def test_the_entry_test_leaves_out_labels_that_came_after_its_gold():
    project = gold_from_before_the_birds(2, entry_test_size=2)
    assert pause_after_the_entry_test(project, BIRDS) == ""
    assert "0%" in pause_after_the_entry_test(project, {"tags": ["sun", "bird"]})
    assert counts(run_import(project, "gold", {"gold.csv": fetch(project, "gold.csv")})) == (2, 0, 0)
    assert "33%" in pause_after_the_entry_test(project, BIRDS)


def test_workers_decide_the_labels_that_came_after_an_items_gold():
    project = gold_from_before_the_birds(2)
    rows = [("item-0", name, BIRDS) for name in "ab"] + [("item-0", "c", {"tags": ["sun"]})]
    rows += [("item-1", "a", BIRDS)] + [("item-1", name, {"tags": ["sun"]}) for name in "bc"]
    import_answers(project, rows)
    project.answers.update(offer=schema_of(project).offer_id)
    refit(project)
    assert results(project) == {"item-0": BIRDS, "item-1": {"tags": ["sky"]}}


def test_a_clone_and_an_archive_remember_which_labels_their_gold_covers():
    project = gold_from_before_the_birds(1)
    clone = clone_project(project=project, name="Clone", with_items=True, by=project.owner)
    tasks.copy_items(clone.clonings.get().pk)
    moved = run_import(None, "answers", {"p.zip": fetch(project, "archive.zip")}, by=project.owner).project
    for copy in (clone, moved):
        copy.refresh_from_db()
        assert schema_of(copy).values(copy.truths.get().offer.options) == {"tags": list(SCENES[0].options)}


def test_no_answer_can_point_to_a_list_that_held_a_deleted_label():
    project = make_project(SCENES, items=1)
    before = schema_of(project)
    delete_option(project=project, option=before.find_option(before.main, "water"), by=project.owner)
    add_options(project=project, question=before.main, names=BIRDS["tags"])
    key = hand(worker := join(project), project).cards[0].key
    stale = answers.Choice(options=[], offer=before.offer_id)
    with pytest.raises(Refused, match="list of labels"):
        answers.submit(user=worker, project_id=project.pk, key=key, choice=stale)


def test_earlier_answers_do_not_dispute_a_later_label():
    project = make_project(SCENES, items=1, overlap=4, method="vote")
    for name in "abc":
        work(join(project, name=name), project, {"tags": ["sky"]})
    add_options(project=project, question=schema_of(project).main, names=BIRDS["tags"])
    work(join(project), project, BIRDS)
    result = Result.objects.of_run(refit(project)).get()
    assert (len(result.options), result.agreement, result.differs_from_vote) == (5, 1, False)
    page = f"/projects/{project.pk}/workers/{project.members.get(name='a').pk}/"
    assert client_of(project.owner).get(page).context["disputed"] == []
