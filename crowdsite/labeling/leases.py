"""Granting, renewing and ending leases."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import F, QuerySet, Window
from django.db.models.functions import RowNumber

from crowdsite.common.db import query, stamp
from crowdsite.labeling.models import Lease, Purpose, Queue
from crowdsite.labeling.queue import lock_queue, requeue
from crowdsite.projects.models import Member, Project

LEASE_TIME = timedelta(minutes=5)
HAND_SIZE = 2
# An open page needs only its own hand. Late answers can pass a quota or a budget by this many per worker.
MOST_LAPSED = 10


@dataclass(frozen=True)
class Card:
    """A leased item, holding only what a worker may see of it."""

    key: str
    text: str
    image_url: str
    purpose: str  # for the server: it tells gold from other items

    def public(self) -> dict[str, str]:
        content = {"text": self.text, "image_url": self.image_url}
        return {"id": self.key} | {name: value for name, value in content.items() if value}


def picture_address(key: str, picture: str, image_url: str) -> str:
    """From an item's fields. An uploaded picture comes before an outside one."""
    return f"/media/items/{key}/" if picture else image_url


def held_by(member: Member) -> list[Card]:
    # The addition rules out a merge join, which on old statistics can walk through every item.
    rows = query(
        "SELECT i.key, i.text, i.image_url, i.picture, l.purpose"
        " FROM labeling_lease l JOIN projects_item i ON i.id = l.item_id + 0"
        " WHERE l.member_id = %s AND l.held = TRUE ORDER BY l.granted_at, l.id",
        member.pk,
    )
    return [
        Card(key, text, picture_address(key, picture, address), purpose)
        for key, text, address, picture, purpose in rows
    ]


def grant(member: Member, item_id: int, purpose: str, now: datetime) -> None:
    query(
        "INSERT INTO labeling_lease (project_id, item_id, member_id, purpose, held, granted_at, expires_at)"
        " VALUES (%s, %s, %s, %s, TRUE, %s, %s) ON CONFLICT (item_id, member_id) DO UPDATE SET held = TRUE,"
        " purpose = excluded.purpose, granted_at = excluded.granted_at, expires_at = excluded.expires_at",
        member.project_id,
        item_id,
        member.pk,
        purpose,
        stamp(now),
        stamp(now + LEASE_TIME),
    )


def extend(member: Member, now: datetime) -> None:
    query(
        "UPDATE labeling_lease SET expires_at = %s WHERE member_id = %s AND held = TRUE",
        stamp(now + LEASE_TIME),
        member.pk,
    )


def lapse_expired(project_id: int, now: datetime) -> bool:
    sql = "SELECT 1 FROM labeling_lease WHERE project_id = %s AND held AND expires_at < %s LIMIT 1"
    if not query(sql, project_id, stamp(now)):
        return False
    lapse(lock_queue(project_id), Lease.objects.filter(project=project_id, expires_at__lt=now))
    return True


def lapse(queue: Queue, leases: QuerySet[Lease]) -> None:
    """Frees the leases' items. A lease that is locked is being answered, and so is passed over."""
    held = leases.filter(held=True).select_for_update(skip_locked=True, of=["self"])
    rows = list(held.values_list("pk", "item", "purpose", "member")[:1000])
    Lease.objects.filter(pk__in=[pk for pk, *_ in rows]).update(held=False)
    _forget_oldest({member_id for *_, member_id in rows})
    freed = Counter(item_id for _, item_id, purpose, _ in rows if purpose == Purpose.WORK)
    for count in set(freed.values()):
        requeue(queue, [pk for pk in freed if freed[pk] == count], leased=F("leased") - count)


def free_items(member: Member) -> None:
    if member.project.status != Project.Status.DELETED and member.leases.filter(held=True).exists():
        lapse(lock_queue(member.project_id), member.leases.all())


def _forget_oldest(member_ids: set[int]) -> None:
    lapsed = Lease.objects.filter(member__in=member_ids, held=False)
    age = Window(RowNumber(), partition_by="member", order_by=["-granted_at", "-pk"])
    if oldest := list(lapsed.annotate(age=age).filter(age__gt=MOST_LAPSED).values_list("pk", flat=True)):
        idle = lapsed.filter(pk__in=oldest).select_for_update(skip_locked=True)
        Lease.objects.filter(pk__in=list(idle.values_list("pk", flat=True))).delete()
