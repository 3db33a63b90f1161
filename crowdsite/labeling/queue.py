"""The order in which items are handed out.

An item has room while `wanted > answered + leased`. Items wait in lanes, each ordered by ticket, and each
worker keeps a cursor per lane, so nobody searches twice through items that they have dealt with. That needs
one rule: an item that gains room or changes lane takes a new ticket.

Locks are taken in one order: members, the queue, leases, items.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from django.db.models import Case, Count, Exists, F, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce, Greatest, Least
from django.db.models.lookups import GreaterThanOrEqual

from aggregation import policy
from crowdsite.common.db import CHUNK, chunks, execute_many, query, stamp, writing
from crowdsite.labeling.models import Answer, Queue
from crowdsite.projects.models import Item, Outcome, Project, Truth

# How long an item waits for a run's verdict before aggregation counts as down.
PATIENCE = timedelta(minutes=2)
NO_CONTENT = Q(text="", image_url="", picture="")
HELD_BACK = (Outcome.KNOWN, Outcome.WITHDRAWN, Outcome.ABSENT)


def rules_of(project: Project, item_count: int = 0) -> policy.Rules:
    per_item = project.budget / item_count if project.budget is not None and item_count else None
    return policy.Rules(project.min_answers, project.max_answers, project.target_confidence, per_item)


def lock_queue(project_id: int) -> Queue:
    return Queue.objects.select_for_update(no_key=True).get(project=project_id)


def take_tickets(queue: Queue, count: int, lanes: Iterable[int]) -> int:
    """Returns the first of `count` new tickets, from a queue that this transaction has locked."""
    first = queue.last_ticket + 1
    queue.last_ticket += count
    queue.tails.update(dict.fromkeys(map(str, lanes), queue.last_ticket))
    queue.save(update_fields=["last_ticket", "tails"])
    return first


def requeue(queue: Queue, item_ids: Sequence[int], **changes: object) -> None:
    """Updates a chunk of items and sends them to the back of their lanes."""
    if not item_ids:
        return
    items, lowest = Item.objects.filter(pk__in=item_ids), min(item_ids)
    lanes = set(items.select_for_update(no_key=True).order_by("pk").values_list("lane", flat=True))
    first = take_tickets(queue, max(item_ids) - lowest + 1, lanes)
    items.update(ticket=F("pk") + (first - lowest), **changes)


def reconsider(project: Project, item_ids: Iterable[int], *, recount: bool = False) -> None:
    """Brings items in line with their answers, truth and content, until the next run looks closer."""
    for chunk in chunks(item_ids):
        with writing():
            queue = lock_queue(project.pk)
            limits = Project.objects.values_list("min_answers", "max_answers").get(pk=project.pk)
            _reconsider(queue, chunk, *limits, recount=recount)


def reconsider_all(project: Project) -> None:
    reconsider(project, ids_in_order(project.items.all()))


def ids_in_order(items: QuerySet[Item]) -> Iterable[int]:
    last = 0
    while ids := list(items.filter(pk__gt=last).order_by("pk").values_list("pk", flat=True)[:CHUNK]):
        yield from ids
        last = ids[-1]


def _reconsider(queue: Queue, item_ids: list[int], fewest: int, most: int, *, recount: bool) -> None:
    known = Exists(Truth.objects.filter(item=OuterRef("pk")))
    if recount:
        items = Item.objects.filter(pk__in=item_ids)
        # Lock before counting, or an answer that commits while the update waits would be missed.
        list(items.select_for_update(no_key=True).order_by("pk").values_list("pk"))
        counts = Answer.objects.counted().filter(item=OuterRef("pk")).values("item").annotate(n=Count("*"))
        items.update(answered=Coalesce(Subquery(counts.values("n")), 0), version=F("version") + 1)
    settled = Q(outcome=Outcome.CONFIDENT, answered__gte=fewest)
    requeue(
        queue,
        item_ids,
        outcome=Case(
            When(known, then=Value(Outcome.KNOWN)),
            When(withdrawn=True, then=Value(Outcome.WITHDRAWN)),
            When(NO_CONTENT, then=Value(Outcome.ABSENT)),
            When(settled, then=Value(Outcome.CONFIDENT)),
            When(GreaterThanOrEqual(F("answered"), most), then=Value(Outcome.FULL)),
            default=Value(Outcome.OPEN),
        ),
        wanted=Case(
            When(known | Q(withdrawn=True) | NO_CONTENT | settled, then=Value(0)),
            default=Least(Greatest(F("wanted"), Value(fewest)), Value(most), output_field=Item.wanted.field),
            output_field=Item.wanted.field,
        ),
        # Items that no fit has had reason to read stay out of its way.
        version=Case(
            When(~known & Q(version=0), then=Value(0)),
            default=F("version") + 1,
            output_field=Item.version.field,
        ),
    )


def apply_plan(queue: Queue, rows: Sequence[tuple[int, int, int, int, str]]) -> None:
    """Takes (item id, version seen, wanted, lane, outcome). Items that changed since are left as they are."""
    first = take_tickets(queue, len(rows), {lane for _, _, wanted, lane, _ in rows if wanted})
    execute_many(
        "UPDATE projects_item SET wanted = %s, lane = %s, outcome = %s, ticket = %s, fitted_version = version"
        " WHERE id = %s AND version = %s",
        (
            (wanted, lane, outcome, first + place, item_id, version)
            for place, (item_id, version, wanted, lane, outcome) in enumerate(rows)
        ),
    )


def carry_on_without_a_fit(project: Project, now: datetime) -> bool:
    """Gives room to items that have waited too long for a run. Says whether there were any."""
    wanted = policy.wanted_without_a_fit(rules_of(project))
    # The concatenation keeps the planner on the small index of unfitted items.
    overdue = query(
        "SELECT id FROM projects_item WHERE project_id = %s AND version > fitted_version"
        " AND outcome || '' = 'open' AND wanted <= answered AND answered < %s AND answered_at < %s LIMIT 500",
        project.pk,
        wanted,
        stamp(now - PATIENCE),
    )
    if overdue:
        requeue(lock_queue(project.pk), [pk for (pk,) in overdue], wanted=wanted, version=F("version") + 1)
    return bool(overdue)
