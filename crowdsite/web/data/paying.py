"""What is due, and the payouts so far."""

from decimal import Decimal

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from crowdsite.projects.models import Project
from crowdsite.transfer import payouts
from crowdsite.transfer.exporting.downloads import download_payout
from crowdsite.web.data.tabs import data_tabs
from crowdsite.web.guards import SignedIn, for_managers, showing_refusals

PER_PAGE = 50


@for_managers
@require_safe
def overview(request: SignedIn, project: Project) -> HttpResponse:
    lines, paid = payouts.due(project), list(payouts.with_totals(project))
    page = Paginator(lines, PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "project": project,
        "tabs": data_tabs(project, "payouts/"),
        "page": page,
        "price": _rate(project.price),
        "bonus": _rate(project.bonus),
        "due": [payouts.described(line) for line in page],
        "total": payouts.amount(sum(line.pay + line.bonus for line in lines)),
        "paid": [(payout, payouts.amount(payout.cents)) for payout in paid],
    }
    return render(request, "data/payouts.html", context)


@for_managers
@require_POST
def record(request: SignedIn, project: Project) -> HttpResponse:
    known = request.POST.get("after", "")
    with showing_refusals(request):
        after = int(known) if known.isdecimal() and len(known) < 10 else None
        payouts.record_payout(project=project, by=request.user, after=after)
        messages.success(request, "The payout is recorded. Download its file and pay the amounts in it.")
    return _back(project)


@for_managers
@require_POST
def undo(request: SignedIn, project: Project, payout_id: int) -> HttpResponse:
    with showing_refusals(request):
        payouts.undo_payout(payout=get_object_or_404(project.payouts, pk=payout_id), by=request.user)
        messages.success(request, "The payout is undone, and its answers are due again.")
    return _back(project)


@for_managers
@require_safe
def file(request: SignedIn, project: Project, payout_id: int, ending: str) -> HttpResponseBase:
    return download_payout(get_object_or_404(project.payouts, pk=payout_id), ending)


def _rate(rate: Decimal | None) -> str:
    """With two decimals, or as many of its four as it needs."""
    return f"{rate or 0:.4f}".removesuffix("0").removesuffix("0")


def _back(project: Project) -> HttpResponse:
    return redirect(f"{project.get_absolute_url()}data/payouts/")
