"""One worker's page, and what a manager can do about them."""

from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from crowdsite.consensus.models import Result, Run, WorkerQuality
from crowdsite.labeling import workers
from crowdsite.labeling.models import Purpose
from crowdsite.projects.models import Offer, Project
from crowdsite.projects.schema import Schema, schema_of
from crowdsite.web.guards import SignedIn, for_managers, for_reviewers
from crowdsite.web.quality import charts
from crowdsite.web.quality.live import Live, fit_of
from crowdsite.web.quality.paging import page_of

ANSWERS_PER_PAGE = 100
SECONDS = [1, 2, 4, 8, 15, 60]


@for_reviewers
@require_safe
def worker_page(request: SignedIn, project: Project, member_id: int) -> HttpResponse:
    member = get_object_or_404(project.members.select_related("user"), pk=member_id)
    live = Live(request, fit_of(project), member.answered, member.pause_reason, member.excluded)
    if response := live.unchanged():
        return response
    run, schema = Run.current(project), schema_of(project)
    quality = WorkerQuality.objects.of_run(run).filter(member=member).first()
    latest = member.answers.exclude(purpose=Purpose.TRAINING).order_by("-pk")
    page = page_of(
        request, latest.values_list("item", "options", "offer", "seconds", named=True), ANSWERS_PER_PAGE
    )
    context = {
        "project": project,
        "schema": schema,
        "member": member,
        "quality": quality,
        "labels": _labels(schema, quality) if quality else [],
        "label_count": len(schema.options_of(schema.main)),
        "page": page,
        "features": list(quality.details["features"].items()) if quality else [],
        "disputed": _disputed(schema, run, page.rows),
        "speed": _speed([answer.seconds for answer in page.rows if answer.seconds is not None]),
    }
    return live.render("quality/worker.html", context)


@for_managers
@require_POST
def act(request: SignedIn, project: Project, member_id: int, action: str) -> HttpResponse:
    member = get_object_or_404(project.members, pk=member_id)
    match action:
        case "pause":
            workers.pause(
                member=member, reason=request.POST.get("reason", "").replace("\0", ""), by=request.user
            )
            done = f"{member} is paused. Their answers still count."
        case "resume":
            workers.resume(member=member, by=request.user)
            done = f"{member} can work again."
        case "exclude" | "restore":
            workers.set_excluded(member=member, excluded=action == "exclude", by=request.user)
            done = f"The answers of {member} are {action}d. The results follow with the next run."
        case _:
            raise Http404
    messages.success(request, done)
    table = f"{project.get_absolute_url()}workers/"
    back = request.POST.get("back", "")
    return redirect(table + back if back.startswith("?") else f"{table}{member.pk}/")


def _labels(schema: Schema, quality: WorkerQuality) -> list[tuple[str, dict[str, Any] | None]]:
    """Every label of a short list; of a long one, those that the run has figures for."""
    found = quality.details["labels"]
    names = [option.name for option in schema.options_of(schema.main)]
    return [(name, found.get(name)) for name in names if name in found or len(names) <= 100]


def _disputed(schema: Schema, run: Run | None, answers: Sequence[Any]) -> list[tuple[list[int], Result]]:
    """The answers whose main question differs from the result, in the labels that they were offered."""
    rows = Result.objects.of_run(run).filter(item__in=[answer.item for answer in answers])
    results = {row.item_id: row for row in rows.select_related("item").defer("probabilities")}
    main = {option.pk for option in schema.options_of(schema.main)}
    offers = Offer.objects.filter(pk__in={answer.offer for answer in answers} - {None})
    shown = {offer.pk: set(offer.options) for offer in offers}
    return [
        (answer.options, results[answer.item])
        for answer in answers
        if answer.item in results
        and (set(answer.options) ^ set(results[answer.item].options)) & shown.get(answer.offer, main)
    ]


def _speed(seconds: Sequence[float]) -> str | None:
    if not seconds:
        return None
    names = [f"<{SECONDS[0]}", *(f"{low}–{high}" for low, high in pairwise(SECONDS)), f"{SECONDS[-1]}+"]
    counts = Counter(bisect(SECONDS, taken) for taken in seconds)
    marks = [charts.Mark(name, counts[n], f"{counts[n]} in {name} seconds") for n, name in enumerate(names)]
    title = "Answers by time taken: " + ", ".join(mark.tip for mark in marks if mark.y)
    return charts.columns(marks, title=title, x_name="Seconds per answer")
