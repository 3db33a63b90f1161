from datetime import timedelta
from random import Random

import pytest
from django.utils import timezone

from aggregation import policy
from crowdsite.common.errors import Conflict
from crowdsite.consensus import workers
from crowdsite.consensus.models import Run, WorkerQuality
from crowdsite.labeling import answers, steering
from crowdsite.labeling.models import Answer
from crowdsite.labeling.progress import progress_of
from crowdsite.labeling.truths import NewTruth, set_truths
from crowdsite.labeling.workers import resume, set_excluded
from crowdsite.projects.schema import schema_of
from tests.support.making import HUSKY, PUG, hand, import_answers, join, make_project, refit, submit, work

pytestmark = pytest.mark.django_db


def truth(text):
    return HUSKY if int(text.removeprefix("Text ").removeprefix("item-")) % 2 else PUG


def wrong(text):
    return PUG if truth(text) == HUSKY else HUSKY


def agree(project, names, items):
    import_answers(project, [(f"item-{n}", name, truth(f"item-{n}")) for n in range(items) for name in names])


def make_gold(project, numbers, use="gold"):
    items = project.items.filter(ref__in=[f"item-{n}" for n in numbers])
    truths = [NewTruth(item.pk, schema_of(project).parse(truth(item.ref)), "See the ears.") for item in items]
    set_truths(project=project, truths=truths, use=use, reviewed=False, by=project.owner)


def test_nothing_retires_on_one_unknown_workers_word():
    project = make_project(items=20)
    assert project.is_adaptive
    work(join(project), project, truth)
    refit(project)
    assert progress_of(project).open == 20
    assert len(work(join(project), project, truth)) == 20


def test_settled_items_retire_and_reopen_when_the_evidence_weakens():
    project = make_project(items=40, target_confidence=0.9)
    agree(project, "abc", 40)
    refit(project)
    assert progress_of(project).outcomes["confident"] == 40
    assert hand(join(project), project).state == "done"
    steering.change_settings(project=project, min_answers=4)
    assert progress_of(project).open == 40
    steering.change_settings(project=project, min_answers=1)
    refit(project)
    assert progress_of(project).open == 0
    for member in project.members.filter(name__in="ab"):
        set_excluded(member=member, excluded=True, by=project.owner)
    refit(project)
    assert progress_of(project).open == 40


def test_a_run_that_missed_an_answer_does_not_retire_its_item(monkeypatch):
    project = make_project(items=40, target_confidence=0.9)
    agree(project, "abc", 40)
    monkeypatch.setattr(workers, "act_on", lambda *_: import_answers(project, [("item-0", "late", HUSKY)]))
    refit(project)
    assert list(project.items.filter(outcome="open").values_list("ref", flat=True)) == ["item-0"]


def test_a_disputed_item_comes_before_fresh_ones():
    project = make_project(items=50, target_confidence=0.9)
    agree(project, "abc", 40)
    import_answers(project, [("item-45", "a", PUG), ("item-45", "b", HUSKY)])
    refit(project)
    assert hand(join(project), project).cards[0].text == "Text 45"


def test_labelling_carries_on_while_aggregation_is_down():
    project = make_project(items=2)
    work(join(project), project)
    assert hand(second := join(project), project).state == "waiting"
    project.items.update(answered_at=timezone.now() - timedelta(minutes=3))
    assert [len(work(user, project)) for user in (second, join(project), join(project))] == [2, 2, 0]


def test_training_gives_feedback_and_counts_for_nothing():
    project = make_project(items=3)
    make_gold(project, [1], "training")
    worker = join(project)
    first = hand(worker, project)
    assert (first.member.stage, [card.text for card in first.cards]) == ("training", ["Text 1"])
    receipt = submit(worker, project, first.cards[0].key, PUG)
    assert (receipt.feedback["correct"], receipt.feedback["values"]) == (False, HUSKY)
    assert receipt.feedback["explanation"] == "See the ears."
    assert (receipt.hand.member.stage, progress_of(project).answers) == ("working", 0)
    with pytest.raises(Conflict):
        answers.revise(
            user=worker, project_id=project.pk, key=first.cards[0].key, choice=answers.Choice(HUSKY)
        )


def test_the_entry_test_lets_in_those_who_reach_the_pass_mark():
    project = make_project(items=8, overlap=3, entry_test_size=4, pass_mark=0.75)
    make_gold(project, range(4))
    able, unable, skipper = (join(project) for _ in range(3))
    assert len(work(able, project, truth)) == 8
    assert len(work(unable, project, wrong)) == 4
    assert "0% on the entry test" in hand(unable, project).member.pause_reason
    for _ in range(4):
        answers.skip(user=skipper, project_id=project.pk, key=hand(skipper, project).cards[0].key)
    assert hand(skipper, project).state == "paused"


def test_gold_is_mixed_in_unseen_and_less_for_the_proven(monkeypatch):
    monkeypatch.setattr("crowdsite.labeling.choosing.random", Random(0))
    project = make_project(items=500, overlap=3)
    make_gold(project, range(100))
    worker = join(project)
    assert {tuple(card) for card in hand(worker, project).public()["items"]} == {("id", "text")}
    work(worker, project, truth, limit=100)
    at_first = Answer.objects.filter(purpose="gold").count()
    refit(project)
    work(worker, project, truth, limit=100)
    assert project.members.get(user=worker).gold_share < policy.NEW_WORKER_GOLD_SHARE
    assert at_first > Answer.objects.filter(purpose="gold").count() - at_first
    assert not Answer.objects.filter(extra=True).exists()


def test_a_constant_worker_is_paused_with_a_reason_and_one_undo_holds():
    project = make_project(items=60, overlap=5)
    agree(project, "abc", 60)
    spammer = join(project)
    work(spammer, project, {"breed": "Beagle"}, limit=30)
    refit(project)
    paused = hand(spammer, project)
    assert (paused.state, "same answer" in paused.member.pause_reason) == ("paused", True)
    assert (paused.member.earned, project.items.filter(leased__gt=0).count()) == (30, 0)
    resume(member=paused.member, by=project.owner)
    refit(project, cold=True)
    assert hand(spammer, project).state == "working"
    assert "same answer" in WorkerQuality.objects.of_run(Run.current(project)).get(member=paused.member).flag


def test_a_broken_test_item_is_replaced_and_costs_nothing():
    project = make_project(items=6, entry_test_size=2, pass_mark=1)
    make_gold(project, range(3))
    worker = join(project)
    answers.skip(user=worker, project_id=project.pk, key=hand(worker, project).cards[0].key, reason="broken")
    assert len(work(worker, project, truth)) == 5


def test_waiting_out_a_lease_brings_no_other_test_item():
    project = make_project(items=40, entry_test_size=2)
    make_gold(project, range(40))
    worker, seen = join(project), set()
    for _ in range(4):
        seen |= {card.key for card in hand(worker, project).cards}
        project.leases.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert len(seen) == 2
