"""The labelling page and its preview. Answers go to the API."""

from typing import Any

from django.http import FileResponse, HttpResponse, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from crowdsite.labeling.handout import State, next_items
from crowdsite.labeling.models import Skip
from crowdsite.projects.models import Option, Project
from crowdsite.projects.prolific import completion_for
from crowdsite.web.guards import SignedIn, for_managers, for_workers, taking_tokens
from crowdsite.web.media import stored_file
from crowdsite.web.work.guests import leading_guests_back
from crowdsite.web.work.task import REVISABLE, recent_answers, sample_cards, task_of

# Named in the page's head, so that they load side by side and not one import after another.
MODULES = ["desk", "dom", "keys", "line", "matching", "outbox", "question", "sheet", "status", "viewer"]


@leading_guests_back
@for_workers
@require_safe
@never_cache
def work(request: SignedIn, project: Project) -> HttpResponse:
    member = project.members.filter(user=request.user, removed=False).first()
    if member is None:  # an admin may look at any project, but labels only as a member
        return redirect("preview", project.pk)
    setup = {
        "api": f"/api/v1/projects/{project.pk}/",
        "member": member.pk,
        "token": get_token(request),
        "recent": recent_answers(member),
        "prolific": bool(member.outside_id),
    }
    return _page(request, project, setup, member=member)


@for_managers
@require_safe
@never_cache
def preview(request: SignedIn, project: Project) -> HttpResponse:
    setup = {"samples": sample_cards(project), "recent": [], "price": project.price}
    return _page(request, project, setup, preview=True)


@for_workers
@require_safe
@never_cache
def refresh(request: SignedIn, project: Project) -> JsonResponse:
    """Lets an open page catch up with new options or a new sign-in, and check who is signed in."""
    member = get_object_or_404(project.members, user=request.user, removed=False)
    return JsonResponse({"member": member.pk, "token": get_token(request), "task": task_of(project)})


@for_workers
@require_POST
def finish(request: SignedIn, project: Project) -> JsonResponse:
    """A Prolific participant's code, once they are due one. Asking may turn up more work instead."""
    hand = next_items(user=request.user, project_id=project.pk)
    completion = completion_for(
        hand.member, has_work=bool(hand.cards), may_get_work=hand.state in (State.WAITING, State.CLOSED)
    )
    return JsonResponse({"hand": hand.public(), "completion": completion.public()})


@taking_tokens
@for_workers
@require_safe
def option_example(request: SignedIn, project: Project, option_id: int) -> FileResponse:
    return stored_file(get_object_or_404(Option, pk=option_id, question__project=project).example)


def _page(request: SignedIn, project: Project, setup: dict[str, Any], **context: Any) -> HttpResponse:
    setup |= {
        "project": project.pk,
        "task": task_of(project),
        "currency": project.currency,
        "revisable": REVISABLE,
    }
    context |= {"project": project, "setup": setup, "reasons": Skip.Reason.choices, "modules": MODULES}
    return render(request, "work/label.html", context)
