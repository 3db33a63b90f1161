"""A guest has no password, so a cookie that outlives the sign-in remembers who they are in each project."""

from datetime import timedelta
from functools import wraps
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect

from crowdsite.projects.models import Member
from crowdsite.projects.prolific import PARTICIPANT
from crowdsite.web.guards import View

REMEMBERED_FOR = timedelta(days=365)


def remember(response: HttpResponse, member: Member) -> None:
    response.set_signed_cookie(
        _cookie_name(member.project_id),
        str(member.user),
        max_age=REMEMBERED_FOR,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def remembered(request: HttpRequest, project_id: int) -> Member | None:
    name = request.get_signed_cookie(_cookie_name(project_id), default=None, max_age=REMEMBERED_FOR)
    members = Member.objects.select_related("user", "link")
    return members.filter(project=project_id, user__username=name).first() if name else None


def leading_guests_back(view: View) -> View:
    """Sends a guest to their link if they are signed out, or signed in as another project's guest."""

    @wraps(view)
    def led(request: Any, project_id: int) -> HttpResponseBase:
        has_account = request.user.is_authenticated and not request.user.is_guest
        guest = None if has_account else remembered(request, project_id)
        if guest is None or guest.link is None or guest.user == request.user:
            return view(request, project_id)
        query = f"?{urlencode({PARTICIPANT: guest.outside_id})}" if guest.outside_id else ""
        return redirect(guest.link.get_absolute_url() + query)

    return led


def _cookie_name(project_id: int) -> str:
    return f"guest_{project_id}"
