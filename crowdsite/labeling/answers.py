"""What a worker does with an item: answer it, revise the answer, or skip it."""

import json
from dataclasses import dataclass

from django.db.models import F
from django.http import Http404

from crowdsite.accounts.models import User
from crowdsite.common.db import query, stamp
from crowdsite.common.errors import Conflict, Refused
from crowdsite.labeling import leases, qualifying
from crowdsite.labeling.desk import Desk, desk_of
from crowdsite.labeling.handout import Hand, fill, look_again
from crowdsite.labeling.models import Answer, Lease, Purpose, Skip
from crowdsite.labeling.queue import lock_queue
from crowdsite.projects.models import Item, Outcome, Project
from crowdsite.projects.questions import offer_for
from crowdsite.projects.schema import schema_of

LONGEST_ANSWER_SECONDS = 3600


@dataclass(frozen=True)
class Choice:
    """Either `values`, by name, or `options`, by id. Ids survive a rename while the page is open."""

    values: object = None
    options: object = None
    offer: object = None  # which labels were on the page; by default, those shown now

    def resolve(self, project: Project) -> tuple[list[int], int | None]:
        schema = schema_of(project)
        option_ids = schema.parse(self.values) if self.options is None else schema.check(self.options)
        if self.offer is None and schema.offer_id and schema.retired_among(option_ids):
            shown = {option.pk for option in schema.offered(schema.main)}
            return option_ids, offer_for(project, shown | set(option_ids)).pk
        if self.offer is None:
            return option_ids, schema.offer_id
        if type(self.offer) is not int or self.offer not in schema.offer_ids:
            raise Refused("This project never offered that list of labels.", field="offer")
        return option_ids, self.offer


@dataclass(frozen=True)
class Receipt:
    created: bool  # False for an identical repeat
    hand: Hand
    feedback: dict[str, object] | None  # in the training round


def submit(*, user: User, project_id: int, key: str, choice: Choice, seconds: float | None = None) -> Receipt:
    """A leased item's answer is always kept, whatever has happened to the lease, item or project since."""
    with desk_of(user, project_id) as desk:
        options, offer_id = choice.resolve(desk.project)
        item_id = _item_id(desk, key)
        leases.extend(desk.member, desk.now)
        earlier = query(
            "SELECT CAST(options AS TEXT), purpose FROM labeling_answer"
            " WHERE item_id = %s AND member_id = %s",
            item_id,
            desk.member.pk,
        )
        if not earlier:
            purpose = _save(desk, item_id, options, offer_id, seconds)
        elif json.loads(earlier[0][0]) == options:
            purpose = earlier[0][1]
        else:
            raise Conflict("You have already given this item another answer. Revise that one instead.")
        feedback = (
            qualifying.feedback(desk.project, item_id, options) if purpose == Purpose.TRAINING else None
        )
        hand = fill(desk)
    return Receipt(not earlier, look_again(user, hand), feedback)


def revise(*, user: User, project_id: int, key: str, choice: Choice) -> Hand:
    with desk_of(user, project_id) as desk:
        options, offer_id = choice.resolve(desk.project)
        answer = Answer.objects.filter(item=_item_id(desk, key), member=desk.member).first()
        if answer is None:
            raise Http404
        leases.extend(desk.member, desk.now)
        if answer.options != options:
            if answer.purpose in (Purpose.TRAINING, Purpose.TEST):
                raise Conflict("Answers in the training round and the entry test are final.")
            if desk.project.status == Project.Status.ARCHIVED:
                raise Conflict("This project is archived.")
            answer.options, answer.offer_id, answer.revised_at = options, offer_id, desk.now
            answer.save(update_fields=["options", "offer", "revised_at"])
            Item.objects.filter(pk=answer.item_id).update(version=F("version") + 1)
        hand = fill(desk)
    return look_again(user, hand)


def skip(*, user: User, project_id: int, key: str, reason: str = "") -> Hand:
    """The item never returns to this worker. Skipping it again, or after answering, changes nothing."""
    if reason and reason not in Skip.Reason.values:
        raise Refused(f"The reason is one of: {', '.join(Skip.Reason.values)}.", field="reason")
    with desk_of(user, project_id) as desk:
        desk.queue = lock_queue(project_id)
        pair = {"item_id": _item_id(desk, key), "member": desk.member}
        lease = Lease.objects.filter(**pair)
        leases.extend(desk.member, desk.now)
        if lease.exists():
            leases.lapse(desk.queue, lease)
            lease.delete()
            Skip.objects.create(project=desk.project, reason=reason, **pair)
        elif not (Skip.objects.filter(**pair).exists() or Answer.objects.filter(**pair).exists()):
            raise Http404
        hand = fill(desk)
    return look_again(user, hand)


def _item_id(desk: Desk, key: str) -> int:
    # The addition keeps the planner on the index of keys.
    sql = "SELECT id FROM projects_item WHERE key = %s AND project_id + 0 = %s"
    found = query(sql, key, desk.project.pk) if key.isascii() and key.isalnum() else None
    if not found:
        raise Http404
    return found[0][0]


def _save(desk: Desk, item_id: int, options: list[int], offer_id: int | None, seconds: float | None) -> str:
    member, now = desk.member, stamp(desk.now)
    lease = query(
        "DELETE FROM labeling_lease WHERE item_id = %s AND member_id = %s RETURNING purpose, held",
        item_id,
        member.pk,
    )
    if not lease:
        raise Http404
    purpose, held = lease[0]
    paid = purpose != Purpose.TRAINING
    counted = paid and not member.excluded
    ((answered, leased, wanted, outcome),) = query(
        "UPDATE projects_item SET answered = answered + %s, leased = leased - %s, version = version + 1,"
        " answered_at = %s, outcome = CASE WHEN outcome = 'open' AND answered + %s >= %s THEN 'full'"
        " ELSE outcome END WHERE id = %s RETURNING answered, leased, wanted, outcome",
        int(counted),
        int(held and purpose == Purpose.WORK),
        now,
        int(counted),
        desk.project.max_answers,
        item_id,
    )
    # A late answer takes the place that another worker's lease now holds, so it is the extra one.
    extra = purpose == Purpose.WORK and answered + (0 if held else leased) > wanted
    if extra and held and outcome in (Outcome.OPEN, Outcome.FULL):
        extra = Answer.objects.counted().filter(item=item_id, extra=False).count() >= wanted
    if seconds is None and member.answered_at:
        seconds = (desk.now - member.answered_at).total_seconds()
    query(
        "INSERT INTO labeling_answer (project_id, item_id, member_id, options, offer_id, purpose, extra,"
        " imported, seconds, created_at) VALUES (%s, %s, %s, %s, %s, %s, %s, FALSE, %s, %s)",
        desk.project.pk,
        item_id,
        member.pk,
        json.dumps(options),
        offer_id,
        purpose,
        extra,
        seconds if seconds is not None and 0 <= seconds <= LONGEST_ANSWER_SECONDS else None,
        now,
    )
    member.answered += paid
    member.earned += paid
    query(
        "UPDATE projects_member SET answered = %s, earned = %s, answered_at = %s WHERE id = %s",
        member.answered,
        member.earned,
        now,
        member.pk,
    )
    return purpose
