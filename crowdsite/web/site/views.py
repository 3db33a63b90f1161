"""The whole site, for admins."""

from datetime import timedelta

from django.db.models import Count, F, FloatField, OuterRef, Q, Subquery, Sum, TextField, Value
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Coalesce, NullIf
from django.http import HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe

from crowdsite.accounts.models import Role, User
from crowdsite.common.health import pulses
from crowdsite.consensus.models import Run
from crowdsite.consensus.roster import STANDINGS, Roster
from crowdsite.projects.access import projects_for
from crowdsite.projects.models import Item, Member, Outcome, Project
from crowdsite.web.guards import SignedIn, for_admins
from crowdsite.web.quality.live import Live, minute
from crowdsite.web.quality.overview import runs_listed
from crowdsite.web.quality.paging import page_of
from crowdsite.web.quality.workers import workers_listed

PROJECTS_PER_PAGE = 25
FAILURES_SHOWN = 5
RECENT = timedelta(days=7)
RUNS = Run.objects.exclude(project__status=Project.Status.DELETED).select_related("project")


@for_admins
@require_safe
def site(request: SignedIn) -> HttpResponse:
    health = pulses()
    live = _live(request, [pulse.alive for pulse in health])
    if response := live.unchanged():
        return response
    projects, roster = projects_for(request.user), Roster()
    page = page_of(request, projects.order_by("-pk").values_list("pk", flat=True), PROJECTS_PER_PAGE)
    failures = RUNS.filter(status=Run.Status.FAILED, created_at__gte=timezone.now() - RECENT)
    context = {
        "health": health,
        "page": page,
        "projects": _projects(page.rows),
        "totals": projects.aggregate(
            projects=Count("*"),
            live=Count("pk", filter=Q(status=Project.Status.LIVE)),
            item_count=Sum("queue__size", default=0),
        ),
        "answers": roster.members.filter(excluded=False).aggregate(all=Sum("answered", default=0))["all"],
        "users": User.objects.aggregate(
            all=Count("*"),
            simulated=Count("pk", filter=Q(is_simulated=True)),
            guests=Count("pk", filter=Q(is_guest=True)),
            **{role: Count("pk", filter=Q(role=role)) for role in Role.values},
        ),
        "standings": {name: roster.standing(name).count() for name in STANDINGS},
        "failures": failures.defer("summary").order_by("-pk")[:FAILURES_SHOWN],
    }
    return live.render("site/site.html", context)


@for_admins
@require_safe
def workers(request: SignedIn) -> HttpResponse:
    live = _live(request)
    return live.unchanged() or live.render("site/workers.html", workers_listed(request, Roster()))


@for_admins
@require_safe
def runs(request: SignedIn) -> HttpResponse:
    live = _live(request)
    return live.unchanged() or live.render("site/runs.html", runs_listed(request, RUNS))


def _live(request: SignedIn, *facts: object) -> Live:
    """Follows the runs at once, and everything else within a minute."""
    return Live(request, list(Run.objects.order_by("-pk").values_list("pk", "status")[:10]), minute(), *facts)


def _projects(ids: list[int]) -> list[Project]:
    runs = Run.objects.filter(project=OuterRef("pk")).order_by("-pk")
    members = Member.objects.filter(project=OuterRef("pk"), excluded=False, answered__gt=0).values("project")
    waiting = Item.objects.filter(project=OuterRef("pk"), outcome=Outcome.OPEN).values("project")
    # SQLite gives a JSON null as the text "null".
    confidence = Cast(
        NullIf(KT("summary__mean_confidence"), Value("null"), output_field=TextField()), FloatField()
    )
    projects = Project.objects.filter(pk__in=ids).select_related("owner", "queue").defer("instructions")
    return list(
        projects.order_by("-pk").annotate(
            finished=F("queue__size") - Coalesce(Subquery(waiting.annotate(n=Count("*")).values("n")), 0),
            answer_count=Subquery(members.annotate(n=Sum("answered")).values("n")),
            worker_count=Subquery(members.annotate(n=Count("*")).values("n")),
            confidence=Subquery(runs.filter(published=True).annotate(mean=confidence).values("mean")[:1]),
            run_status=Subquery(runs.values("status")[:1]),
            run_at=Subquery(runs.values("created_at")[:1]),
        )
    )
