from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import Count, F, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from crowdsite.projects.access import projects_for
from crowdsite.projects.models import Item, Member, MemberRole, Outcome, Project
from crowdsite.web.guards import SignedIn

PER_PAGE = 24


@login_required
@require_safe
def home(request: SignedIn) -> HttpResponse:
    user, in_archive = request.user, "archived" in request.GET
    run = projects_for(user, MemberRole.REVIEWER)
    archived = run.filter(status=Project.Status.ARCHIVED)
    listed = archived if in_archive else run.exclude(status=Project.Status.ARCHIVED)
    ids = listed.order_by("-pk").values_list("pk", flat=True)
    page = Paginator(ids, PER_PAGE).get_page(request.GET.get("page"))
    jobs = user.memberships.filter(
        role=MemberRole.WORKER,
        removed=False,
        project__status__in=[Project.Status.LIVE, Project.Status.PAUSED, Project.Status.DRAFT],
    )
    context = {
        "page": page,
        "projects": _with_progress(Project.objects.filter(pk__in=list(page))),
        "in_archive": in_archive,
        "archived": archived.count(),
        "jobs": [] if in_archive else jobs.select_related("project").order_by("-pk"),
    }
    return render(request, "account/home.html", context)


def _with_progress(projects: QuerySet[Project]) -> QuerySet[Project]:
    still_open = Item.objects.filter(project=OuterRef("pk"), outcome=Outcome.OPEN).values("project")
    counted = Member.objects.filter(project=OuterRef("pk"), excluded=False).values("project")
    projects = projects.select_related("owner").defer("instructions").order_by("-pk")
    return projects.annotate(
        size=F("queue__size"),
        finished=F("queue__size") - Coalesce(Subquery(still_open.annotate(n=Count("*")).values("n")), 0),
        answer_count=Coalesce(Subquery(counted.annotate(n=Sum("answered")).values("n")), 0),
    )
