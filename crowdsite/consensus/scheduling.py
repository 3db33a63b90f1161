"""Which projects to refit, and when."""

from datetime import datetime, timedelta

from django.db import IntegrityError
from django.db.models import Exists, F, OuterRef, Q, Subquery
from django.utils import timezone

from crowdsite.common.db import writing
from crowdsite.consensus.models import Run
from crowdsite.projects.models import Item, Project

SHORTEST_GAP, LONGEST_GAP = timedelta(seconds=2), timedelta(seconds=60)
# Rest this many times as long as the last run took, so that a large project leaves the cores to others.
REST = 4
# After this long without an answer, a project whose last run was warm gets a fresh one.
QUIET = timedelta(minutes=2)


def request_run(project: Project, *, cold: bool = True) -> Run | None:
    """Returns None if one is already waiting or running."""
    try:
        with writing():
            run = Run.objects.create(project=project, cold=cold)
            run.send()
    except IntegrityError:
        return None
    return run


def start_due_runs() -> None:
    now = timezone.now()
    latest = Run.objects.filter(project=OuterRef("pk")).order_by("-pk")
    projects = Project.objects.exclude(status=Project.Status.DELETED).annotate(
        changed=Exists(Item.objects.filter(project=OuterRef("pk"), version__gt=F("fitted_version"))),
        last_run=Subquery(latest.values("pk")[:1]),
    )
    sound = Run.objects.filter(pk=OuterRef("last_run"), status=Run.Status.DONE, revision=OuterRef("revision"))
    unsettled = Q(last_run__isnull=False) & ~Exists(sound.filter(cold=True))
    stale = list(projects.filter(Q(changed=True) | unsettled).defer("instructions"))
    runs = Run.objects.defer("summary").in_bulk([project.last_run for project in stale if project.last_run])
    for project in stale:
        last = runs.get(project.last_run)
        if last is None:
            request_run(project)
        elif last.finished_at and now >= _rested_at(last, last.finished_at):
            if project.changed or last.status == Run.Status.FAILED or last.revision != project.revision:
                request_run(project, cold=False)
            elif now >= last.finished_at + QUIET:
                request_run(project)


def _rested_at(last: Run, finished: datetime) -> datetime:
    if last.status == Run.Status.FAILED:
        # Each further failure waits as long again as the failures have lasted, up to an hour.
        runs = Run.objects.filter(project=last.project_id).order_by("pk").defer("summary")
        good = runs.filter(status=Run.Status.DONE).last()
        first_failure = runs.filter(pk__gt=good.pk if good else 0)[0]
        failing_for = finished - (first_failure.finished_at or finished)
        return finished + min(max(failing_for, SHORTEST_GAP), timedelta(hours=1))
    return finished + min(max(timedelta(seconds=REST * (last.seconds or 0)), SHORTEST_GAP), LONGEST_GAP)
