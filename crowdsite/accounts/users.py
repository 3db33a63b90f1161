"""Accounts, their roles and their API tokens."""

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from crowdsite.accounts.audit_log import log
from crowdsite.accounts.models import ApiToken, Role, User
from crowdsite.common.checks import save_checked
from crowdsite.common.codes import digest, new_secret
from crowdsite.common.db import writing
from crowdsite.common.errors import Refused


def create_user(
    *,
    username: str,
    role: str = Role.WORKER,
    password: str | None = None,
    email: str = "",
    is_guest: bool = False,
    is_simulated: bool = False,
) -> User:
    """Without a password, the account opens only by link or token."""
    user = User(
        username=User.normalize_username(username.strip()),
        role=role,
        email=email,
        is_guest=is_guest,
        is_simulated=is_simulated,
    )
    if password is not None:
        try:
            validate_password(password, user)
        except ValidationError as error:
            raise Refused(" ".join(error.messages), field="password") from error
    user.set_password(password)
    with writing():
        if "\0" not in username and User.objects.named(username).exists():
            raise Refused("That name is taken.", field="username")
        save_checked(user)
        if role != Role.WORKER:
            log(None, "account created", role, person=user)
    return user


def set_role(*, user: User, role: str, by: User | None) -> None:
    with writing():
        admins = User.objects.select_for_update(no_key=True).filter(role=Role.ADMIN, is_active=True)
        if role != Role.ADMIN and list(admins.order_by("pk")) == [user]:
            raise Refused("The site needs at least one admin.", field="role")
        if user.is_guest and role != Role.WORKER:
            raise Refused("A guest can only be a worker.", field="role")
        before, user.role = user.role, role
        save_checked(user, only=["role"])
        log(by, "site role changed", f"{before} to {role}", person=user)


def issue_token(*, user: User, name: str = "") -> str:
    """The token is shown once: only its hash is kept."""
    secret = new_secret()
    save_checked(ApiToken(user=user, name=name, digest=digest(secret)))
    return secret


def user_for_token(secret: str) -> User | None:
    found = User.objects.raw(
        "SELECT u.* FROM accounts_user u JOIN accounts_apitoken t ON t.user_id = u.id"
        " WHERE t.digest = %s AND u.is_active",
        [digest(secret)],
    )
    return next(iter(found), None)
