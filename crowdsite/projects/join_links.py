"""Making and revoking the links by which workers join."""

import re
from datetime import timedelta

from django.db.models import F, QuerySet
from django.utils import timezone

from crowdsite.accounts.audit_log import log
from crowdsite.accounts.models import User
from crowdsite.common.checks import save_checked
from crowdsite.common.db import writing
from crowdsite.common.errors import Refused
from crowdsite.projects.models import JoinLink, Project

DEFAULT_DAYS, MAX_DAYS = 14, 365
DEFAULT_USES = 100
# Prolific fills these in for each participant.
PROLIFIC_QUERY = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"


def create_join_link(
    *,
    project: Project,
    by: User,
    kind: str = JoinLink.Kind.ACCOUNT,
    max_uses: int = DEFAULT_USES,
    days: int = DEFAULT_DAYS,
    quota: int | None = None,
    completion_code: str = "",
    screen_out_code: str = "",
) -> JoinLink:
    if not 1 <= days <= MAX_DAYS:
        raise Refused(f"A link lasts from 1 to {MAX_DAYS} days.", field="days")
    codes = {"completion_code": completion_code.strip(), "screen_out_code": screen_out_code.strip()}
    for field, code in codes.items():
        if not re.fullmatch(r"[\w-]*", code):
            raise Refused("Give the code alone, such as C1A2B3C4, and not an address.", field=field)
    if kind == JoinLink.Kind.PROLIFIC:
        if quota is None:
            raise Refused("Say how many answers complete the study.", field="quota")
        if not codes["completion_code"]:
            raise Refused("Copy the study's completion code from Prolific.", field="completion_code")
    expires_at = timezone.now() + timedelta(days=days)
    link = JoinLink(
        project=project, kind=kind, max_uses=max_uses, quota=quota, expires_at=expires_at, **codes
    )
    with writing():
        save_checked(link)
        log(by, "join link made", link.get_kind_display(), project_id=project.pk)
    return link


def revoke_join_link(*, link: JoinLink, by: User) -> None:
    """Those who have joined stay."""
    with writing():
        if JoinLink.objects.filter(pk=link.pk, revoked=False).update(revoked=True):
            log(by, "join link revoked", link.get_kind_display(), project_id=link.project_id)
    link.revoked = True


def usable_links(project: Project) -> QuerySet[JoinLink]:
    return project.join_links.filter(revoked=False, expires_at__gt=timezone.now(), uses__lt=F("max_uses"))


def path_to_share(link: JoinLink) -> str:
    return link.get_absolute_url() + (PROLIFIC_QUERY if link.kind == JoinLink.Kind.PROLIFIC else "")
