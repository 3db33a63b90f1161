"""Noticing finished runs and projects. Runs know nothing of this, so no webhook can hold one up."""

import json
from typing import Any

from django.db.models import F, OuterRef, Q, Subquery
from django.utils import timezone

from crowdsite.common.db import writing
from crowdsite.consensus.models import Run
from crowdsite.labeling.lifecycle import UNFINISHED
from crowdsite.labeling.progress import Progress, progress_of
from crowdsite.projects.models import Project
from crowdsite.transfer.webhooks_models import Delivery, Event, Webhook

KEPT_DELIVERIES = 100


def find_events() -> None:
    done = Run.objects.filter(project=OuterRef("project"), status=Run.Status.DONE).order_by("-pk")
    webhooks = Webhook.objects.exclude(project__status=Project.Status.DELETED).select_related("project")
    behind = webhooks.annotate(latest=Subquery(done.values("pk")[:1])).filter(
        Q(latest__gt=F("reported_run")) | Q(latest__gt=F("checked_run"))
    )
    for webhook in list(behind):
        if run := Run.objects.defer("summary").filter(pk=webhook.latest).first():
            if run.pk > webhook.reported_run:
                _report_run(webhook, run)
            if run.pk > webhook.checked_run:
                _report_end(webhook, run)


def is_up_to_date(project: Project, run: Run | None) -> bool:
    """Whether the run has ended, and nothing that it read has changed since."""
    if run and (run.status != Run.Status.DONE or run.revision != project.revision):
        return False
    return not project.items.filter(version__gt=F("fitted_version")).exists()


def ending_of(project: Project, progress: Progress) -> str:
    """Empty while there is work. More items or a larger budget lead to another ending."""
    if progress.items and not progress.open:
        return f"items {progress.items}"
    if progress.open and project.budget is not None and progress.spent >= project.budget:
        return f"budget {project.budget}"
    return ""


def enqueue(webhook: Webhook, event: str, data: dict[str, Any]) -> Delivery:
    """Call inside a transaction."""
    about = {"project": {"id": webhook.project_id, "name": webhook.project.name}}
    body = json.dumps({"type": event, "timestamp": timezone.now().isoformat(), "data": about | data})
    delivery = webhook.deliveries.create(project_id=webhook.project_id, event=event, body=body)
    delivery.send()
    ended = webhook.deliveries.exclude(status__in=UNFINISHED).order_by("-pk")
    Delivery.objects.filter(pk__in=list(ended.values_list("pk", flat=True)[KEPT_DELIVERIES:])).delete()
    return delivery


def _report_run(webhook: Webhook, run: Run) -> None:
    """A busy project runs every few seconds, so one report waits at a time and the next names the latest."""
    if webhook.deliveries.filter(event=Event.RUN, status__in=UNFINISHED).exists():
        return
    with writing():
        # Of several processes that get here, one moves the mark.
        mark = Webhook.objects.filter(pk=webhook.pk, reported_run__lt=run.pk)
        if mark.update(reported_run=run.pk) and Event.RUN in webhook.events:
            enqueue(webhook, Event.RUN, {"run": _described(run)})


def _report_end(webhook: Webhook, run: Run) -> None:
    project, ending, data = webhook.project, "", {}
    if Event.PROJECT in webhook.events:
        progress = progress_of(project)
        ending = ending_of(project, progress)
        if ending and not is_up_to_date(project, run):
            ending = webhook.ending  # another run will follow, with the final results
        counts = {"items": progress.items, "open": progress.open, "answers": progress.answers}
        data = {"reason": ending.partition(" ")[0], "run": _described(run), "progress": counts}
    with writing():
        mark = Webhook.objects.filter(pk=webhook.pk, checked_run=webhook.checked_run)
        if mark.update(checked_run=run.pk, ending=ending) and ending not in ("", webhook.ending):
            enqueue(webhook, Event.PROJECT, data)


def _described(run: Run) -> dict[str, Any]:
    return {"id": run.pk} | {name: getattr(run, name) for name in ("method", "answers", "items", "workers")}
