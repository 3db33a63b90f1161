"""The things to be labelled, and what is known to be true of some."""

import random

from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from crowdsite.accounts.models import User
from crowdsite.common.codes import new_key
from crowdsite.projects.models.projects import Offer, Project


class Outcome(models.TextChoices):
    """Why an item is, or is no longer, handed out."""

    OPEN = "open", "Open"
    CONFIDENT = "confident", "Reached the target confidence"
    FULL = "full", "Reached the most answers"
    KNOWN = "known", "Gold or decided by a reviewer"
    WITHDRAWN = "withdrawn", "Withdrawn"
    ABSENT = "absent", "Has no picture or text"


class Item(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="items")
    key = models.CharField(max_length=20, default=new_key, help_text="The only id that workers see.")
    ref = models.CharField(max_length=2000, help_text="The requester's own name for it.")
    text = models.TextField(blank=True)
    image_url = models.CharField(max_length=2000, blank=True)
    # Names in storage. Only `picture`, which carries no metadata, is shown to workers.
    original = models.CharField(max_length=200, blank=True)
    picture = models.CharField(max_length=200, blank=True)
    thumbnail = models.CharField(max_length=200, blank=True)
    checksum = models.CharField(max_length=64, blank=True)
    extra = models.JSONField(default=dict, blank=True)
    withdrawn = models.BooleanField(default=False)

    # The queue, written only by `labeling`: see its `queue` module.
    wanted = models.PositiveIntegerField(default=0)
    answered = models.PositiveIntegerField(default=0)
    leased = models.PositiveIntegerField(default=0)
    lane = models.PositiveSmallIntegerField(default=0)
    ticket = models.BigIntegerField(default=0)
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.OPEN)
    # Rises with every change that a fit must read. A fit that saw the latest one catches up.
    version = models.PositiveIntegerField(default=0)
    fitted_version = models.PositiveIntegerField(default=0)
    answered_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "ref"], name="one_item_per_ref"),
            models.UniqueConstraint(fields=["key"], name="one_item_per_key"),
        ]
        indexes = [
            models.Index(
                fields=["project", "lane", "ticket"],
                condition=Q(wanted__gt=F("answered") + F("leased")),
                name="items_with_room",
            ),
            # Without the two versions in it, SQLite prefers to walk through all of a project's items.
            models.Index(
                fields=["project", "id", "version", "fitted_version"],
                condition=Q(version__gt=F("fitted_version")),
                name="items_unfitted",
            ),
            models.Index(fields=["project", "outcome"], name="items_by_outcome"),
            models.Index(
                fields=["project", "checksum"], condition=Q(checksum__gt=""), name="items_by_checksum"
            ),
        ]

    def __str__(self) -> str:
        return self.ref

    @property
    def has_content(self) -> bool:
        return bool(self.text or self.image_url or self.picture)


def random_position() -> float:
    return random.random()


class Truth(models.Model):
    """An item's right answer. It fixes the item's result; gold is also used to test workers."""

    class Use(models.TextChoices):
        DECISION = "decision", "A reviewer's decision"
        GOLD = "gold", "Hidden gold"
        TRAINING = "training", "Gold for the training round"

    project = models.ForeignKey(Project, models.CASCADE, related_name="truths", db_index=False)
    item = models.OneToOneField(Item, models.CASCADE, related_name="truth")
    options = models.JSONField(blank=True)
    offer = models.ForeignKey(
        Offer,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="The labels that there were. It says nothing of later ones.",
    )
    use = models.CharField(max_length=8, choices=Use)
    # Reviewed items are the hardest ones, so they would bias calibration.
    reviewed = models.BooleanField(default=False)
    explanation = models.TextField(blank=True)
    author = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    shuffle = models.FloatField(default=random_position, editable=False)

    class Meta:
        indexes = [models.Index(fields=["project", "use", "shuffle"], name="truths_shuffled")]

    def __str__(self) -> str:
        return f"{self.get_use_display()} on item {self.item_id}"

    def judged_part(self, option_ids: list[int]) -> list[int]:
        """An answer without the labels that came after this truth."""
        return [pk for pk in option_ids if self.offer is None or pk in self.offer.options]
