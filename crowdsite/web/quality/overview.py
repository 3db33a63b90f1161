"""A project at a glance, and its runs."""

from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from crowdsite.consensus import audits, history
from crowdsite.consensus.models import Run
from crowdsite.consensus.roster import STANDINGS, Roster
from crowdsite.consensus.scheduling import request_run
from crowdsite.labeling.progress import Progress, lacks_workers, progress_of
from crowdsite.projects.models import MemberRole, Outcome, Project
from crowdsite.projects.schema import schema_of
from crowdsite.web.guards import SignedIn, for_reviewers, for_workers
from crowdsite.web.quality import charts
from crowdsite.web.quality.live import Live, crowd_of, last_run_of, minute
from crowdsite.web.quality.paging import page_of

LABELS_SHOWN = 10
RUNS_PER_PAGE = 30


@for_workers
@require_safe
def overview(request: SignedIn, project: Project) -> HttpResponse:
    if request.role == MemberRole.WORKER:
        return redirect(f"{project.get_absolute_url()}work/")
    state = project.status, project.revision, project.queue.size
    live = Live(request, state, last_run_of(project), crowd_of(project), minute())
    if response := live.unchanged():
        return response
    run, progress = Run.current(project), progress_of(project)
    roster = Roster(project, run)
    context = {
        "project": project,
        "progress": progress,
        "outcomes": _outcomes(progress),
        "run": run,
        "last_run": project.runs.defer("summary").order_by("pk").last(),
        "lacks_workers": project.status == Project.Status.LIVE and lacks_workers(project, progress),
        "budget_spent": project.budget is not None and progress.spent >= project.budget,
        "standings": {name: roster.standing(name).count() for name in STANDINGS},
        "saving": history.saving_of(project, run, progress),
    }
    if run and run.items:
        context |= _findings(project, run, progress)
    return live.render("quality/overview.html", context)


@for_reviewers
@require_safe
def runs(request: SignedIn, project: Project) -> HttpResponse:
    live = Live(request, last_run_of(project), minute())
    return live.unchanged() or live.render(
        "quality/runs.html", {"project": project} | runs_listed(request, project.runs.all())
    )


def runs_listed(request: SignedIn, rows: QuerySet[Run]) -> dict[str, Any]:
    if request.GET.get("failed"):
        rows = rows.filter(status=Run.Status.FAILED)
    return {"page": page_of(request, rows.defer("summary").order_by("-pk"), RUNS_PER_PAGE)}


@for_reviewers
@require_POST
def run_now(request: SignedIn, project: Project) -> HttpResponse:
    if request_run(project) is None:
        messages.info(request, "A run is already under way.")
    return redirect(project)


def _outcomes(progress: Progress) -> list[dict[str, Any]]:
    """The segments of the progress bar, with the open items last."""
    segments, start = [], 0.0
    for outcome in sorted(Outcome, key=lambda outcome: outcome == Outcome.OPEN):
        if count := progress.outcomes[outcome]:
            width = 100 * count / progress.items
            segments.append({"outcome": outcome, "count": count, "start": start, "width": width})
            start += width
    return segments


def _findings(project: Project, run: Run, progress: Progress) -> dict[str, Any]:
    summary, schema = run.summary, schema_of(project)
    counts = [
        (option, summary["option_counts"].get(str(option.pk), 0)) for option in schema.options_of(schema.main)
    ]
    points = [*history.answers_over_time(run), (timezone.now(), progress.answers)]
    needed = summary["answers_needed"] if progress.open else 0
    return {
        "summary": summary,
        "measured": audits.measured(project),
        "needed": needed,
        "over_budget": project.budget is not None and progress.spent + needed > project.budget,
        "labels": sorted(counts, key=lambda pair: -pair[1])[:LABELS_SHOWN],
        "label_count": len(counts),
        "timeline": charts.timeline(
            points,
            title=f"Answers over time, from {points[0][1]:,} to {progress.answers:,}",
            unit="answers",
        ),
        "spread": _spread(project, summary["confidence_histogram"]),
    }


def _spread(project: Project, counts: list[int]) -> str:
    bins, marks = len(counts), []
    for place, count in enumerate(counts):
        low, high = place / bins, (place + 1) / bins
        name = f"{100 * low:.0f}–{high:.0%}"
        href = f"{project.get_absolute_url()}results/?min_confidence={low:g}&max_confidence={high:g}"
        marks.append(charts.Mark(name, count, f"{count:,} at {name}", href))
    return charts.columns(
        marks,
        title="Items by estimated confidence: " + ", ".join(mark.tip for mark in marks if mark.y),
        x_name="Estimated confidence",
        ticks=[0, bins // 3, 2 * bins // 3, bins - 1],
    )
