"""The training round and the entry test, which come before a worker's real items."""

from statistics import fmean

from aggregation import policy
from crowdsite.labeling.choosing import find_gold
from crowdsite.labeling.desk import Desk
from crowdsite.labeling.leases import Card, lapse
from crowdsite.labeling.models import Lease, Purpose, Queue, Skip
from crowdsite.labeling.workers import pause
from crowdsite.projects.models import Member, Project, Truth
from crowdsite.projects.schema import schema_of

FORGIVEN_AS_BROKEN = 2  # a dead picture must not fail an honest worker


def next_exercise(desk: Desk, hand: list[Card]) -> tuple[int, str] | None:
    """The next training or test item and its purpose. Moves the worker on once a stage is finished."""
    member = desk.member
    if member.stage == Member.Stage.TRAINING:
        if item_id := find_gold(member, Truth.Use.TRAINING):
            return item_id, Purpose.TRAINING
        if hand:
            return None
        _enter(member, Member.Stage.TEST)
    taken = member.answers.filter(purpose=Purpose.TEST).count() + _skipped_tests(member) + len(hand)
    if taken < desk.project.entry_test_size and (item_id := _next_test_item(member)):
        return item_id, Purpose.TEST
    if not hand:
        mark_test(desk.project, member)
    return None


def start_over(project: Project, queue: Queue) -> None:
    """Those who have only looked at the labelling page get the training and the test that came since."""
    if project.entry_test_size or project.truths.filter(use=Truth.Use.TRAINING).exists():
        idle = project.members.filter(stage=Member.Stage.WORKING, earned=0, user__isnull=False)
        # Members are locked before the queue, so waiting for one here could deadlock.
        ids = list(idle.select_for_update(no_key=True, skip_locked=True).values_list("pk", flat=True))
        Member.objects.filter(pk__in=ids).update(stage=Member.Stage.TRAINING)
        lapse(queue, Lease.objects.filter(member__in=ids))


def score(project: Project, given: list[int], right: list[int]) -> float:
    schema = schema_of(project)
    return policy.score_answer(
        project.answer_kind, schema.names(schema.main, given), schema.names(schema.main, right)
    )


def feedback(project: Project, item_id: int, given: list[int]) -> dict[str, object] | None:
    truth = Truth.objects.filter(item=item_id, use=Truth.Use.TRAINING).first()
    if truth is None:
        return None
    return {
        "correct": score(project, truth.judged_part(given), truth.options) == 1,
        "values": schema_of(project).values(truth.options),
        "options": truth.options,
        "explanation": truth.explanation,
    }


def _next_test_item(member: Member) -> int | None:
    """One that has lapsed comes back, or waiting would be a free skip."""
    lapsed = member.leases.filter(
        held=False, purpose=Purpose.TEST, item__truth__use=Truth.Use.GOLD, item__withdrawn=False
    )
    unanswered = lapsed.exclude(item__answers__member=member).values_list("item", flat=True)
    return unanswered.first() or find_gold(member, Truth.Use.GOLD)


def _skipped_tests(member: Member) -> int:
    """A skipped test item counts as taken, and wrong: else one could skip to the easy ones."""
    reasons = list(member.skips.filter(item__truth__use=Truth.Use.GOLD).values_list("reason", flat=True))
    return len(reasons) - min(reasons.count(Skip.Reason.BROKEN), FORGIVEN_AS_BROKEN)


def mark_test(project: Project, member: Member) -> None:
    answers = member.answers.filter(purpose=Purpose.TEST, item__truth__isnull=False)
    pairs = [(answer.options, answer.item.truth) for answer in answers.select_related("item__truth__offer")]
    scores = [score(project, truth.judged_part(given), truth.options) for given, truth in pairs]
    scores += [0.0] * _skipped_tests(member)
    _enter(member, Member.Stage.WORKING)
    if project.entry_test_size and scores and round(fmean(scores), 9) < project.pass_mark:
        reason = f"Scored {fmean(scores):.0%} on the entry test, where {project.pass_mark:.0%} is needed."
        pause(member=member, reason=reason, by=None)


def _enter(member: Member, stage: str) -> None:
    member.stage = stage
    member.save(update_fields=["stage"])
