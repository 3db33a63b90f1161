from collections.abc import Iterable
from datetime import timedelta
from functools import partial

from django.core.files.storage import default_storage
from django.db import models, transaction
from django.db.models import Q
from django.utils import timezone

from crowdsite.accounts.models import User
from crowdsite.common.db import chunks, writing
from crowdsite.common.jobs import Job
from crowdsite.projects.models import Member, Project
from crowdsite.transfer import webhooks_models  # noqa: F401  (Django finds an app's models through this file)

ABANDONED_AFTER = timedelta(days=7)


class Import(Job):
    """Uploaded files on their way into a project. One that makes its own project starts without any."""

    class Kind(models.TextChoices):
        ITEMS = "items"
        ANSWERS = "answers"
        GOLD = "gold"
        ARCHIVE = "archive"

    OPEN = "open"  # a status of its own: more files may still arrive

    task = "crowdsite.transfer.tasks.run_import"
    max_attempts = 5

    status = models.CharField(
        max_length=8, choices=[(OPEN, "Open"), *Job.Status.choices], default=OPEN, db_index=True
    )
    project = models.ForeignKey(Project, models.CASCADE, null=True, blank=True, related_name="imports")
    author = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    kind = models.CharField(max_length=8, choices=Kind)
    name = models.CharField(max_length=255, blank=True, help_text="The first file's.")
    files = models.PositiveIntegerField(default=0)

    makes_project = models.BooleanField(default=False)
    add_labels = models.BooleanField(default=False, help_text="Add labels and features that are new.")
    training = models.BooleanField(default=False, help_text="The gold is for the training round.")
    confirm = models.BooleanField(default=False, help_text="Ask about the columns even if they are clear.")
    choices = models.JSONField(default=dict, blank=True, help_text="Columns by name.")
    question = models.JSONField(default=dict, blank=True, help_text="What the import waits to be told.")

    position = models.BigIntegerField(default=0, help_text="Rows or pictures done, of the current files.")
    progress = models.FloatField(default=0)
    added = models.PositiveIntegerField(default=0)
    already_here = models.PositiveIntegerField(default=0)
    left_out = models.PositiveIntegerField(default=0)
    copies = models.PositiveIntegerField(default=0, help_text="Added, with the content of another item.")
    notes = models.JSONField(default=list, blank=True)

    def __str__(self) -> str:
        return f"Import {self.pk}"

    def get_absolute_url(self) -> str:
        if self.makes_project:
            return f"/import/{self.pk}/"
        return f"/projects/{self.project_id}/data/imports/{self.pk}/"

    @property
    def state(self) -> str:
        """The status, or "asking" while a question waits."""
        return "asking" if self.question and self.status == self.Status.DONE else self.status

    @property
    def is_busy(self) -> bool:
        return self.status in (self.Status.QUEUED, self.Status.RUNNING)

    @property
    def title(self) -> str:
        return self.name if self.files < 2 else f"{self.name} and {self.files - 1:,} more"

    @classmethod
    def recover(cls) -> None:
        """Also clears away the files of imports that failed or that nobody came back to."""
        super().recover()
        now = timezone.now()
        if Upload.objects.exists():
            waiting = Q(status=cls.OPEN) | Q(status=cls.Status.DONE, uploads__isnull=False)
            abandoned = cls.objects.filter(waiting, heartbeat_at__lt=now - ABANDONED_AFTER)
            if abandoned.exists():
                error = f"It waited for {ABANDONED_AFTER.days} days, and its files were removed."
                abandoned.update(status=cls.Status.FAILED, error=error, question={}, finished_at=now)
            Upload.remove(Upload.objects.filter(job__status=cls.Status.FAILED))


class Upload(models.Model):
    """A file that waits to be read. It goes once it has been, since it may hold personal columns."""

    job = models.ForeignKey(Import, models.CASCADE, related_name="uploads")
    name = models.TextField(help_text="As uploaded, with its folders.")
    stored = models.CharField(max_length=200)
    size = models.BigIntegerField()

    def __str__(self) -> str:
        return self.name

    @classmethod
    def remove(cls, uploads: Iterable["Upload"]) -> None:
        for part in chunks(uploads):
            with writing():
                cls.objects.filter(pk__in=[upload.pk for upload in part]).delete()
                for upload in part:
                    transaction.on_commit(partial(default_storage.delete, upload.stored), robust=True)


class Problem(models.Model):
    """A row or file that an import left out, or took with a remark."""

    job = models.ForeignKey(Import, models.CASCADE, related_name="problems")
    file = models.TextField()
    line = models.PositiveIntegerField(null=True, blank=True)
    cause = models.TextField()
    left_out = models.BooleanField()

    def __str__(self) -> str:
        return self.cause


class Payout(models.Model):
    """A record that these amounts are paid. The site moves no money."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="payouts")
    author = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    currency = models.CharField(max_length=3)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Payout {self.pk}"


class PayoutLine(models.Model):
    """Amounts are whole numbers, which every database adds exactly: cents, or ten-thousandths if exact."""

    payout = models.ForeignKey(Payout, models.CASCADE, related_name="lines")
    member = models.ForeignKey(Member, models.CASCADE, related_name="payout_lines")
    answers = models.PositiveIntegerField()
    bonus_answers = models.PositiveIntegerField()
    pay = models.BigIntegerField()
    bonus = models.BigIntegerField()
    exact_pay = models.BigIntegerField()
    exact_bonus = models.BigIntegerField()

    def __str__(self) -> str:
        return f"Payout {self.payout_id} to member {self.member_id}"
