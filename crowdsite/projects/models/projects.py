"""A project and what it asks."""

from typing import Literal

from django.core.validators import MaxLengthValidator, MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from crowdsite.accounts.models import User
from crowdsite.common.codes import new_key

SHARE = [MinValueValidator(0), MaxValueValidator(1)]
ANSWERS_PER_ITEM = [MinValueValidator(1), MaxValueValidator(1000)]


class Project(models.Model):
    class Kind(models.TextChoices):
        CATEGORY = "category", "A category, with features"
        LABELS = "labels", "A set of labels"

    class Status(models.TextChoices):
        DRAFT = "draft"
        LIVE = "live"
        PAUSED = "paused"
        ARCHIVED = "archived"
        DELETED = "deleted"  # hidden from everyone while its rows are removed in the background

    name = models.CharField(max_length=200)
    instructions = models.TextField(blank=True, validators=[MaxLengthValidator(50_000)])
    owner = models.ForeignKey(User, models.PROTECT, related_name="owned_projects")
    kind = models.CharField(max_length=8, choices=Kind)
    status = models.CharField(max_length=8, choices=Status, default=Status.DRAFT)
    created_at = models.DateTimeField(default=timezone.now)

    method = models.CharField(max_length=20, default="auto")
    # Equal limits mean fixed overlap; otherwise the models decide between them.
    min_answers = models.PositiveIntegerField(validators=ANSWERS_PER_ITEM)
    max_answers = models.PositiveIntegerField(validators=ANSWERS_PER_ITEM)
    target_confidence = models.FloatField(validators=[MinValueValidator(0.5), MaxValueValidator(0.999)])
    budget = models.PositiveIntegerField(null=True, blank=True, help_text="The most answers to hand out.")
    auto_pause = models.BooleanField(default=True, help_text="Pause workers who fail gold or only guess.")
    entry_test_size = models.PositiveSmallIntegerField(default=0, validators=[MaxValueValidator(200)])
    pass_mark = models.FloatField(default=0.7, validators=SHARE)

    # Money is in currency units. The bonus is per answer, for workers whose quality reaches the mark.
    price = models.DecimalField(
        max_digits=10, decimal_places=4, null=True, blank=True, validators=[MinValueValidator(0)]
    )
    currency = models.CharField(max_length=3, default="USD")
    bonus = models.DecimalField(max_digits=10, decimal_places=4, default=0, validators=[MinValueValidator(0)])
    bonus_quality = models.FloatField(default=0.85, validators=SHARE)

    # Rises with any change, other than to one item, that can alter results or what items want.
    revision = models.PositiveIntegerField(default=1, editable=False)
    # Changes with every edit of questions or options, so that processes can cache them.
    schema_key = models.CharField(max_length=20, default=new_key, editable=False)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/projects/{self.pk}/"

    @property
    def answer_kind(self) -> Literal["category", "labels"]:
        """`kind`, typed as the library takes it."""
        return "labels" if self.kind == self.Kind.LABELS else "category"

    @property
    def is_adaptive(self) -> bool:
        return self.min_answers < self.max_answers


class Question(models.Model):
    class Kind(models.TextChoices):
        CATEGORY = "category"
        FEATURE = "feature"
        LABELS = "labels"

    project = models.ForeignKey(Project, models.CASCADE, related_name="questions")
    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=8, choices=Kind)
    position = models.PositiveIntegerField()

    class Meta:
        ordering = ["position"]

    def __str__(self) -> str:
        return self.name


class Option(models.Model):
    question = models.ForeignKey(Question, models.CASCADE, related_name="options")
    name = models.CharField(max_length=500)
    description = models.CharField(max_length=1000, blank=True)
    example = models.CharField(max_length=200, blank=True, help_text="A picture's name in storage.")
    position = models.PositiveIntegerField()
    retired = models.BooleanField(default=False)

    class Meta:
        ordering = ["position"]

    def __str__(self) -> str:
        return self.name


class Offer(models.Model):
    """The labels that a worker was shown. An answer is no vote against any other label."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="offers")
    options = models.JSONField(blank=True)
    digest = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="one_offer_per_set")]

    def __str__(self) -> str:
        return f"{len(self.options)} labels"


class Hint(models.Model):
    """What the requester knows: items of this category have this feature value."""

    category = models.ForeignKey(Option, models.CASCADE, related_name="hints")
    value = models.ForeignKey(Option, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["category", "value"], name="one_hint_per_pair")]

    def __str__(self) -> str:
        return f"{self.category}: {self.value}"
