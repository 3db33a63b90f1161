"""One worker's place in one project, locked for the length of a request."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from django.db import connection
from django.db.models import Sum
from django.http import Http404
from django.utils import timezone

from crowdsite.accounts.models import User
from crowdsite.common.db import Fetcher, writing
from crowdsite.labeling.leases import lapse_expired
from crowdsite.labeling.models import Lease, Queue
from crowdsite.labeling.queue import lock_queue
from crowdsite.projects.models import Member, Project

_SEAT = Fetcher(
    {"m": Member, "p": Project, "q": Queue},
    "FROM projects_member m JOIN projects_project p ON p.id = m.project_id"
    " JOIN labeling_queue q ON q.project_id = p.id"
    " WHERE m.project_id = %s AND m.user_id = %s AND NOT m.removed AND p.status <> 'deleted'",
    defer={"instructions"},
)


@dataclass
class Desk:
    member: Member
    project: Project
    queue: Queue
    now: datetime
    # Other workers had locked every item that was tried, so there may be work after all.
    contended: bool = False

    def spent(self) -> int:
        return self.project.members.aggregate(total=Sum("earned", default=0))["total"]

    def promised(self) -> int:
        return Lease.objects.filter(project=self.project, held=True).exclude(purpose="training").count()


@contextmanager
def desk_of(user: User, project_id: int) -> Iterator[Desk]:
    """Fetches and authorises in one step, and frees the items of leases that have run out."""
    lock = "" if connection.vendor == "sqlite" else " FOR NO KEY UPDATE OF m"
    with writing():
        seat = _SEAT.first(project_id, user.pk, suffix=lock) if project_id < 2**63 else None
        if seat is None:
            raise Http404
        member, project, queue = seat
        member.project = project
        now = timezone.now()
        # A budget is checked against everyone's spending, so its project hands out one at a time.
        if lapse_expired(project.pk, now) or project.budget is not None:
            queue = lock_queue(project.pk)
        yield Desk(member, project, queue, now)
