"""Pausing workers and excluding their answers. Nothing is deleted, and earned credit stays."""

from crowdsite.accounts.audit_log import log
from crowdsite.accounts.models import User
from crowdsite.common.db import writing
from crowdsite.labeling.leases import free_items
from crowdsite.labeling.queue import reconsider
from crowdsite.projects.models import Member


def pause(*, member: Member, reason: str, by: User | None) -> None:
    """The worker and the managers both read the reason."""
    with writing():
        member.pause_reason = reason.strip()[:300] or "A manager paused you."
        member.save(update_fields=["pause_reason"])
        free_items(member)
        log(by, "worker paused", member.pause_reason, project_id=member.project_id, person=member.user)


def resume(*, member: Member, by: User) -> None:
    """The same evidence would pause them again, so from now on runs only flag them."""
    if not member.pause_reason:
        return
    with writing():
        member.pause_reason, member.trusted = "", True
        member.save(update_fields=["pause_reason", "trusted"])
        log(by, "worker resumed", project_id=member.project_id, person=member.user)


def set_excluded(*, member: Member, excluded: bool, by: User) -> None:
    """One transaction, so that the items' counts can never disagree with the flag."""
    with writing():
        member.excluded = excluded
        member.save(update_fields=["excluded"])
        free_items(member)
        answered = list(member.answers.order_by("item").values_list("item", flat=True))
        reconsider(member.project, answered, recount=True)
        action = "answers excluded" if excluded else "answers restored"
        log(by, action, f"member {member.pk}", project_id=member.project_id, person=member.user)
