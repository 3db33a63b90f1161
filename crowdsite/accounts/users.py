"""Accounts, their roles and their API tokens."""

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from crowdsite.accounts.audit_log import log
from crowdsite.accounts.models import ApiToken, Role, User
from crowdsite.common.checks import save_checked
from crowdsite.common.codes import digest, new_secret
from crowdsite.common.db import Fetcher, writing
from crowdsite.common.errors import Refused

MAX_TOKENS = 100

_TOKEN_HOLDER = Fetcher(
    {"u": User},
    "FROM accounts_user u JOIN accounts_apitoken t ON t.user_id = u.id WHERE t.digest = %s AND u.is_active",
)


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
        _check_new_password(password, user)
    user.set_password(password)
    with writing():
        if "\0" not in username and User.objects.named(username).exists():
            raise Refused("That name is taken.", field="username")
        save_checked(user)
        if role != Role.WORKER:
            log(None, "account created", role, person=user)
    return user


def set_password(*, user: User, password: str) -> None:
    """Ends the user's sessions and unused links."""
    _check_new_password(password, user)
    user.set_password(password)
    with writing():
        user.save(update_fields=["password"])
        user.sign_in_links.all().delete()
        log(user, "password set", person=user)


def set_email(*, user: User, email: str) -> None:
    """Links that went to the old address stop working."""
    with writing():
        user.email = email.strip()
        save_checked(user, only=["email"])
        user.sign_in_links.filter(resets_password=True).delete()


def set_role(*, user: User, role: str, by: User | None) -> None:
    if role == user.role:
        return
    with writing():
        keep_an_admin(besides=user)
        if user.is_guest:
            raise Refused("A guest can only be a worker.", field="role")
        before, user.role = user.role, role
        save_checked(user, only=["role"])
        log(by, "site role changed", f"{before} to {role}", person=user)


def set_active(*, user: User, active: bool, by: User | None) -> None:
    """While deactivated, the account's password, sessions and tokens open nothing. Its work stays."""
    if active == user.is_active:
        return
    with writing():
        keep_an_admin(besides=user)
        user.is_active = active
        user.save(update_fields=["is_active"])
        user.sign_in_links.all().delete()
        log(by, "account reactivated" if active else "account deactivated", person=user)


def keep_an_admin(*, besides: User) -> None:
    """Call in the transaction that takes this user's rights away."""
    admins = User.objects.select_for_update(no_key=True).filter(role=Role.ADMIN, is_active=True)
    if list(admins.order_by("pk")) == [besides]:
        raise Refused("The site needs at least one admin.", field="role")


def issue_token(*, user: User, name: str = "") -> str:
    """The token is shown once: only its hash is kept."""
    secret = new_secret()
    with writing():
        if user.tokens.count() >= MAX_TOKENS:
            raise Refused(f"An account can have {MAX_TOKENS} tokens at most. Revoke one first.")
        save_checked(ApiToken(user=user, name=name, digest=digest(secret)))
    return secret


def revoke_token(*, token: ApiToken) -> None:
    with writing():
        token.delete()


def bearer_secret(request: HttpRequest) -> str | None:
    scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def user_for_token(secret: str) -> User | None:
    found = _TOKEN_HOLDER.first(digest(secret))
    return found[0] if found else None


def _check_new_password(password: str, user: User) -> None:
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Refused(" ".join(error.messages), field="password") from error
