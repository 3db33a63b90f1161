"""Joining a project by link: with an account, as a guest, or from a Prolific study.

Coming back never changes a member's role, pause or removal, and takes no place on the link.
"""

from django.db.models import F
from django.http import Http404
from django.utils import timezone

from crowdsite.accounts.models import Role, User
from crowdsite.accounts.users import create_user
from crowdsite.common.codes import new_key
from crowdsite.common.db import writing
from crowdsite.common.errors import Refused
from crowdsite.projects.members import add_member, free_name
from crowdsite.projects.models import JoinLink, Member, MemberRole, Project


def find_link(code: str) -> JoinLink:
    links = JoinLink.objects.select_related("project").exclude(project__status=Project.Status.DELETED)
    link = links.filter(code=code).first()
    if link is None:
        raise Http404
    return link


def check_valid(link: JoinLink) -> None:
    if link.revoked:
        raise Refused("This link has been withdrawn. Ask whoever sent it for a new one.")
    if link.expires_at <= timezone.now():
        raise Refused("This link has expired. Ask whoever sent it for a new one.")
    if link.project.status == Project.Status.ARCHIVED:
        raise Refused("This project has ended.")


def check_open(link: JoinLink) -> None:
    """Whether the link takes someone new."""
    check_valid(link)
    if link.uses >= link.max_uses:
        raise Refused("Every place on this link has been taken. Ask whoever sent it for a new one.")


def check_welcome(member: Member) -> None:
    if member.removed or member.user is None or not member.user.is_active:
        raise Refused("You no longer have access to this project.")


def check_resumable(member: Member) -> None:
    """A cookie or a participant id is weak proof, so it opens only a plain guest's account."""
    check_welcome(member)
    user = member.user
    assert user is not None
    plain = user.is_guest and user.role == Role.WORKER and member.role == MemberRole.WORKER
    if not plain or user.has_usable_password() or user.memberships.exclude(pk=member.pk).exists():
        raise Refused("This link cannot open your account. Please sign in.")


def join_with_account(*, link: JoinLink, user: User) -> Member:
    with writing():
        link = _locked(link)
        if member := link.project.members.filter(user=user).first():
            check_welcome(member)
            return member
        _take_place(link)
        return _admit(link, user)


def sign_up(*, link: JoinLink, username: str, password: str, email: str = "") -> Member:
    check_open(link)
    # Hashing the password is slow, so it happens before the transaction and is undone by hand.
    user = create_user(username=username, password=password, email=email)
    try:
        return join_with_account(link=link, user=user)
    except Refused:
        user.delete()
        raise


def join_as_guest(*, link: JoinLink) -> Member:
    with writing():
        link = _locked(link)
        _take_place(link)
        return _admit(link, _new_guest())


def find_participant(link: JoinLink, participant: str) -> Member | None:
    """Refuses unless this link may bring the participant in, for the first time or again."""
    member = link.project.members.select_related("user").filter(outside_id=participant).first()
    if member is None or _is_new_study(link, member):
        check_open(link)
    else:
        check_valid(link)
    if member:
        check_resumable(member)
    return member


def join_from_prolific(*, link: JoinLink, participant: str) -> Member:
    with writing():
        link = _locked(link)
        member = find_participant(link, participant)
        if member is None:
            _take_place(link)
            member = _admit(link, _new_guest())
            member.outside_id, member.name = participant, free_name(link.project, participant)
            member.save(update_fields=["outside_id", "name"])
        elif _is_new_study(link, member):
            _take_place(link)
            member.link, member.quota = link, link.quota and member.earned + link.quota
            member.save(update_fields=["link", "quota"])
        return member


def _is_new_study(link: JoinLink, member: Member) -> bool:
    """Only a later study brings a new quota and codes, or two links would refill each other."""
    return link.pk > (member.link_id or 0)


def _locked(link: JoinLink) -> JoinLink:
    links = JoinLink.objects.select_for_update(of=["self"], no_key=True).select_related("project")
    return links.get(pk=link.pk)


def _take_place(link: JoinLink) -> None:
    check_open(link)
    JoinLink.objects.filter(pk=link.pk).update(uses=F("uses") + 1)


def _new_guest() -> User:
    return create_user(username=f"guest-{new_key()[:10]}", is_guest=True)


def _admit(link: JoinLink, user: User) -> Member:
    member = add_member(project=link.project, user=user, by=user)
    member.link, member.quota = link, link.quota
    member.save(update_fields=["link", "quota"])
    return member
