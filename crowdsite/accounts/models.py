from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone


class Role(models.TextChoices):
    WORKER = "worker"
    REQUESTER = "requester"
    ADMIN = "admin"


class UserManager(BaseUserManager["User"]):
    def named(self, username: str) -> models.QuerySet["User"]:
        name = models.Value(User.normalize_username(username.strip()))
        return self.alias(lowered=Lower("username")).filter(lowered=Lower(name))

    def get_by_natural_key(self, username: str | None) -> "User":
        return self.named(username or "").get()


class User(AbstractBaseUser):
    username = models.CharField(max_length=150, unique=True, validators=[UnicodeUsernameValidator()])
    email = models.EmailField(blank=True)
    role = models.CharField(max_length=10, choices=Role, default=Role.WORKER)
    is_active = models.BooleanField(default=True)
    is_guest = models.BooleanField(default=False, help_text="Came by a link, and belongs to one project.")
    is_simulated = models.BooleanField(default=False)
    joined_at = models.DateTimeField(default=timezone.now)

    objects = UserManager()

    USERNAME_FIELD = "username"
    EMAIL_FIELD = "email"

    class Meta:
        constraints = [
            models.UniqueConstraint(
                Lower("username"), name="one_user_per_name", violation_error_message="That name is taken."
            )
        ]

    def __str__(self) -> str:
        return self.username

    @property
    def is_admin(self) -> bool:
        return self.is_active and self.role == Role.ADMIN

    @property
    def may_create_projects(self) -> bool:
        return self.role != Role.WORKER

    # Django's admin asks these three; the role alone answers them.
    @property
    def is_staff(self) -> bool:
        return self.is_admin

    def has_perm(self, perm: str, obj: object = None) -> bool:
        return self.is_admin

    def has_module_perms(self, app_label: str) -> bool:
        return self.is_admin


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name or f"Token {self.pk}"


class OneTimeLink(models.Model):
    """Using or revoking a link deletes it."""

    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()

    class Meta:
        abstract = True


class SignInLink(OneTimeLink):
    user = models.ForeignKey(User, models.CASCADE, related_name="sign_in_links")
    resets_password = models.BooleanField(default=False, help_text="Asks for a new password first.")

    def __str__(self) -> str:
        return f"Sign-in link {self.pk}"


class Invitation(OneTimeLink):
    """Lets one person create an account. With no inviter, it is the first admin's."""

    role = models.CharField(max_length=10, choices=Role)
    inviter = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="+")

    def __str__(self) -> str:
        return f"Invitation for a new {self.role}"


class LogEntry(models.Model):
    """The audit log. It outlives what it speaks of, so it holds plain ids and text."""

    at = models.DateTimeField(default=timezone.now)
    actor = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    action = models.CharField(max_length=40)
    project_id = models.BigIntegerField(null=True, blank=True, db_index=True)
    # A person is named only here, by reference, so that erasing an account leaves no name in the log.
    person = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    detail = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "log entries"

    def __str__(self) -> str:
        return self.action


class Attempts(models.Model):
    """How often one visitor has tried one thing, within a window of time."""

    key = models.CharField(max_length=64, primary_key=True)  # a keyed hash: no address or name is kept
    count = models.PositiveIntegerField(default=0)
    until = models.DateTimeField(db_index=True)

    class Meta:
        verbose_name_plural = "attempts"

    def __str__(self) -> str:
        return f"{self.count} attempts"
