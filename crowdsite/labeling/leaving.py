"""People leaving a project or the site. Their answers always stay."""

import re

from django.contrib.admin.models import LogEntry as AdminEntry
from django.contrib.contenttypes.models import ContentType
from django.db.models import Q

from aggregation.text import listed
from crowdsite.accounts.audit_log import log
from crowdsite.accounts.models import LogEntry, User
from crowdsite.accounts.users import keep_an_admin
from crowdsite.common.codes import new_key
from crowdsite.common.db import writing
from crowdsite.common.errors import Conflict
from crowdsite.labeling.leases import free_items
from crowdsite.projects.members import remove_member
from crowdsite.projects.models import Member, Project


def dismiss(*, member: Member, by: User) -> None:
    """Removes the member, and frees the items that they hold at once."""
    with writing():
        remove_member(member=member, by=by)
        free_items(member)


def is_borrowable(user: User) -> bool:
    """Whether a Prolific id, which is no secret, opens this account. Only an admin may then change it."""
    return not user.has_usable_password() and user.memberships.exclude(outside_id="").exists()


def erase_account(*, user: User, by: User | None) -> None:
    """Removes the account. Each project keeps its answers under a random pseudonym."""
    with writing():
        keep_an_admin(besides=user)
        _require_no_projects(user)
        members = list(user.memberships.select_for_update(no_key=True).order_by("pk"))
        names = {user.username, user.email, *(m.name for m in members), *(m.outside_id for m in members)}
        # Managers may have typed a name into the reason for a pause.
        spellings = "|".join(map(re.escape, sorted(names - {""}, key=len, reverse=True)))
        mention = re.compile(rf"(?<!\w)(?:{spellings})(?!\w)", re.IGNORECASE)
        for member in members:
            free_items(member)
            member.user, member.name, member.outside_id = None, f"erased-{new_key()[:10]}", ""
            member.removed, member.pause_reason = True, mention.sub("…", member.pause_reason)
            member.save(update_fields=["user", "name", "outside_id", "removed", "pause_reason"])
            log(by, "account erased", f"answers kept as {member.name}", project_id=member.project_id)
        for entry in LogEntry.objects.filter(person=user, action="worker paused"):
            entry.detail = mention.sub("…", entry.detail)
            entry.save(update_fields=["detail"])
        kind = ContentType.objects.get_for_model
        AdminEntry.objects.filter(
            Q(content_type=kind(User), object_id=str(user.pk))
            | Q(content_type=kind(Member), object_id__in=[str(member.pk) for member in members])
        ).update(object_repr="erased")
        if not members:
            log(by, "account erased", user.role)
        User.objects.filter(pk=user.pk).delete()


def _require_no_projects(user: User) -> None:
    owned = user.owned_projects.all()
    if names := list(owned.exclude(status=Project.Status.DELETED).values_list("name", flat=True)):
        raise Conflict(f"This account owns {listed(names)}. Hand over or delete its projects first.")
    if owned.exists():
        raise Conflict("A deleted project of this account is still being removed. Try again in a minute.")
