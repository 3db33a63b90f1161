"""Links that work once: signing in, and creating an account."""

from datetime import timedelta

from django.http import Http404
from django.utils import timezone

from crowdsite.accounts.audit_log import log
from crowdsite.accounts.models import Invitation, Role, SignInLink, User
from crowdsite.accounts.users import create_user
from crowdsite.common.codes import digest, new_secret
from crowdsite.common.db import writing

SIGN_IN_LIFETIME = timedelta(days=1)
INVITATION_LIFETIME = timedelta(days=7)


def new_sign_in_path(*, user: User) -> str:
    code = new_secret()
    SignInLink.objects.create(user=user, digest=digest(code), expires_at=timezone.now() + SIGN_IN_LIFETIME)
    return f"/enter/{code}/"


def use_sign_in_link(code: str) -> User:
    with writing():
        link = SignInLink.objects.filter(
            digest=digest(code), expires_at__gt=timezone.now(), user__is_active=True
        ).first()
        if link is None or not link.delete()[0]:
            raise Http404
        return link.user


def new_invitation_path(*, role: str, by: User | None) -> str:
    code = new_secret()
    with writing():
        Invitation.objects.create(
            role=role, inviter=by, digest=digest(code), expires_at=timezone.now() + INVITATION_LIFETIME
        )
        log(by, "invitation made", role)
    return f"/invitation/{code}/"


def first_admin_path() -> str | None:
    """A new link while the site has no admin. Earlier ones stop working."""
    Invitation.objects.filter(inviter=None).delete()
    if User.objects.filter(role=Role.ADMIN, is_active=True).exists():
        return None
    return new_invitation_path(role=Role.ADMIN, by=None)


def open_invitation(code: str) -> Invitation:
    invitation = Invitation.objects.filter(digest=digest(code), expires_at__gt=timezone.now()).first()
    if invitation is None or (invitation.inviter and not invitation.inviter.is_admin):
        raise Http404
    return invitation


def accept_invitation(code: str, *, username: str, password: str, email: str = "") -> User:
    with writing():
        invitation = open_invitation(code)
        if not invitation.delete()[0]:
            raise Http404
        return create_user(username=username, role=invitation.role, password=password, email=email)
