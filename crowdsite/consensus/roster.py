"""Workers with their measured quality, for lists and charts."""

from collections.abc import Iterable
from typing import Any

from django.db.models import F, OuterRef, Q, QuerySet, Subquery

from crowdsite.consensus.models import Run, WorkerQuality
from crowdsite.projects.models import Member, MemberRole, Project

TAKING_PART = Q(answered__gt=0) | Q(role=MemberRole.WORKER, removed=False)
COLUMNS = ("name", "answered")
MEASURES = ("quality", "hit_rate", "false_alarm_rate", "seconds", "type", "community")
STANDINGS = ("paused", "flagged", "excluded")


class Roster:
    """The workers of one project as of its run, or with no project those of the whole site."""

    def __init__(self, project: Project | None = None, run: Run | None = None) -> None:
        members = (
            project.members if project else Member.objects.exclude(project__status=Project.Status.DELETED)
        )
        self.members: QuerySet[Member] = members.filter(TAKING_PART)
        self.qualities = WorkerQuality.objects.of_run(run) if project else WorkerQuality.objects.showing()

    def standing(self, name: str) -> QuerySet[Member]:
        """One of `STANDINGS`. Each worker has at most one: the gravest."""
        if name == "excluded":
            return self.members.filter(excluded=True)
        if name == "paused":
            return self.members.filter(excluded=False, pause_reason__gt="")
        flagged = self.qualities.filter(flag__gt="").values("member")
        return self.members.filter(excluded=False, pause_reason="", pk__in=flagged)

    def ids_in_order(self, members: QuerySet[Member], by: str, *, descending: bool) -> QuerySet[Any]:
        """Those who have no such figure come last."""
        key = F(by) if by in COLUMNS else Subquery(self._of_member().values(by)[:1])
        order = key.desc(nulls_last=True) if descending else key.asc(nulls_last=True)
        return members.order_by(order, "pk").values_list("pk", flat=True)

    def with_quality(self, ids: Iterable[int]) -> list[tuple[Member, WorkerQuality | None]]:
        ids = list(ids)
        members = Member.objects.select_related("user", "project").defer("project__instructions").in_bulk(ids)
        found = {row.member_id: row for row in self.qualities.filter(member__in=ids).defer("details")}
        return [(members[pk], found.get(pk)) for pk in ids if pk in members]

    def _of_member(self) -> QuerySet[WorkerQuality]:
        return self.qualities.filter(member=OuterRef("pk"))
