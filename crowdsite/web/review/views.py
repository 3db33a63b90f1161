"""The review queue and the audit."""

from collections import Counter
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from crowdsite.consensus import audits, reviewing
from crowdsite.consensus.models import Result
from crowdsite.projects.models import Item, Project, Truth
from crowdsite.projects.schema import schema_of
from crowdsite.web.guards import SignedIn, for_reviewers, showing_refusals
from crowdsite.web.review.ballot import ballot, cast

RECENT = 5


@for_reviewers
@require_safe
def review(request: SignedIn, project: Project) -> HttpResponse:
    passed = _number(request.GET, "passed")
    item: Item | None
    if "item" in request.GET:
        item = get_object_or_404(project.items, pk=_number(request.GET, "item"))
        result = Result.objects.showing().filter(item=item).one()
    else:
        result = next(iter(reviewing.review_queue(project)[passed : passed + 1]), None)
        item = result.item if result else None
    mine = project.truths.filter(reviewed=True, author=request.user).select_related("item").order_by("-pk")
    context: dict[str, object] = {"project": project, "item": item, "passed": passed, "uses": Truth.Use}
    context["recent"] = [(truth, schema_of(project).in_words(truth.options)) for truth in mine[:RECENT]]
    return render(request, "review/review.html", context | (_case(project, item, result) if item else {}))


@for_reviewers
@require_POST
def decide(request: SignedIn, project: Project, item_id: int) -> HttpResponse:
    item, queue = get_object_or_404(project.items, pk=item_id), reverse("review", args=[project.pk])
    with showing_refusals(request):
        reviewing.decide(
            item=item,
            options=cast(schema_of(project), request.POST),
            use=request.POST.get("use", Truth.Use.DECISION),
            explanation=request.POST.get("explanation", "").strip(),
            seen=_number(request.POST, "seen"),
            by=request.user,
        )
        passed = _number(request.POST, "passed")
        return redirect(f"{queue}?passed={passed}" if passed else queue)
    return redirect(f"{queue}?item={item.pk}")


@for_reviewers
@require_POST
def undo(request: SignedIn, project: Project, item_id: int) -> HttpResponse:
    reviewing.undo(item=get_object_or_404(project.items, pk=item_id), by=request.user)
    messages.info(request, "The decision is undone. The model decides this item again.")
    return redirect(f"{reverse('review', args=[project.pk])}?item={item_id}")


@for_reviewers
@require_safe
def audit(request: SignedIn, project: Project) -> HttpResponse:
    checks, check = project.audit_checks, audits.next_check(project)
    context = {
        "project": project,
        "check": check,
        "item": check and check.item,
        "questions": ballot(schema_of(project), (), {}, {}),  # blind, so that the model cannot sway it
        "left": checks.filter(judged_at=None).count(),
        "last": checks.filter(author=request.user, judged_at__isnull=False).order_by("judged_at").last(),
        "measured": audits.measured(project),
        "usual_size": audits.USUAL_SIZE,
    }
    return render(request, "review/audit.html", context)


@for_reviewers
@require_POST
def draw(request: SignedIn, project: Project) -> HttpResponse:
    with showing_refusals(request):
        audits.draw(project=project, size=_number(request.POST, "size"), by=request.user)
    return redirect("audit", project.pk)


@for_reviewers
@require_POST
def judge(request: SignedIn, project: Project, check_id: int) -> HttpResponse:
    check = get_object_or_404(project.audit_checks, pk=check_id)
    with showing_refusals(request):
        audits.judge(check=check, options=cast(schema_of(project), request.POST), by=request.user)
    return redirect("audit", project.pk)


@for_reviewers
@require_POST
def reopen(request: SignedIn, project: Project, check_id: int) -> HttpResponse:
    audits.reopen(check=get_object_or_404(project.audit_checks, pk=check_id))
    return redirect("audit", project.pk)


@for_reviewers
@require_POST
def drop(request: SignedIn, project: Project, check_id: int) -> HttpResponse:
    with showing_refusals(request):
        audits.drop(check=get_object_or_404(project.audit_checks, pk=check_id), by=request.user)
    return redirect("audit", project.pk)


def _case(project: Project, item: Item, result: Result | None) -> dict[str, Any]:
    truth = Truth.objects.filter(item=item).first()
    answers = list(item.answers.counted().values_list("options", flat=True))
    votes = Counter(pk for options in answers for pk in options)
    standing = truth or result
    questions = ballot(
        schema_of(project),
        standing.options if standing else (),
        votes,
        result.probabilities if result else {},
    )
    return {"result": result, "truth": truth, "answers": len(answers), "questions": questions}


def _number(data: QueryDict, name: str) -> int:
    text = data.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 16 else 0
