"""Where work ends for a worker: skips, quotas, budgets and stages that come late."""

from datetime import timedelta

import pytest
from django.utils import timezone

from crowdsite.labeling import answers, steering
from crowdsite.labeling.models import Answer, Lease
from crowdsite.labeling.progress import lacks_workers, progress_of
from crowdsite.labeling.retiring import retire_option
from crowdsite.labeling.truths import NewTruth, set_truths
from crowdsite.labeling.workers import resume
from crowdsite.projects.models import Offer
from crowdsite.projects.schema import schema_of
from tests.support.making import HUSKY, PUG, SCENES, hand, join, make_project, work
from tests.support.uploading import client_of

pytestmark = pytest.mark.django_db


def make_gold(project, count):
    truths = [NewTruth(item.pk, schema_of(project).parse(PUG)) for item in project.items.all()[:count]]
    set_truths(project=project, truths=truths, use="gold", reviewed=False, by=None)


def submit(user, project, key, values=PUG):
    return answers.submit(user=user, project_id=project.pk, key=key, choice=answers.Choice(values))


def let_leases_lapse():
    Lease.objects.update(expires_at=timezone.now() - timedelta(seconds=1))


@pytest.mark.parametrize("workers", [2, 9])
def test_an_item_that_everyone_skipped_lacks_workers(workers):
    project = make_project(items=1)
    for worker in [join(project) for _ in range(workers)]:
        assert not lacks_workers(project, progress_of(project))
        answers.skip(user=worker, project_id=project.pk, key=hand(worker, project).cards[0].key)
    assert lacks_workers(project, progress_of(project))


def test_a_quota_that_ends_with_the_entry_test_still_has_it_marked():
    project = make_project(items=6, entry_test_size=3)
    make_gold(project, 3)
    worker = join(project)
    project.members.filter(user=worker).update(quota=3)
    work(worker, project, HUSKY)
    assert "entry test" in hand(worker, project).member.pause_reason


def test_looking_at_the_page_spares_nobody_a_later_test():
    project = make_project(items=9, overlap=3)
    idle, busy = join(project), join(project)
    hand(idle, project)
    submit(busy, project, hand(busy, project).cards[0].key)
    make_gold(project, 3)
    steering.change_settings(project=project, entry_test_size=3)
    assert [card.purpose for card in hand(idle, project).cards] == ["test", "test"]
    assert hand(busy, project).member.stage == "working"


def test_a_budget_that_is_only_leased_sends_nobody_away():
    project = make_project(items=4, budget=2)
    idle, worker = join(project), join(project)
    hand(idle, project)
    assert hand(worker, project).state == "waiting"
    let_leases_lapse()
    work(worker, project, PUG)
    assert (hand(worker, project).state, Answer.objects.count()) == ("budget", 2)


def test_a_withdrawn_item_leaves_the_hand_that_holds_it():
    project = make_project(items=1)
    worker = join(project)
    assert hand(worker, project).cards
    steering.set_withdrawn(item=project.items.get(), withdrawn=True, by=project.owner)
    assert (hand(worker, project).cards, project.items.get().leased) == ([], 0)


def test_the_late_answer_is_the_extra_one_even_if_it_comes_first():
    project = make_project(items=1, overlap=1)
    late, timely = join(project, name="late"), join(project, name="timely")
    key = hand(late, project).cards[0].key
    let_leases_lapse()
    hand(timely, project)
    for worker in (late, timely):
        submit(worker, project, key)
    assert dict(Answer.objects.values_list("member__name", "extra")) == {"late": True, "timely": False}


def test_an_answer_was_offered_the_retired_label_that_it_names():
    project = make_project(SCENES, items=1)
    worker, schema = join(project), schema_of(project)
    key, sky = hand(worker, project).cards[0].key, schema.find_option(schema.main, "sky")
    retire_option(project=project, option=sky, by=project.owner)
    submit(worker, project, key, {"tags": ["sky"]})
    assert sky.pk in Offer.objects.get(pk=Answer.objects.get().offer_id).options


def test_a_manager_raises_and_lifts_a_quota():
    project = make_project(items=5, overlap=1)
    worker, manager = join(project), client_of(project.owner)
    project.members.filter(user=worker).update(quota=1)
    member = project.members.get(user=worker)
    manager.post(f"/projects/{project.pk}/people/{member.pk}/quota/", {"quota": "2"})
    work(worker, project, PUG)
    assert (hand(worker, project).state, Answer.objects.count()) == ("quota", 2)
    manager.patch(f"/api/v1/projects/{project.pk}/members/{member.pk}/", {"quota": None}, "application/json")
    assert hand(worker, project).state == "working"


def test_resuming_one_who_was_never_paused_vouches_for_nobody():
    project = make_project()
    member = project.members.get(user=join(project))
    resume(member=member, by=project.owner)
    member.refresh_from_db()
    assert not member.trusted


def test_a_finished_project_pays_for_no_entry_test():
    project = make_project(items=4, overlap=1, entry_test_size=3)
    make_gold(project, 3)
    work(join(project), project, PUG)
    assert hand(join(project), project).state == "done"
