"""Addresses that are told of a project's events, and the messages on their way there."""

import base64
import secrets
from datetime import timedelta

from django.db import models
from django.utils import timezone

from crowdsite.common.codes import new_key
from crowdsite.common.db import writing
from crowdsite.common.jobs import RESEND_AFTER, Job
from crowdsite.projects.models import Project

FIRST_WAIT, LONGEST_WAIT = timedelta(seconds=15), timedelta(hours=1)
SECRET_PREFIX = "whsec_"


class Event(models.TextChoices):
    RUN = "run.finished", "A run has new results"
    PROJECT = "project.finished", "The project is finished"
    PING = "ping", "Test"


SUBSCRIBABLE = [Event.RUN.value, Event.PROJECT.value]


def new_signing_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


class Webhook(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="webhooks")
    url = models.CharField(max_length=2000)
    events = models.JSONField()
    secret = models.CharField(max_length=60, default=new_signing_secret, editable=False)
    created_at = models.DateTimeField(default=timezone.now)

    # Events are found by comparing these with the project, so a crash can delay one but not lose it.
    reported_run = models.BigIntegerField(default=0)
    checked_run = models.BigIntegerField(default=0, help_text="The last after which an end was looked for.")
    ending = models.CharField(max_length=60, blank=True, help_text="The end that was last reported.")

    def __str__(self) -> str:
        return f"Webhook {self.pk}"


class Delivery(Job):
    task = "crowdsite.transfer.tasks.deliver_webhook"
    max_attempts = 32  # about a day

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    key = models.CharField(max_length=20, default=new_key, help_text="The same on every attempt.")
    event = models.CharField(max_length=20, choices=Event)
    body = models.TextField()
    due_at = models.DateTimeField(default=timezone.now, help_text="When the next attempt may start.")

    class Meta:
        verbose_name_plural = "deliveries"

    def __str__(self) -> str:
        return f"Delivery {self.pk}"

    def end_attempt(self, error: str) -> None:
        now = timezone.now()
        if error and self.attempts < self.max_attempts and self.event != Event.PING:
            due = now + min(FIRST_WAIT * 2 ** (self.attempts - 1), LONGEST_WAIT)
            # `recover` sends a waiting job again once its heartbeat is old enough.
            fields = {"status": self.Status.QUEUED, "due_at": due, "heartbeat_at": due - RESEND_AFTER}
        else:
            fields = {"status": self.Status.FAILED if error else self.Status.DONE, "finished_at": now}
        with writing():
            self._while_mine().update(error=error, **fields)
