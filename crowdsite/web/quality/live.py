"""Pages that keep themselves up to date. A poll names what it shows, and gets 204 while that still holds."""

import time
from typing import Any

from django.db.models import Count, Q, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from crowdsite.common.codes import digest
from crowdsite.projects.models import Project

MINUTE = 60


class Live:
    """Make it before reading the page's data, so that a change in between is fetched by the next poll."""

    def __init__(self, request: HttpRequest, *facts: object) -> None:
        self.request = request
        self.stamp = digest(repr(facts))[:16]

    def unchanged(self) -> HttpResponse | None:
        if self.request.headers.get("Shown") != self.stamp:
            return None
        return HttpResponse(status=204, headers={"Cache-Control": "no-store"})

    def render(self, template: str, context: dict[str, Any], status: int = 200) -> HttpResponse:
        return render(self.request, template, context | {"stamp": self.stamp}, status=status)


def fit_of(project: Project) -> object:
    """Changes with every run that is published, and every edit of the questions."""
    runs = project.runs.filter(published=True).order_by("-pk")
    return runs.values_list("pk", flat=True).first(), project.schema_key


def last_run_of(project: Project) -> object:
    return project.runs.order_by("-pk").values_list("pk", "status").first()


def crowd_of(project: Project) -> object:
    """Changes when someone joins, answers, or is paused or excluded."""
    return project.members.aggregate(
        members=Count("*"),
        answers=Sum("answered"),
        paused=Sum("pk", filter=Q(pause_reason__gt="")),
        left_out=Sum("pk", filter=Q(excluded=True)),
    )


def minute() -> int:
    """For pages that say how long ago something was."""
    return int(time.time() // MINUTE)
