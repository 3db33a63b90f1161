"""All of a project's workers, in a table and on a chart."""

from collections import Counter
from typing import Any

from django.http import HttpResponse
from django.views.decorators.http import require_safe

from crowdsite.consensus.models import Run
from crowdsite.consensus.roster import COLUMNS, MEASURES, STANDINGS, Roster
from crowdsite.projects.models import Option, Project
from crowdsite.projects.schema import schema_of
from crowdsite.web.guards import SignedIn, for_reviewers
from crowdsite.web.quality import charts
from crowdsite.web.quality.live import Live, crowd_of, fit_of
from crowdsite.web.quality.paging import page_of

PER_PAGE = 50
MOST_DOTS = 300


@for_reviewers
@require_safe
def workers(request: SignedIn, project: Project) -> HttpResponse:
    live = Live(request, fit_of(project), crowd_of(project))
    if response := live.unchanged():
        return response
    run, schema = Run.current(project), schema_of(project)
    roster = Roster(project, run)
    label = schema.find_option(schema.main, request.GET.get("label", ""))
    context = {"project": project, "run": run, "options": schema.options_of(schema.main), "label": label}
    return live.render(
        "quality/workers.html", context | workers_listed(request, roster) | _chart(project, roster, label)
    )


def workers_listed(request: SignedIn, roster: Roster) -> dict[str, Any]:
    show, sort = request.GET.get("show", ""), request.GET.get("sort", "")
    members = roster.standing(show) if show in STANDINGS else roster.members
    if words := request.GET.get("q", "").replace("\0", "").strip()[:200]:
        members = members.filter(name__icontains=words)
    if sort.removeprefix("-") not in COLUMNS + MEASURES:
        sort = "-answered"
    ids = roster.ids_in_order(members, sort.removeprefix("-"), descending=sort.startswith("-"))
    page = page_of(request, ids, PER_PAGE)
    return {"page": page, "rows": roster.with_quality(page.rows), "sort": sort, "standings": STANDINGS}


def _chart(project: Project, roster: Roster, label: Option | None) -> dict[str, Any]:
    """Hit rate against false alarms, for the workers with the most answers."""
    columns = ["member", "member__name", "member__user__is_simulated", "community", "answers"]
    columns += ["details"] if label else ["hit_rate", "false_alarm_rate"]
    busiest = list(roster.qualities.order_by("-answers").values_list(*columns)[:MOST_DOTS])
    marks, communities = [], Counter[int]()
    for pk, name, simulated, community, answers, *rates in busiest:
        if label:
            found = rates[0]["labels"].get(label.name, {})
            rates = [found.get("recall"), found.get("false_alarm_rate")]
        if community is None or None in rates:
            continue
        hits, alarms = (min(max(rate, 0), 1) for rate in rates)
        who = f"{name} (simulated)" if simulated else name
        tip = f"{who}: {hits:.0%} hits, {alarms:.1%} false alarms, community {community + 1}"
        size = round(3 + 4 * (answers / busiest[0][4]) ** 0.5, 1)
        marks.append(
            charts.Mark(alarms, hits, tip, f"{project.get_absolute_url()}workers/{pk}/", community, size)
        )
        communities[community] += 1
    if not marks:
        return {}
    return {
        "chart": charts.scatter(
            marks,
            title=f"Hit rate against false alarms for {len(marks)} workers. The table has their figures.",
            x_name="False alarms",
            y_name="Hit rate",
        ),
        "communities": [(n + 1, n % charts.COLOURS, count) for n, count in sorted(communities.items())],
        "capped": len(busiest) == MOST_DOTS and MOST_DOTS,
    }
