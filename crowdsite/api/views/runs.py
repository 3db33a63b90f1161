"""How far a project has come, and the runs that turn its answers into results."""

from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request

from crowdsite.api.calls import call
from crowdsite.api.shapes import Query, Shape
from crowdsite.common.errors import Conflict
from crowdsite.consensus import history
from crowdsite.consensus.models import Run
from crowdsite.consensus.scheduling import request_run
from crowdsite.labeling.lifecycle import UNFINISHED
from crowdsite.labeling.progress import lacks_workers, progress_of
from crowdsite.projects.models import MemberRole, Project
from crowdsite.transfer.webhooks_events import is_up_to_date

REVIEWER = MemberRole.REVIEWER


class RunShown(serializers.ModelSerializer[Run]):
    class Meta:
        model = Run
        fields = [
            *("id", "status", "error", "method", "answers", "items", "workers", "iterations"),
            *("created_at", "started_at", "finished_at"),
        ]


class RunSearch(Query):
    status = serializers.ChoiceField(Run.Status.values, required=False)


class Saving(Shape):
    items = serializers.IntegerField(help_text="Finished items.")
    overlap = serializers.IntegerField(help_text="The fixed number of answers that this is compared with.")
    used = serializers.IntegerField(help_text="Answers used, with gold and excluded ones.")
    answers = serializers.IntegerField(help_text="Answers saved.")


class Progress(Shape):
    status = serializers.CharField()
    items = serializers.IntegerField()
    open = serializers.IntegerField(help_text="Items that want more answers.")
    finished = serializers.IntegerField()
    outcomes = serializers.DictField(child=serializers.IntegerField(), help_text="Items by why they closed.")
    answers = serializers.IntegerField(help_text="As many as the export holds.")
    spent = serializers.IntegerField(help_text="Answers that count against the budget.")
    excluded_answers = serializers.IntegerField()
    workers = serializers.IntegerField(help_text="Who have answered.")
    able_workers = serializers.IntegerField(help_text="Who could answer now.")
    lacks_workers = serializers.BooleanField(help_text="Some item cannot finish with these workers.")
    answers_needed = serializers.IntegerField(allow_null=True, help_text="A forecast. Null before a run.")
    mean_confidence = serializers.FloatField(allow_null=True)
    saving = Saving(allow_null=True)
    run = RunShown(allow_null=True, help_text="The run whose results show.")
    up_to_date = serializers.BooleanField(help_text="The results cover every answer and setting.")
    copying = serializers.BooleanField(help_text="This clone's items are still being copied.")


class Summary(Shape):
    run = serializers.IntegerField(allow_null=True)
    summary = serializers.DictField(
        help_text="Counts, confusions, co-occurrence and clusters of labels. Empty before a run."
    )


@call(REVIEWER, reply=Progress)
def read_progress(request: Request, project: Project) -> dict[str, Any]:
    """Counts of items and answers, and how many more answers are likely to be needed."""
    run, progress = Run.current(project), progress_of(project)
    summary = run.summary if run else {}
    return vars(progress) | {
        "status": project.status,
        "open": progress.open,
        "finished": progress.finished,
        "lacks_workers": lacks_workers(project, progress),
        "answers_needed": summary.get("answers_needed") if progress.open else 0,
        "mean_confidence": summary.get("mean_confidence"),
        "saving": history.saving_of(project, run, progress),
        "run": run,
        "up_to_date": is_up_to_date(project, run),
        "copying": project.clonings.filter(status__in=UNFINISHED).exists(),
    }


@call(REVIEWER, reply=Summary)
def read_labels(request: Request, project: Project) -> dict[str, Any]:
    """What the latest run found about the labels."""
    run = Run.current(project)
    return {"run": run and run.pk, "summary": run.summary if run else {}}


@call(REVIEWER, query=RunSearch, reply=RunShown, paged=True)
def list_runs(request: Request, project: Project, query: dict[str, Any]) -> Any:
    """Runs, newest first."""
    runs = project.runs.defer("summary").order_by("-pk")
    return runs.filter(status=query["status"]) if "status" in query else runs


@call(REVIEWER, reply=RunShown, status=202)
def run_now(request: Request, project: Project) -> Run:
    """Start a fresh run. 409 if one is under way.

    Runs also start by themselves, soon after any change.
    """
    run = request_run(project)
    if run is None:
        raise Conflict("A run is already under way.")
    return run


@call(REVIEWER, reply=RunShown)
def read_run(request: Request, project: Project, run_id: int) -> Run:
    """One run. It has ended once its status is done or failed."""
    return get_object_or_404(project.runs.defer("summary"), pk=run_id)
