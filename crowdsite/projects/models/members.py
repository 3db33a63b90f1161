"""Who takes part in a project, and the links by which they come."""

from django.core.validators import MinValueValidator
from django.db import models
from django.utils import timezone

from crowdsite.accounts.models import User
from crowdsite.common.codes import new_secret
from crowdsite.projects.models.projects import Project


class MemberRole(models.TextChoices):
    """Each role includes the ones above it."""

    WORKER = "worker"
    REVIEWER = "reviewer"
    MANAGER = "manager"


class JoinLink(models.Model):
    """Brings workers to one project. The code stays readable, since its owner shares it many times."""

    class Kind(models.TextChoices):
        ACCOUNT = "account", "Workers with an account"
        GUEST = "guest", "Guests, with no account"
        PROLIFIC = "prolific", "A Prolific study"

    project = models.ForeignKey(Project, models.CASCADE, related_name="join_links")
    code = models.CharField(max_length=48, default=new_secret, unique=True, editable=False)
    kind = models.CharField(max_length=8, choices=Kind, default=Kind.ACCOUNT)
    uses = models.PositiveIntegerField(default=0, editable=False)
    max_uses = models.PositiveIntegerField(default=100, validators=[MinValueValidator(1)])
    expires_at = models.DateTimeField()
    revoked = models.BooleanField(default=False)
    quota = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1)], help_text="Answers per person."
    )
    completion_code = models.CharField(max_length=50, blank=True)
    screen_out_code = models.CharField(max_length=50, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.get_kind_display()

    def get_absolute_url(self) -> str:
        return f"/join/{self.code}/"


class Member(models.Model):
    """A person in a project. Imported workers, and those whose account was erased, have no user."""

    class Stage(models.TextChoices):
        TRAINING = "training"
        TEST = "test"
        WORKING = "working"

    project = models.ForeignKey(Project, models.CASCADE, related_name="members", db_index=False)
    user = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="memberships")
    name = models.CharField(max_length=200, help_text="The worker's id in exports.")
    role = models.CharField(max_length=8, choices=MemberRole, default=MemberRole.WORKER)
    removed = models.BooleanField(default=False, help_text="Has no access any more. Answers stay.")
    link = models.ForeignKey(JoinLink, models.SET_NULL, null=True, blank=True, related_name="members")
    outside_id = models.CharField(max_length=100, blank=True, help_text="A Prolific participant id.")
    quota = models.PositiveIntegerField(null=True, blank=True)
    joined_at = models.DateTimeField(default=timezone.now)

    stage = models.CharField(max_length=8, choices=Stage, default=Stage.TRAINING)
    pause_reason = models.CharField(max_length=300, blank=True)
    trusted = models.BooleanField(default=False, help_text="A manager lifted a pause: only flag from now on.")
    excluded = models.BooleanField(default=False, help_text="Their answers stay out of results and exports.")
    # Set by each run. No share means a newcomer's.
    gold_share = models.FloatField(null=True, blank=True)
    takes_doubtful = models.BooleanField(default=True)

    answered = models.PositiveIntegerField(default=0, help_text="Given here or imported; training aside.")
    earned = models.PositiveIntegerField(default=0, help_text="Given here, and so paid for.")
    answered_at = models.DateTimeField(null=True, blank=True)
    cursors = models.JSONField(default=dict, blank=True, editable=False)  # lane → the last ticket passed

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="one_member_per_name"),
            models.UniqueConstraint(fields=["project", "user"], name="one_member_per_user"),
        ]

    def __str__(self) -> str:
        return self.name
