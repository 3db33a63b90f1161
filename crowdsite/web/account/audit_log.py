"""Reading the audit log: all of it for admins, and one project's for its managers."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from crowdsite.accounts.models import LogEntry
from crowdsite.projects.models import Project
from crowdsite.web.account.forms import search_text
from crowdsite.web.guards import SignedIn, for_admins, for_managers

PER_PAGE = 100


@for_admins
@require_safe
def site_log(request: SignedIn) -> HttpResponse:
    project = Project.objects.filter(pk=OuterRef("project_id")).exclude(status=Project.Status.DELETED)
    entries = LogEntry.objects.annotate(project_name=Subquery(project.values("name")))
    return render(request, "account/log.html", _listing(request, entries))


@for_managers
@require_safe
def project_log(request: SignedIn, project: Project) -> HttpResponse:
    entries = LogEntry.objects.filter(project_id=project.pk)
    return render(request, "manage/log.html", _listing(request, entries) | {"project": project})


def _listing(request: SignedIn, entries: QuerySet[LogEntry]) -> dict[str, Any]:
    if text := search_text(request):
        entries = entries.filter(
            Q(action__icontains=text)
            | Q(detail__icontains=text)
            | Q(actor__username__icontains=text)
            | Q(person__username__icontains=text)
        )
    entries = entries.select_related("actor", "person").order_by("-pk")
    return {"page": Paginator(entries, PER_PAGE).get_page(request.GET.get("page")), "q": text}
