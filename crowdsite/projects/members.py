"""Adding people to a project, and changing their role."""

from collections.abc import Iterable
from itertools import count

from django.core.exceptions import PermissionDenied

from aggregation.text import listed
from crowdsite.accounts.audit_log import log
from crowdsite.accounts.models import User
from crowdsite.common.checks import save_checked
from crowdsite.common.db import writing
from crowdsite.common.errors import Refused
from crowdsite.projects.models import Member, MemberRole, Project


def add_member(*, project: Project, user: User, role: str = MemberRole.WORKER, by: User | None) -> Member:
    """Adds the user, or gives a present or removed member this role."""
    if user.pk == project.owner_id and role != MemberRole.MANAGER:
        raise Refused("The project's owner stays a manager.", field="role")
    if user.is_guest and (role != MemberRole.WORKER or user.memberships.exclude(project=project).exists()):
        raise Refused("A guest can only be a worker, in the project that they joined.", field="username")
    with writing():
        member = project.members.filter(user=user).first()
        changed = member is None or member.removed or member.role != role
        member = member or Member(project=project, user=user, name=free_name(project, user.username))
        member.role, member.removed = role, False
        save_checked(member, only=["role", "removed"] if member.pk else None)
        if changed:
            log(by, "project role given", role, project_id=project.pk, person=user)
    return member


def add_by_username(*, project: Project, usernames: Iterable[str], role: str, by: User) -> list[Member]:
    """Adds all of them or none."""
    users = {
        name: User.objects.named(name.replace("\0", " ")).filter(is_active=True).first() for name in usernames
    }
    if unknown := [name for name, user in users.items() if user is None]:
        raise Refused(
            f"No active account is called {listed(unknown)}. A join link lets people make one.",
            field="username",
        )
    with writing():
        return [add_member(project=project, user=user, role=role, by=by) for user in users.values() if user]


def set_quota(*, member: Member, quota: int | None, by: User) -> None:
    """The most answers that they may give in all. None lifts the limit."""
    if quota is None and member.outside_id:
        raise Refused("A Prolific participant needs a limit, at which they get their code.", field="quota")
    with writing():
        member.quota = quota
        save_checked(member, only=["quota"])
        log(by, "answer limit set", str(quota or "none"), project_id=member.project_id, person=member.user)


def hand_over(*, project: Project, to: User, by: User) -> None:
    """The former owner stays a manager."""
    if by.pk != project.owner_id and not by.is_admin:
        raise PermissionDenied("Only the owner or an admin can hand a project over.")
    if not to.is_active:
        raise Refused("A deactivated account cannot own a project.")
    with writing():
        add_member(project=project, user=to, role=MemberRole.MANAGER, by=by)
        project.owner = to
        project.save(update_fields=["owner"])
        log(by, "owner changed", project_id=project.pk, person=to)


def remove_member(*, member: Member, by: User) -> None:
    """Ends their access. Their answers and credit stay."""
    if member.user_id == member.project.owner_id:
        raise Refused("The project's owner cannot be removed.")
    with writing():
        member.removed = True
        member.save(update_fields=["removed"])
        log(by, "member removed", project_id=member.project_id, person=member.user)


def free_name(project: Project, wish: str) -> str:
    """An imported worker may have the name already, and is someone else."""
    names = (f"{wish} ({number})" if number > 1 else wish for number in count(1))
    return next(name for name in names if not project.members.filter(name=name).exists())
