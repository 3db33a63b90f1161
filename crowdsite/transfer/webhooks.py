"""Adding, testing and deleting webhooks."""

from collections.abc import Collection

from django.utils import timezone

from crowdsite.accounts.audit_log import log
from crowdsite.accounts.models import User
from crowdsite.common.checks import save_checked
from crowdsite.common.db import writing
from crowdsite.common.errors import Refused
from crowdsite.consensus.models import Run
from crowdsite.labeling.lifecycle import UNFINISHED
from crowdsite.labeling.progress import progress_of
from crowdsite.projects.models import Project
from crowdsite.transfer.webhooks_addresses import allowed_addresses, target_of
from crowdsite.transfer.webhooks_events import ending_of, enqueue, is_up_to_date
from crowdsite.transfer.webhooks_models import SUBSCRIBABLE, Delivery, Event, Webhook

MAX_WEBHOOKS = 5


def create_webhook(*, project: Project, url: str, events: Collection[str], by: User) -> Webhook:
    """It reports what happens from now on."""
    if not events or set(events) - set(SUBSCRIBABLE):
        raise Refused(f"Choose among the events {', '.join(SUBSCRIBABLE)}.", field="events")
    target = target_of(url)
    allowed_addresses(target)
    run = Run.current(project)
    webhook = Webhook(project=project, url=url, events=[name for name in SUBSCRIBABLE if name in events])
    webhook.reported_run = webhook.checked_run = run.pk if run and run.finished_at else 0
    if is_up_to_date(project, run):
        webhook.ending = ending_of(project, progress_of(project))
    with writing():
        if project.webhooks.count() >= MAX_WEBHOOKS:
            raise Refused(f"A project can have {MAX_WEBHOOKS} webhooks at most.", field="url")
        save_checked(webhook)
        log(by, "webhook added", target.host, project_id=project.pk)  # the path may hold a secret
    return webhook


def delete_webhook(*, webhook: Webhook, by: User) -> None:
    with writing():
        webhook.delete()
        log(by, "webhook deleted", target_of(webhook.url).host, project_id=webhook.project_id)


def ping(webhook: Webhook) -> Delivery:
    """Also hurries the messages that wait, since a test usually follows a repair."""
    now = timezone.now()
    with writing():
        waiting = webhook.deliveries.filter(status=Delivery.Status.QUEUED, due_at__gt=now)
        for delivery in list(waiting):
            waiting.filter(pk=delivery.pk).update(due_at=now, heartbeat_at=now)
            delivery.send()
        under_way = webhook.deliveries.filter(event=Event.PING, status__in=UNFINISHED).first()
        return under_way or enqueue(webhook, Event.PING, {})
