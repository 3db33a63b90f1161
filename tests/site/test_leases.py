from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.http import Http404
from django.utils import timezone

from crowdsite.common.errors import Conflict, Refused
from crowdsite.labeling import answers, handout, steering
from crowdsite.labeling.models import Answer, Lease, Skip
from crowdsite.labeling.progress import lacks_workers, progress_of
from tests.support.making import (
    HUSKY,
    PUG,
    SCENES,
    hand,
    import_answers,
    join,
    make_project,
    refit,
    results,
    submit,
    work,
)

pytestmark = pytest.mark.django_db


def expire_leases():
    Lease.objects.update(expires_at=timezone.now() - timedelta(seconds=1))


def skip(user, project, key):
    return answers.skip(user=user, project_id=project.pk, key=key)


def test_a_worker_holds_two_items_and_asking_again_gives_the_same():
    project = make_project(items=5)
    worker = join(project)
    first = hand(worker, project).cards
    assert [card.text for card in first] == ["Text 0", "Text 1"]
    assert hand(worker, project).cards == first


def test_the_last_place_goes_to_one_worker_and_the_other_is_told_to_wait():
    project = make_project(items=1, overlap=1)
    assert len(hand(join(project), project).cards) == 1
    other = hand(join(project), project)
    assert (other.cards, other.state) == ([], "waiting")


def test_a_late_answer_is_kept_credited_and_marked_extra():
    project = make_project(items=1, overlap=1)
    slow, quick = join(project), join(project)
    key = hand(slow, project).cards[0].key
    expire_leases()
    assert work(quick, project) == ["Text 0"]
    assert submit(slow, project, key).created
    assert dict(Answer.objects.values_list("member__user", "extra")) == {quick.pk: False, slow.pk: True}
    assert project.members.get(user=slow).earned == 1
    assert project.items.values_list("answered", "leased").get() == (2, 0)


def test_only_input_renews_a_lease():
    project = make_project(items=1)
    worker = join(project)
    hand(worker, project)
    granted = Lease.objects.get().expires_at
    hand(worker, project)
    assert Lease.objects.get().expires_at == granted
    handout.renew(user=worker, project_id=project.pk)
    assert Lease.objects.get().expires_at > granted


def test_repeats_leave_one_record_and_the_next_item_untouched():
    project = make_project(items=4)
    worker = join(project)
    first, second = (card.key for card in hand(worker, project).cards)
    after = submit(worker, project, first).hand.cards
    repeat = submit(worker, project, first)
    assert (repeat.created, repeat.hand.cards) == (False, after)
    with pytest.raises(Conflict):
        submit(worker, project, first, HUSKY)
    assert skip(worker, project, second).cards == skip(worker, project, second).cards
    assert (Answer.objects.count(), Skip.objects.count()) == (1, 1)


def test_an_answer_needs_a_lease():
    project = make_project(items=3)
    with pytest.raises(Http404):
        submit(join(project), project, project.items.last().key)


@pytest.mark.parametrize(
    "values",
    [
        None,
        [],
        {},
        {"hair": "Short"},
        {"breed": "Cat"},
        {"breed": ["Pug"]},
        {"breed": None},
        PUG | {"tail": "x"},
    ],
)
def test_a_bad_answer_is_refused_and_the_lease_stays(values):
    project = make_project(items=1)
    worker = join(project)
    key = hand(worker, project).cards[0].key
    with pytest.raises(Refused):
        submit(worker, project, key, values)
    assert submit(worker, project, key, {" BREED": "pug "}).created


def test_none_apply_is_an_answer():
    project = make_project(SCENES, items=1)
    work(join(project), project, {"tags": []})
    refit(project)
    assert results(project) == {"item-0": {"tags": []}}


def test_skipping_everything_ends_and_others_still_get_the_items():
    project = make_project(items=3, overlap=1)
    skipper, other = join(project), join(project)
    held = hand(skipper, project)
    for _ in range(3):
        held = skip(skipper, project, held.cards[0].key)
    assert (held.cards, held.state) == ([], "done")
    assert len(work(other, project)) == 3


def test_a_revised_answer_replaces_the_first_everywhere():
    project = make_project(items=1)
    worker = join(project)
    key = hand(worker, project).cards[0].key
    submit(worker, project, key)
    refit(project)
    answers.revise(user=worker, project_id=project.pk, key=key, choice=answers.Choice(HUSKY))
    refit(project)
    assert results(project) == {"item-0": HUSKY}
    assert progress_of(project).answers == Answer.objects.count() == 1


def test_a_paused_project_hands_out_nothing_but_keeps_an_answer_in_flight():
    project = make_project()
    worker = join(project)
    key = hand(worker, project).cards[0].key
    steering.set_status(project=project, status="paused", by=project.owner)
    receipt = submit(worker, project, key)
    assert (receipt.created, receipt.hand.cards, receipt.hand.state) == (True, [], "closed")


def test_new_limits_hold_at_once():
    project = make_project(items=2, overlap=1)
    first, second, third = (join(project) for _ in range(3))
    assert (len(work(first, project)), work(second, project)) == (2, [])
    steering.change_settings(project=project, min_answers=3, max_answers=3)
    assert len(work(second, project)) == 2
    steering.change_settings(project=project, max_answers=2)
    assert work(third, project) == []
    assert progress_of(project).outcomes["full"] == 2


def test_a_budget_and_a_quota_are_hard_caps():
    project = make_project(items=10, overlap=3, budget=7)
    first, second = join(project), join(project)
    project.members.filter(user=first).update(quota=3)
    assert (len(work(first, project)), hand(first, project).state) == (3, "quota")
    assert (len(work(second, project)), hand(second, project).state) == (4, "budget")


def test_too_few_workers_are_noticed():
    project = make_project(items=2, overlap=3)
    work(join(project), project)
    join(project)
    assert lacks_workers(project, progress_of(project))
    import_answers(project, [(f"item-{n}", "elsewhere", PUG) for n in range(2)])
    assert not lacks_workers(project, progress_of(project))


@pytest.mark.django_db(transaction=True)
def test_eight_workers_at_once_fill_every_item_exactly():
    project = make_project(items=40, overlap=3)

    def label(user):
        try:
            return work(user, project)
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        seen = list(pool.map(label, [join(project) for _ in range(8)]))
    assert all(len(texts) == len(set(texts)) for texts in seen)
    assert set(project.items.values_list("answered", "leased", "outcome")) == {(3, 0, "full")}
    assert Answer.objects.filter(extra=False).count() == Answer.objects.count() == 120


def test_lapsed_leases_cannot_be_hoarded_to_pass_a_quota_and_a_budget():
    project = make_project(items=40, overlap=1, budget=2)
    worker, keys = join(project), []
    project.members.filter(user=worker).update(quota=2)
    for _ in range(15):
        keys += [card.key for card in hand(worker, project).cards]
        expire_leases()
    hand(join(project), project)
    for key in keys[-10:]:
        assert submit(worker, project, key).created
    with pytest.raises(Http404):
        submit(worker, project, keys[-11])
