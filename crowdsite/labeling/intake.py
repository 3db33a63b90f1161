"""Storing items, and answers that were collected elsewhere. Both are safe to repeat."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from django.utils import timezone

from aggregation import policy
from crowdsite.common.codes import new_key
from crowdsite.common.db import execute_many, insert_many, marks, query, stamp, writing
from crowdsite.labeling.leases import lapse
from crowdsite.labeling.models import Lease, Purpose
from crowdsite.labeling.queue import lock_queue, reconsider, take_tickets
from crowdsite.projects.models import Member, Outcome, Project

CONTENT = ("text", "image_url", "original", "picture", "thumbnail", "checksum")
_content_of = attrgetter(*CONTENT)


@dataclass(frozen=True)
class NewItem:
    """The caller has checked the text and lengths. With no content, it only anchors imported answers."""

    ref: str
    text: str = ""
    image_url: str = ""
    original: str = ""
    picture: str = ""
    thumbnail: str = ""
    checksum: str = ""
    extra: dict[str, str] = field(default_factory=dict)

    @property
    def has_content(self) -> bool:
        return bool(self.text or self.image_url or self.picture)

    def cells(self) -> list[str]:
        return [*_content_of(self), json.dumps(self.extra) if self.extra else "{}"]


class NewAnswer(NamedTuple):
    item_id: int
    member_id: int
    options: list[int]  # sorted
    offer_id: int | None = None
    at: datetime | None = None
    # Only a project's archive knows the rest.
    purpose: str = Purpose.WORK.value
    extra: bool = False
    imported: bool = True
    seconds: float | None = None
    revised_at: datetime | None = None


def add_items(*, project: Project, items: Sequence[NewItem]) -> list[NewItem]:
    """Stores one chunk, and returns the items that were passed over because their ref is taken.

    An item that so far had only imported answers gains its content, and one that is named by its address
    gains its picture.
    """
    with writing():
        queue = lock_queue(project.pk)
        fewest = Project.objects.values_list("min_answers", flat=True).get(pk=project.pk)
        present = _present(project, [item.ref for item in items])
        new: dict[str, NewItem] = {}
        filled, passed_over = {}, []
        for item in items:
            pk, has_content, is_address = present.get(item.ref, (None, False, False))
            has_content = has_content and not (is_address and item.picture)
            if pk is None and item.ref not in new:
                new[item.ref] = item
            elif pk is not None and item.has_content and not has_content and pk not in filled:
                filled[pk] = item
            else:
                passed_over.append(item)
        first = take_tickets(queue, len(new), [policy.FRESH_LANE])
        queue.size += len(new)
        queue.has_pictures |= any(item.picture for item in (*new.values(), *filled.values()))
        queue.save(update_fields=["size", "has_pictures"])
        blank = {"project_id": project.pk, "lane": policy.FRESH_LANE, "withdrawn": False}
        blank |= dict.fromkeys(["answered", "leased", "version", "fitted_version"], 0)
        to_label, absent = [fewest, Outcome.OPEN.value], [0, Outcome.ABSENT.value]
        insert_many(
            "projects_item",
            [*blank, "key", "ref", "ticket", "wanted", "outcome", *CONTENT, "extra"],
            (
                [*blank.values(), new_key(), item.ref, first + place]
                + (to_label if item.has_content else absent)
                + item.cells()
                for place, item in enumerate(new.values())
            ),
        )
        assignments = ", ".join(f"{name} = %s" for name in [*CONTENT, "extra"])
        execute_many(
            f"UPDATE projects_item SET {assignments} WHERE id = %s",
            ([*item.cells(), pk] for pk, item in filled.items()),
        )
        reconsider(project, filled)
    return passed_over


def member_ids(*, project: Project, names: Iterable[str]) -> dict[str, int]:
    """For one chunk of workers' names. Those who are new become members without an account."""
    wanted = set(names)
    with writing():
        members = project.members.filter(name__in=wanted)
        missing = wanted - set(members.values_list("name", flat=True))
        new = [Member(project=project, name=name) for name in sorted(missing)]
        Member.objects.bulk_create(new, ignore_conflicts=True)
        return dict(members.values_list("name", "pk"))


def add_answers(*, project: Project, answers: Sequence[NewAnswer]) -> list[NewAnswer]:
    """Stores one chunk, and returns the answers passed over because that worker has answered that item."""
    if not answers:
        return []
    members = sorted({answer.member_id for answer in answers})
    item_ids = sorted({answer.item_id for answer in answers})
    with writing():
        list(Member.objects.filter(pk__in=members).select_for_update(no_key=True).order_by("pk").values("pk"))
        queue = lock_queue(project.pk)
        sql = f"SELECT item_id, member_id FROM labeling_answer WHERE item_id IN ({marks(item_ids)})"
        taken = set(query(sql, *item_ids))
        new, repeats = list[NewAnswer](), list[NewAnswer]()
        for answer in answers:
            pair = (answer.item_id, answer.member_id)
            (repeats if pair in taken else new).append(answer)
            taken.add(pair)
        now = stamp(timezone.now())
        insert_many(
            "labeling_answer",
            [
                *("project_id", "item_id", "member_id", "options", "offer_id", "created_at"),
                *("purpose", "extra", "imported", "seconds", "revised_at"),
            ],
            (
                (
                    project.pk,
                    item,
                    member,
                    str(options),
                    offer,
                    stamp(at) if at else now,
                    *marked,
                    revised and stamp(revised),
                )
                for item, member, options, offer, at, *marked, revised in new
            ),
        )
        training = Purpose.TRAINING.value
        counted = Counter(answer.member_id for answer in new if answer.purpose != training)
        execute_many(
            "UPDATE projects_member SET answered = answered + %s WHERE id = %s",
            ((count, pk) for pk, count in counted.items()),
        )
        leased = Lease.objects.filter(project=project, held=True).values_list("pk", "item", "member")
        lapse(queue, Lease.objects.filter(pk__in=[pk for pk, *pair in leased if tuple(pair) in taken]))
        reconsider(project, sorted({answer.item_id for answer in new}), recount=True)
    return repeats


def _present(project: Project, refs: list[str]) -> dict[str, tuple[int, bool, bool]]:
    if not refs:
        return {}
    rows = query(
        "SELECT ref, id, text <> '' OR image_url <> '' OR picture <> '', image_url = ref AND text = ''"
        f" FROM projects_item WHERE project_id = %s AND ref IN ({marks(refs)})",
        project.pk,
        *refs,
    )
    return {ref: (pk, has_content, is_address) for ref, pk, has_content, is_address in rows}
