from django.db import models
from django.db.models import Q
from django.utils import timezone

from crowdsite.projects.models import Item, Member, Offer, Project


class Queue(models.Model):
    """A project's ticket machine. Its row lock makes tickets become visible in their own order."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="queue")
    last_ticket = models.BigIntegerField(default=0)
    tails = models.JSONField(default=dict, blank=True)  # lane → no ticket there is higher
    size = models.PositiveIntegerField(default=0, help_text="How many items the project has.")
    has_gold = models.BooleanField(default=False)
    has_pictures = models.BooleanField(default=False, help_text="Uploaded ones.")

    def __str__(self) -> str:
        return f"Queue of project {self.project_id}"


class Purpose(models.TextChoices):
    WORK = "work"
    GOLD = "gold"
    TEST = "test"
    TRAINING = "training"


class Lease(models.Model):
    """The right to answer an item. A lapsed lease frees the item, but its late answer is still taken."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="leases", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="leases", db_index=False)
    member = models.ForeignKey(Member, models.CASCADE, related_name="leases", db_index=False)
    purpose = models.CharField(max_length=8, choices=Purpose)
    held = models.BooleanField(default=True)
    granted_at = models.DateTimeField()
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "member"], name="one_lease_per_pair")]
        indexes = [
            models.Index(fields=["member", "held"], name="leases_by_member"),
            models.Index(fields=["project", "expires_at"], condition=Q(held=True), name="leases_by_expiry"),
        ]

    def __str__(self) -> str:
        return f"Lease of item {self.item_id}"


class AnswerQuerySet(models.QuerySet["Answer"]):
    def counted(self) -> "AnswerQuerySet":
        """The answers that are fitted, exported and shown as progress."""
        return self.filter(member__excluded=False).exclude(purpose=Purpose.TRAINING)


class Answer(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="answers")
    item = models.ForeignKey(Item, models.CASCADE, related_name="answers", db_index=False)
    member = models.ForeignKey(Member, models.CASCADE, related_name="answers")
    options = models.JSONField(blank=True, help_text="The chosen options' ids, over all questions.")
    offer = models.ForeignKey(Offer, models.CASCADE, null=True, blank=True, related_name="+", db_index=False)
    purpose = models.CharField(max_length=8, choices=Purpose, default=Purpose.WORK)
    extra = models.BooleanField(default=False, help_text="It came after the item had filled or retired.")
    imported = models.BooleanField(default=False)
    seconds = models.FloatField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    revised_at = models.DateTimeField(null=True, blank=True)

    objects = AnswerQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "member"], name="one_answer_per_pair")]
        indexes = [models.Index(fields=["offer"], condition=Q(offer__isnull=False), name="answers_by_offer")]

    def __str__(self) -> str:
        return f"Answer to item {self.item_id}"


class Skip(models.Model):
    class Reason(models.TextChoices):
        UNSURE = "unsure", "I can't tell"
        NO_FIT = "no_fit", "No option fits"
        UPSETTING = "upsetting", "I'd rather not see this"
        BROKEN = "broken", "This item is broken"

    project = models.ForeignKey(Project, models.CASCADE, related_name="skips", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="skips", db_index=False)
    member = models.ForeignKey(Member, models.CASCADE, related_name="skips")
    reason = models.CharField(max_length=10, choices=Reason, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "member"], name="one_skip_per_pair")]
        indexes = [models.Index(fields=["project", "reason"], name="skips_by_reason")]

    def __str__(self) -> str:
        return f"Skip of item {self.item_id}"
