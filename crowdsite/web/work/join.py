"""The page behind a join link. Anyone who has the link may open it; only a POST takes a place."""

from datetime import timedelta
from typing import Any

from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from crowdsite.accounts.models import User
from crowdsite.accounts.throttle import throttle
from crowdsite.common.errors import Refused
from crowdsite.projects import joining, prolific
from crowdsite.projects.models import JoinLink, Member
from crowdsite.web.account.forms import NewAccountForm, posted
from crowdsite.web.guards import showing_refusals
from crowdsite.web.work import guests

# A full lecture hall behind one address fits.
TRIES, WINDOW = 600, timedelta(minutes=10)


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def join(request: HttpRequest, code: str) -> HttpResponse:
    if request.method == "POST":
        throttle(request, "join", limit=TRIES, per=WINDOW)
    link = joining.find_link(code)
    way_in = _from_prolific if link.kind == JoinLink.Kind.PROLIFIC else _by_invitation
    try:
        return way_in(request, link)
    except Refused as refusal:
        return render(request, "work/no_entry.html", {"reason": str(refusal)}, status=403)


def _by_invitation(request: HttpRequest, link: JoinLink) -> HttpResponse:
    if member := _membership(request, link):
        joining.check_welcome(member)
        return redirect("work", link.project_id)
    if link.kind == JoinLink.Kind.GUEST and (guest := guests.remembered(request, link.project_id)):
        return _resume(request, link, guest)
    joining.check_open(link)
    user = request.user
    account = user if isinstance(user, User) and not user.is_guest else None
    if account is None and link.kind == JoinLink.Kind.ACCOUNT:
        return _sign_up(request, link)
    if request.method != "POST":
        return _page(request, link, account=account)
    if account:
        return _enter(request, joining.join_with_account(link=link, user=account))
    return _enter(request, joining.join_as_guest(link=link))


def _sign_up(request: HttpRequest, link: JoinLink) -> HttpResponse:
    form = NewAccountForm(posted(request))
    if form.is_valid():
        with showing_refusals(form):
            return _enter(request, joining.sign_up(link=link, **form.cleaned_data))
    return _page(request, link, form=form)


def _from_prolific(request: HttpRequest, link: JoinLink) -> HttpResponse:
    participant = prolific.participant_in(request.GET.dict())
    guest = guests.remembered(request, link.project_id)
    if guest and guest.outside_id == participant and guest.link_id == link.pk:
        return _resume(request, link, guest)  # also once the link has closed: answers may be waiting
    if request.method == "POST":
        return _enter(request, joining.join_from_prolific(link=link, participant=participant))
    return _page(request, link, returning=joining.find_participant(link, participant))


def _resume(request: HttpRequest, link: JoinLink, guest: Member) -> HttpResponse:
    joining.check_resumable(guest)
    return _enter(request, guest) if request.method == "POST" else _page(request, link, returning=guest)


def _membership(request: HttpRequest, link: JoinLink) -> Member | None:
    user = request.user
    return link.project.members.filter(user=user).first() if isinstance(user, User) else None


def _enter(request: HttpRequest, member: Member) -> HttpResponse:
    assert member.user is not None
    if request.user != member.user:
        login(request, member.user)
    response = redirect("work", member.project_id)
    if member.user.is_guest:
        guests.remember(response, member)
    return response


def _page(request: HttpRequest, link: JoinLink, **context: Any) -> HttpResponse:
    price = link.project.price
    context |= {
        "link": link,
        "project": link.project,
        "price": price and f"{price:.4f}".removesuffix("0").removesuffix("0"),
    }
    return render(request, "work/join.html", context)
