from typing import Any, ClassVar, Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from crowdsite.accounts.models import User
from crowdsite.common.codes import new_key
from crowdsite.common.jobs import Job
from crowdsite.projects.models import Item, Member, Project


class Run(Job):
    """One fit of a project. The latest published run is the one whose results show."""

    task = "crowdsite.consensus.tasks.refit"
    max_attempts = 1  # a failed run is not repeated: the next one replaces it

    project = models.ForeignKey(Project, models.CASCADE, related_name="runs", db_index=False)
    key = models.CharField(max_length=20, default=new_key, editable=False)
    cold = models.BooleanField(default=False, help_text="Fitted afresh, not from the last run's parameters.")
    published = models.BooleanField(default=False)
    revision = models.PositiveIntegerField(default=0, help_text="The project's, when the run began.")
    method = models.CharField(max_length=20, blank=True)
    answers = models.PositiveIntegerField(default=0)
    items = models.PositiveIntegerField(default=0)
    workers = models.PositiveIntegerField(default=0)
    iterations = models.PositiveIntegerField(default=0)
    answers_when_cold = models.PositiveIntegerField(default=0, editable=False)
    summary = models.JSONField(default=dict, blank=True, editable=False)  # kept on the current run only

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project"], condition=Q(status__in=["queued", "running"]), name="one_run_at_a_time"
            )
        ]
        indexes = [models.Index(fields=["project", "id"], name="runs_in_order")]

    def __str__(self) -> str:
        return f"Run {self.pk}"

    @classmethod
    def current(cls, project: Project) -> Self | None:
        return cls.objects.filter(project=project, published=True).order_by("pk").last()

    @property
    def seconds(self) -> float | None:
        return (
            (self.finished_at - self.started_at).total_seconds()
            if self.finished_at and self.started_at
            else None
        )

    def file(self, name: str) -> str:
        """Where this run keeps arrays in storage. They only save time: any of them may be lost."""
        return f"fits/{self.project_id}/{self.key}-{name}.npz"


class VersionQuerySet(models.QuerySet[Any]):
    def of_run(self, run: Run | None) -> Self:
        if run is None:
            return self.none()
        return self.filter(
            Q(until_run=None) | Q(until_run__gt=run.pk), project=run.project_id, since_run__lte=run.pk
        )

    def one(self) -> Any:
        """The only row, or None. `first` would order by id, and PostgreSQL may then walk through all ids."""
        return next(iter(self[:1]), None)

    def showing(self) -> Self:
        """The rows of each project's current run, all read in one statement."""
        runs = Run.objects.filter(project=models.OuterRef("project"), published=True).order_by("-pk")
        return self.alias(shown=models.Subquery(runs.values("pk")[:1])).filter(
            Q(until_run=None) | Q(until_run__gt=models.F("shown")), since_run__lte=models.F("shown")
        )


class Versioned(models.Model):
    """A row that holds from one run until a later one replaces it, so a run writes only what changed."""

    subject: ClassVar[str]  # the column that says what a row is about

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    since_run = models.BigIntegerField()
    until_run = models.BigIntegerField(null=True, blank=True)

    objects = VersionQuerySet.as_manager()

    class Meta:
        abstract = True


class Result(Versioned):
    subject = "item_id"

    item = models.ForeignKey(Item, models.CASCADE, related_name="results")
    # Option ids of every question, each between spaces, so that both databases can filter by one.
    chosen = models.TextField()
    confidence = models.FloatField()
    probabilities = models.JSONField(help_text="By option id, leaving out the very unlikely.")
    feature_confidence = models.JSONField(blank=True, help_text="By question id.")
    answers = models.PositiveIntegerField()
    agreement = models.FloatField(help_text="The answers' mean score against the result.")
    differs_from_vote = models.BooleanField()
    tied = models.BooleanField()
    known = models.BooleanField(help_text="Fixed by gold or a reviewer.")
    cluster = models.IntegerField(null=True, blank=True)
    review_value = models.FloatField()

    class Meta:
        indexes = [
            models.Index(fields=["project", "confidence", "item"], name="results_by_confidence"),
            models.Index(fields=["project", "item"], name="results_by_item"),
            models.Index(fields=["project", "item"], condition=Q(tied=True), name="results_tied"),
            models.Index(
                fields=["project", "item"], condition=Q(differs_from_vote=True), name="results_overruling"
            ),
            models.Index(fields=["project", "review_value"], name="results_by_review_value"),
            models.Index(
                fields=["project", "until_run"], condition=Q(until_run__isnull=False), name="results_replaced"
            ),
        ]

    def __str__(self) -> str:
        return f"Result of item {self.item_id}"

    @property
    def options(self) -> list[int]:
        return [int(pk) for pk in self.chosen.split()]

    @staticmethod
    def having(option_id: int) -> Q:
        return Q(chosen__contains=f" {option_id} ")


class WorkerQuality(Versioned):
    subject = "member_id"

    member = models.ForeignKey(Member, models.CASCADE, related_name="qualities")
    answers = models.PositiveIntegerField()
    quality = models.FloatField(null=True, blank=True, help_text="Accuracy, or F1 for label sets.")
    low = models.FloatField(null=True, blank=True)
    high = models.FloatField(null=True, blank=True)
    hit_rate = models.FloatField(null=True, blank=True)
    false_alarm_rate = models.FloatField(null=True, blank=True)
    type = models.CharField(max_length=30)
    community = models.IntegerField(null=True, blank=True)
    flag = models.CharField(max_length=600, blank=True)
    seconds = models.FloatField(null=True, blank=True, help_text="The median per answer.")
    details = models.JSONField(blank=True, help_text="The other fields of the library's WorkerQuality.")

    class Meta:
        verbose_name_plural = "worker quality"
        indexes = [
            models.Index(fields=["project", "quality"], name="workers_by_quality"),
            models.Index(fields=["project", "answers"], name="workers_by_answers"),
            # Without it, SQLite looks for one member's row among all of the project's.
            models.Index(fields=["project", "member"], name="workers_by_member"),
            models.Index(fields=["project"], condition=Q(flag__gt=""), name="workers_flagged"),
        ]

    def __str__(self) -> str:
        return f"Quality of member {self.member_id}"


class AuditCheck(models.Model):
    """A randomly drawn item and a person's verdict on it. It never reaches a fit."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="audit_checks")
    item = models.OneToOneField(Item, models.CASCADE, related_name="audit_check")
    # These are null until the verdict is given. The prediction is the result at that moment.
    options = models.JSONField(null=True, blank=True)
    predicted = models.JSONField(null=True, blank=True)
    confidence = models.FloatField(null=True, blank=True)
    judged_at = models.DateTimeField(null=True, blank=True)
    author = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Audit of item {self.item_id}"


class Cloning(Job):
    """Copies one project's items and gold into its clone."""

    task = "crowdsite.consensus.tasks.copy_items"

    project = models.ForeignKey(Project, models.CASCADE, related_name="clonings")
    source = models.ForeignKey(Project, models.SET_NULL, null=True, blank=True, related_name="+")
    options = models.JSONField(help_text="The clone's option ids, by the source's.")
    last_item = models.BigIntegerField(default=0, help_text="The source's items up to this id are copied.")

    def __str__(self) -> str:
        return f"Cloning into project {self.project_id}"


class Deletion(Job):
    """Removes a deleted project's rows and files. It outlives the project, so it holds a plain id."""

    task = "crowdsite.consensus.tasks.purge_project"
    max_attempts = 100  # every attempt gets further

    project_id = models.BigIntegerField()

    def __str__(self) -> str:
        return f"Deletion of project {self.project_id}"
