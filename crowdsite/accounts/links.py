"""Links that work once: signing in, choosing a new password, and creating an account."""

import logging
from datetime import timedelta

from django.conf import settings
from django.core.mail import send_mail
from django.db.models import Q
from django.http import Http404
from django.utils import timezone

from crowdsite.accounts.audit_log import log
from crowdsite.accounts.models import Invitation, Role, SignInLink, User
from crowdsite.accounts.users import create_user, set_password
from crowdsite.common.codes import digest, new_secret
from crowdsite.common.db import writing
from crowdsite.common.errors import Refused

logger = logging.getLogger(__name__)

SIGN_IN_LIFETIME = timedelta(days=1)
INVITATION_LIFETIME = timedelta(days=7)
# However many addresses ask, one mailbox is not flooded.
MOST_OPEN_RESETS = 5


def new_sign_in_path(*, user: User, resets_password: bool = False, by: User | None = None) -> str:
    if not user.is_active:
        raise Refused("This account is deactivated.")
    code, expires_at = new_secret(), timezone.now() + SIGN_IN_LIFETIME
    with writing():
        user.sign_in_links.create(digest=digest(code), expires_at=expires_at, resets_password=resets_password)
        if by:
            log(by, "reset link made" if resets_password else "sign-in link made", person=user)
    return f"/{'reset' if resets_password else 'enter'}/{code}/"


def open_sign_in_link(code: str, *, resets_password: bool) -> SignInLink:
    links = SignInLink.objects.filter(expires_at__gt=timezone.now(), user__is_active=True)
    link = links.filter(digest=digest(code), resets_password=resets_password).first()
    if link is None:
        raise Http404
    return link


def use_sign_in_link(code: str, *, new_password: str | None = None) -> User:
    link = open_sign_in_link(code, resets_password=new_password is not None)
    with writing():
        if not link.delete()[0]:
            raise Http404
        if new_password is not None:
            set_password(user=link.user, password=new_password)
    return link.user


def mail_reset_links(*, name_or_email: str, site: str) -> None:
    """Tells the caller nothing, not even whether such an account exists."""
    matches = Q(email__iexact=name_or_email) | Q(pk__in=User.objects.named(name_or_email))
    for user in User.objects.filter(matches, is_active=True).exclude(email="")[:MOST_OPEN_RESETS]:
        waiting = user.sign_in_links.filter(resets_password=True, expires_at__gt=timezone.now())
        if waiting.count() >= MOST_OPEN_RESETS:
            continue
        text = (
            f"Open this link to choose a new password for {user.username}:\n\n"
            f"{site}{new_sign_in_path(user=user, resets_password=True)}\n\n"
            "It works once, within a day. If you did not ask for it, there is nothing to do.\n"
        )
        try:
            send_mail("Choose a new Crowdsite password", text, settings.DEFAULT_FROM_EMAIL, [user.email])
        except OSError as error:
            logger.error("Could not mail a reset link to user %s: %s", user.pk, error)
            waiting.filter(pk__in=waiting.order_by("-pk")[:1]).delete()


def new_invitation_path(*, role: str, by: User | None) -> str:
    if role not in Role.values:
        raise Refused(f"The role is one of: {', '.join(Role.values)}.", field="role")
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


def revoke_link(*, link: Invitation | SignInLink, by: User) -> None:
    with writing():
        link.delete()
        if isinstance(link, Invitation):
            log(by, "invitation revoked", link.role)
        else:
            log(by, "sign-in link revoked", person=link.user)
