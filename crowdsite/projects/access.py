"""Who may see and do what. One call fetches and authorises, and hidden looks the same as missing."""

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404

from crowdsite.accounts.models import User
from crowdsite.projects.models import Member, MemberRole, Project


def roles_from(role: str) -> list[str]:
    return MemberRole.values[MemberRole.values.index(role) :]


def projects_for(user: User, at_least: str = MemberRole.WORKER) -> QuerySet[Project]:
    projects = Project.objects.exclude(status=Project.Status.DELETED)
    if user.is_admin:
        return projects
    memberships = Member.objects.filter(user=user, removed=False, role__in=roles_from(at_least))
    return projects.filter(pk__in=memberships.values("project"))


def role_in(user: User, project_id: int) -> str | None:
    if user.is_admin:
        return MemberRole.MANAGER
    memberships = Member.objects.filter(user=user, project=project_id, removed=False)
    return memberships.values_list("role", flat=True).first()


def get_project(user: User, project_id: int, at_least: str) -> Project:
    return get_project_and_role(user, project_id, at_least)[0]


def get_project_and_role(user: User, project_id: int, at_least: str) -> tuple[Project, str]:
    """404 for an outsider, and 403 for a member whose role is too low."""
    project = Project.objects.exclude(status=Project.Status.DELETED).filter(pk=project_id).first()
    role = role_in(user, project.pk) if project else None
    if project is None or role is None:
        raise Http404
    if role not in roles_from(at_least):
        raise PermissionDenied(f"This needs the {at_least} role in the project.")
    return project, role


def require_requester(user: User) -> None:
    if not user.may_create_projects:
        raise PermissionDenied("Only requesters can create projects.")


def require_admin(user: User) -> None:
    if not user.is_admin:
        raise PermissionDenied("Only admins can do this.")
