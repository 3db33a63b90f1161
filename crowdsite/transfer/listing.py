"""Finding a project's items and gold, for pages and the API."""

from collections.abc import Mapping

from django.db.models import Exists, OuterRef, Q, QuerySet

from crowdsite.accounts.audit_log import log
from crowdsite.accounts.models import User
from crowdsite.common.db import chunks, writing
from crowdsite.common.errors import Refused
from crowdsite.common.parameters import item_search
from crowdsite.labeling.models import Skip
from crowdsite.labeling.queue import NO_CONTENT, lock_queue, reconsider
from crowdsite.projects.models import Item, Outcome, Project, Truth

VIEWS = {
    "": "All items",
    "open": "Open",
    "broken": "Reported as broken",
    "withdrawn": "Withdrawn",
    "duplicates": "Duplicates",
    "absent": "Without a picture or text",
}


def find_items(project: Project, params: Mapping[str, str]) -> QuerySet[Item]:
    """`show` is one of VIEWS, and `q` is sought in refs and texts."""
    view = params.get("show", "")
    if view not in VIEWS:
        raise Refused(f"Show one of: {', '.join(filter(None, VIEWS))}.", field="show")
    condition = {
        "": Q(),
        "open": Q(outcome=Outcome.OPEN),
        "broken": Q(pk__in=broken_reports(project).values("item")),
        "withdrawn": Q(withdrawn=True),
        "duplicates": _repeats_an_earlier_item(project),
        "absent": NO_CONTENT,
    }[view]
    return project.items.filter(condition, item_search(params)).order_by("pk")


def find_gold(project: Project, params: Mapping[str, str]) -> QuerySet[Truth]:
    gold = project.truths.filter(item_search(params, "item__"), use__in=[Truth.Use.GOLD, Truth.Use.TRAINING])
    return gold.select_related("item").order_by("item")


def broken_reports(project: Project) -> QuerySet[Skip]:
    return project.skips.filter(reason=Skip.Reason.BROKEN)


def withdraw_duplicates(*, project: Project, by: User) -> int:
    """The first item with each content stays. Returns how many were withdrawn."""
    ids = list(project.items.filter(_repeats_an_earlier_item(project)).values_list("pk", flat=True))
    for part in chunks(ids):
        with writing():
            lock_queue(project.pk)
            Item.objects.filter(pk__in=part).update(withdrawn=True)
            reconsider(project, part)
            log(by, "duplicates withdrawn", f"{len(part)} items", project_id=project.pk)
    return len(ids)


def _repeats_an_earlier_item(project: Project) -> Q:
    earlier = project.items.filter(
        checksum=OuterRef("checksum"), checksum__gt="", pk__lt=OuterRef("pk"), withdrawn=False
    )
    return Q(Exists(earlier), withdrawn=False)
