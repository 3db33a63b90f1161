"""The lists of items and of gold."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from aggregation.text import counted, quoted
from crowdsite.labeling.steering import set_withdrawn
from crowdsite.labeling.truths import remove_truth
from crowdsite.projects.models import Project
from crowdsite.projects.schema import schema_of
from crowdsite.transfer import listing, uploads
from crowdsite.web.data.tabs import data_tabs
from crowdsite.web.guards import SignedIn, for_managers, showing_refusals

PER_PAGE = 50
EXCERPT = 200


@for_managers
@require_safe
def items(request: SignedIn, project: Project) -> HttpResponse:
    found = project.items.none()
    with showing_refusals(request):
        found = listing.find_items(project, request.GET.dict())
    page = Paginator(found.values_list("pk", flat=True), PER_PAGE).get_page(request.GET.get("page"))
    ids = list(page)
    reports = listing.broken_reports(project).filter(item__in=ids).values_list("item").annotate(Count("pk"))
    broken = dict(reports)
    shown = project.items.filter(pk__in=ids).defer("text", "extra").annotate(excerpt=Left("text", EXCERPT))
    context = {
        "project": project,
        "tabs": data_tabs(project, "items/"),
        "views": listing.VIEWS,
        "page": page,
        "rows": [(item, broken.get(item.pk, 0)) for item in shown.order_by("pk")],
    }
    return render(request, "data/items.html", context)


@for_managers
@require_POST
def withdraw(request: SignedIn, project: Project, item_id: int, withdrawn: bool) -> HttpResponse:
    item = get_object_or_404(project.items, pk=item_id)
    set_withdrawn(item=item, withdrawn=withdrawn, by=request.user)
    messages.success(request, f"{quoted(item.ref)} is {'withdrawn' if withdrawn else 'back'}.")
    return _back(request, project, "items")


@for_managers
@require_POST
def withdraw_duplicates(request: SignedIn, project: Project) -> HttpResponse:
    count = listing.withdraw_duplicates(project=project, by=request.user)
    messages.success(request, f"Withdrew {counted(count, 'duplicate')}.")
    return _back(request, project, "items")


@for_managers
@require_safe
def gold(request: SignedIn, project: Project) -> HttpResponse:
    found = project.truths.none()
    with showing_refusals(request):
        found = listing.find_gold(project, request.GET.dict())
    page, schema = Paginator(found, PER_PAGE).get_page(request.GET.get("page")), schema_of(project)
    context: dict[str, Any] = {
        "project": project,
        "tabs": data_tabs(project, "gold/"),
        "page": page,
        "rows": [(truth, schema.in_words(truth.options)) for truth in page],
        "features": schema.features,
        "max_bytes": uploads.MAX_BYTES,
    }
    return render(request, "data/gold.html", context)


@for_managers
@require_POST
def remove_gold(request: SignedIn, project: Project, item_id: int) -> HttpResponse:
    item = get_object_or_404(project.items, pk=item_id)
    if listing.find_gold(project, {}).filter(item=item).exists():
        remove_truth(item=item, by=request.user)
    messages.success(request, f"{quoted(item.ref)} is no longer gold.")
    return _back(request, project, "gold")


def _back(request: SignedIn, project: Project, page: str) -> HttpResponse:
    query = request.GET.urlencode()
    return redirect(f"{project.get_absolute_url()}data/{page}/{'?' if query else ''}{query}")
