"""The admins' pages about accounts."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from crowdsite.accounts import links
from crowdsite.accounts.models import Invitation, Role, SignInLink, User
from crowdsite.accounts.users import set_active, set_role
from crowdsite.labeling.leaving import erase_account
from crowdsite.projects.models import Member, Project
from crowdsite.web.account.entering import form_page
from crowdsite.web.account.forms import ConfirmForm, RoleForm, posted, search_text
from crowdsite.web.guards import SignedIn, for_admins, showing_refusals

PER_PAGE = 50
NEWEST_LINKS = 100


@for_admins
@require_safe
def users(request: SignedIn) -> HttpResponse:
    return _list(request)


@for_admins
@never_cache
@require_POST
def invite(request: SignedIn) -> HttpResponse:
    with showing_refusals(request):
        role = request.POST.get("role", "")
        path = links.new_invitation_path(role=role, by=request.user)
        return _list(request, secret=request.build_absolute_uri(path), invited=role)
    return redirect("site-users")


@for_admins
@require_POST
def revoke(request: SignedIn, pk: int, model: type[Any]) -> HttpResponse:
    links.revoke_link(link=get_object_or_404(model, pk=pk), by=request.user)
    messages.success(request, "The link no longer works.")
    return redirect("site-users")


@for_admins
@require_safe
def user(request: SignedIn, user_id: int) -> HttpResponse:
    return _detail(request, get_object_or_404(User, pk=user_id))


@for_admins
@require_POST
def role(request: SignedIn, user_id: int) -> HttpResponse:
    person = get_object_or_404(User, pk=user_id)
    with showing_refusals(request):
        set_role(user=person, role=request.POST.get("role", ""), by=request.user)
        messages.success(request, f"The role of {person} is now {person.role}.")
        if person == request.user and not person.is_admin:
            return redirect("home")
    return redirect("site-user", user_id)


@for_admins
@require_POST
def activity(request: SignedIn, user_id: int, active: bool) -> HttpResponse:
    person = get_object_or_404(User, pk=user_id)
    with showing_refusals(request):
        set_active(user=person, active=active, by=request.user)
        messages.success(request, f"{person} can {'sign in again' if active else 'no longer sign in'}.")
    return redirect("site-user", user_id)


@for_admins
@never_cache
@require_POST
def link(request: SignedIn, user_id: int, resets_password: bool) -> HttpResponse:
    person = get_object_or_404(User, pk=user_id)
    with showing_refusals(request):
        path = links.new_sign_in_path(user=person, resets_password=resets_password, by=request.user)
        return _detail(request, person, secret=request.build_absolute_uri(path), resets=resets_password)
    return redirect("site-user", user_id)


@for_admins
@form_page
def erase(request: SignedIn, user_id: int) -> HttpResponse:
    person = get_object_or_404(User, pk=user_id)
    form = ConfirmForm(posted(request), word=person.username)
    if form.is_valid():
        with showing_refusals(form):
            erase_account(user=person, by=request.user)
            messages.success(request, "The account is erased.")
            return redirect("site-users")
    context = {"form": form, "person": person, "back": reverse("site-user", args=[user_id])}
    return render(request, "account/erase.html", context)


def _list(request: SignedIn, **shown: Any) -> HttpResponse:
    people, text, wanted = User.objects.order_by("-pk"), search_text(request), request.GET.get("role")
    if text:
        by_prolific_id = Member.objects.filter(outside_id__iexact=text).values("user")
        people = people.filter(
            Q(username__icontains=text) | Q(email__icontains=text) | Q(pk__in=by_prolific_id)
        )
    if wanted in Role.values:
        people = people.filter(role=wanted)
    unused = Q(expires_at__gt=timezone.now())
    context = {
        "page": Paginator(people, PER_PAGE).get_page(request.GET.get("page")),
        "q": text,
        "role": wanted,
        "roles": Role.choices,
        "invite_form": RoleForm(),
        "invitations": Invitation.objects.filter(unused)
        .select_related("inviter")
        .order_by("-pk")[:NEWEST_LINKS],
        "sign_in_links": SignInLink.objects.filter(unused)
        .select_related("user")
        .order_by("-pk")[:NEWEST_LINKS],
    }
    return render(request, "account/users.html", context | shown)


def _detail(request: SignedIn, person: User, **shown: Any) -> HttpResponse:
    memberships = person.memberships.exclude(project__status=Project.Status.DELETED)
    context = {
        "person": person,
        "role_form": RoleForm(initial={"role": person.role}),
        "memberships": memberships.select_related("project").defer("project__instructions").order_by("-pk"),
    }
    return render(request, "account/user.html", context | shown)
