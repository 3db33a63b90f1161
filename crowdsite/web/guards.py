"""Decorators that state who may open a page."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from aggregation.errors import InputError
from crowdsite.accounts.models import User
from crowdsite.accounts.users import bearer_secret, user_for_token
from crowdsite.projects import access
from crowdsite.projects.models import MemberRole

View = Callable[..., HttpResponseBase]


class SignedIn(HttpRequest):
    user: User
    role: str  # in the page's project


def project_page(at_least: str) -> Callable[[View], View]:
    """The view gets the authorised `project` in place of `project_id`."""

    def decorate(view: View) -> View:
        @login_required
        @wraps(view)
        def authorised(request: Any, project_id: int, **arguments: Any) -> HttpResponseBase:
            project, request.role = access.get_project_and_role(request.user, project_id, at_least)
            return view(request, project, **arguments)

        return authorised

    return decorate


for_workers = project_page(MemberRole.WORKER)
for_reviewers = project_page(MemberRole.REVIEWER)
for_managers = project_page(MemberRole.MANAGER)


def taking_tokens(view: View) -> View:
    """For pictures: API replies hold their addresses, so a token opens them as a session does."""

    @wraps(view)
    def identified(request: Any, **arguments: Any) -> HttpResponseBase:
        if (secret := bearer_secret(request)) is not None:
            request.user = user_for_token(secret)
            if request.user is None:
                return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
        return view(request, **arguments)

    return identified


def for_admins(view: View) -> View:
    @login_required
    @wraps(view)
    def authorised(request: Any, **arguments: Any) -> HttpResponseBase:
        access.require_admin(request.user)
        return view(request, **arguments)

    return authorised


@contextmanager
def showing_refusals(place: BaseForm | HttpRequest) -> Iterator[None]:
    """Shows a service's refusal on the form, or as a message, and carries on after the block."""
    try:
        yield
    except InputError as error:
        if isinstance(place, BaseForm):
            field = getattr(error, "field", None)
            place.add_error(field if field in place.fields else None, str(error))
        else:
            messages.error(place, str(error))
