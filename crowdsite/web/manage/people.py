"""The People tab: members and join links."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Case, Q, When
from django.http import HttpResponse
from django.http.request import split_domain_port
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from aggregation.text import counted
from crowdsite.common.errors import Refused
from crowdsite.labeling.leaving import dismiss
from crowdsite.projects import join_links, members
from crowdsite.projects.access import role_in
from crowdsite.projects.models import MemberRole, Project
from crowdsite.web.account.forms import search_text
from crowdsite.web.guards import SignedIn, for_managers, showing_refusals
from crowdsite.web.manage.forms import JoinLinkForm, MembersForm, QuotaForm

PER_PAGE = 50
NEWEST_CLOSED_LINKS = 20


@for_managers
@require_safe
def people(request: SignedIn, project: Project) -> HttpResponse:
    return _page(request, project)


@for_managers
@require_POST
def add(request: SignedIn, project: Project) -> HttpResponse:
    form = MembersForm(request.POST)
    if form.is_valid():
        with showing_refusals(form):
            names, role = form.cleaned_data["username"], form.cleaned_data["role"]
            added = members.add_by_username(project=project, usernames=names, role=role, by=request.user)
            messages.success(request, f"Added {counted(len(set(added)), role)}.")
            return _back(request, project)
    return _page(request, project, members_form=form)


@for_managers
@require_POST
def change_member(request: SignedIn, project: Project, member_id: int, action: str) -> HttpResponse:
    member = get_object_or_404(project.members.exclude(user=None), pk=member_id)
    assert member.user
    with showing_refusals(request):
        if action == "role":
            role = request.POST.get("role", "")
            members.add_member(project=project, user=member.user, role=role, by=request.user)
            messages.success(request, f"{member.name} is now a {role}.")
        elif action == "quota":
            form = QuotaForm(request.POST)
            if not form.is_valid():
                raise Refused("A limit is a whole number of answers from 1. Leave it empty for none.")
            members.set_quota(member=member, by=request.user, **form.cleaned_data)
            messages.success(request, f"The limit of {member.name} is saved.")
        elif action == "remove":
            dismiss(member=member, by=request.user)
            messages.success(request, f"{member.name} is removed. Their answers and credit stay.")
        else:
            members.hand_over(project=project, to=member.user, by=request.user)
            messages.success(request, f"{member.name} now owns this project.")
    return _back(request, project)


@for_managers
@require_POST
def new_link(request: SignedIn, project: Project) -> HttpResponse:
    form = JoinLinkForm(request.POST)
    if form.is_valid():
        with showing_refusals(form):
            join_links.create_join_link(project=project, by=request.user, **form.cleaned_data)
            messages.success(request, "The link is ready. Copy it and send it to your workers.")
            return _back(request, project)
    return _page(request, project, link_form=form)


@for_managers
@require_POST
def revoke_link(request: SignedIn, project: Project, link_id: int) -> HttpResponse:
    join_links.revoke_join_link(link=get_object_or_404(project.join_links, pk=link_id), by=request.user)
    messages.success(request, "Nobody else can join by that link. Those who have joined stay.")
    return _back(request, project)


def _back(request: SignedIn, project: Project) -> HttpResponse:
    if role_in(request.user, project.pk) != MemberRole.MANAGER:  # they have just stepped down
        return redirect("home")
    return redirect(
        f"{project.get_absolute_url()}people/{'?' if request.GET else ''}{request.GET.urlencode()}"
    )


def _page(request: SignedIn, project: Project, **shown: Any) -> HttpResponse:
    listed, text = (
        project.members.exclude(user=None).select_related("user").defer("cursors"),
        search_text(request),
    )
    if text:
        listed = listed.filter(Q(name__icontains=text) | Q(outside_id__iexact=text))
    rank = Case(*(When(role=role, then=-place) for place, role in enumerate(MemberRole.values)))
    usable, site = join_links.usable_links(project), f"{request.scheme}://{request.get_host()}"
    context = {
        "project": project,
        "page": Paginator(listed.order_by("removed", rank, "-pk"), PER_PAGE).get_page(
            request.GET.get("page")
        ),
        "q": text,
        "roles": MemberRole.choices,
        "without_account": project.members.filter(user=None).count(),
        "may_hand_over": request.user.is_admin or request.user.pk == project.owner_id,
        "links": [(link, site + join_links.path_to_share(link)) for link in usable.order_by("-pk")],
        "closed_links": project.join_links.exclude(pk__in=usable).order_by("-pk")[:NEWEST_CLOSED_LINKS],
        "only_here": split_domain_port(request.get_host())[0] in ("127.0.0.1", "localhost", "[::1]"),
        "members_form": MembersForm(),
        "link_form": JoinLinkForm(),
    }
    return render(request, "manage/people.html", context | shown)
