"""Importing files: starting an import, following it, and answering its question."""

from typing import Any

from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from crowdsite.api.authentication import user_of
from crowdsite.api.calls import call
from crowdsite.api.shapes import Shape
from crowdsite.common.errors import Refused
from crowdsite.projects.access import require_requester
from crowdsite.projects.models import MemberRole, Project
from crowdsite.transfer import uploads
from crowdsite.transfer.importing import running
from crowdsite.transfer.importing.asking import CHOICES, LISTS
from crowdsite.transfer.models import Import, Problem

# Items and gold up to this size are stored before the reply, so a script can publish straight away.
AT_ONCE_BYTES = 16 * 2**20


class ImportOptions(Shape):
    add_labels = serializers.BooleanField(default=False, help_text="Let answers add labels and features.")
    training = serializers.BooleanField(default=False, help_text="The gold is for the training round.")
    confirm = serializers.BooleanField(
        default=False, help_text="Ask about the columns even if they are clear."
    )


def _column(name: str) -> serializers.Field[Any, Any, Any, Any]:
    if name in LISTS:
        return serializers.ListField(child=serializers.CharField(), required=False)
    return serializers.CharField(required=False)


class Columns(Shape):
    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {name: _column(name) for names in CHOICES.values() for name in names}


class Choices(Columns):
    skip_file = serializers.BooleanField(required=False)


class Upload(ImportOptions, Columns):
    files = serializers.ListField(child=serializers.FileField())
    paths = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Each file's name with its folders."
    )


class ProjectUpload(Upload):
    what = serializers.ChoiceField(["answers", "items", "gold"], default="answers")


class ImportProblem(serializers.ModelSerializer[Problem]):
    class Meta:
        model = Problem
        fields = ["file", "line", "cause", "left_out"]


class ImportShown(serializers.ModelSerializer[Import]):
    state = serializers.CharField(help_text="queued, running, asking, done or failed.")
    question = serializers.SerializerMethodField()
    notes = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Import
        fields = [
            *("id", "project", "kind", "name", "files", "state", "progress", "error", "question", "notes"),
            *("added", "already_here", "left_out", "copies", "created_at", "finished_at"),
        ]

    def get_question(self, job: Import) -> dict[str, Any] | None:
        return {name: value for name, value in job.question.items() if name != "upload"} or None


@call(MemberRole.MANAGER, reply=ImportShown, paged=True)
def list_imports(request: Request, project: Project) -> Any:
    """A project's imports, newest first."""
    return project.imports.order_by("-pk")


@call(MemberRole.MANAGER, files=ProjectUpload, reply=ImportShown, status=202, also=[(201, ImportShown)])
def start_import(request: Request, project: Project) -> Response:
    """Import answers, items or gold in the background. Further fields name columns."""
    return _reply(_start(request, project, request.POST.get("what", Import.Kind.ANSWERS)))


@call(files=Upload, reply=ImportShown, status=202, also=[(201, ImportShown)])
def new_project(request: Request) -> Response:
    """Make a project from another tool's export or from a project's archive."""
    require_requester(user_of(request))
    return _reply(_start(request, None, Import.Kind.ANSWERS))


@call(reply=ImportShown)
def read_import(request: Request, import_id: int) -> Import:
    """One import. Poll until `state` is done, failed or asking."""
    return uploads.get_import(user_of(request), import_id)


@call(reply=ImportShown)
def stop_import(request: Request, import_id: int) -> Import:
    """Stop an import. What it has stored stays."""
    job = uploads.get_import(user_of(request), import_id)
    uploads.stop(job)
    return job


@call(takes=Choices, reply=ImportShown, status=202, also=[(201, ImportShown)])
def choices(request: Request, import_id: int) -> Response:
    """Answer an import's question with all of its columns, or skip the file."""
    job = uploads.get_import(user_of(request), import_id)
    if not isinstance(request.data, dict):
        raise Refused("Send a JSON object.")
    given = dict(request.data)
    uploads.answer_question(job=job, skip_file=given.pop("skip_file", False) is True, choices=given)
    return _reply(job)


@call(reply=ImportProblem, paged=True)
def problems(request: Request, import_id: int) -> Any:
    """Each row or file that was left out, or taken with a remark."""
    return uploads.get_import(user_of(request), import_id).problems.order_by("pk")


def import_files(request: Request, project: Project, kind: str) -> Response:
    at_once = sum(file.size for file in _files(request)) <= AT_ONCE_BYTES
    job = _start(request, project, kind, send=not at_once)
    if at_once:
        running.run(job.pk)
        job.refresh_from_db()
    if job.state == Import.Status.FAILED:
        raise Refused(job.error, field="files")
    if job.state == Import.Status.DONE and job.left_out and not job.added + job.already_here:
        first = job.problems.earliest("pk")
        place = f"{first.file}, line {first.line}" if first.line else first.file
        raise Refused(f"Nothing was added. {place}: {first.cause}", field="files")
    return _reply(job)


def _files(request: Request) -> list[Any]:
    return [file for _, files in request.FILES.lists() for file in files]


def _start(request: Request, project: Project | None, kind: str, *, send: bool = True) -> Import:
    options = ImportOptions(data=request.POST.dict())
    options.is_valid(raise_exception=True)
    form = request.POST
    known = {*options.fields, *CHOICES.get(str(kind), ()), "what", "paths", "files", "csrfmiddlewaretoken"}
    if unknown := sorted(form.keys() - known):
        raise Refused("This call has no such field.", field=unknown[0][:80])
    names = [name for name in CHOICES.get(str(kind), ()) if name in form]
    job = uploads.open_import(
        project=project,
        kind=kind,
        by=user_of(request),
        files=_files(request),
        paths=form.getlist("paths"),
        choices={name: form.getlist(name) if name in LISTS else form[name] for name in names},
        **options.validated_data,
    )
    uploads.start(job, send=send)
    return job


def _reply(job: Import) -> Response:
    code = status.HTTP_201_CREATED if job.state == Import.Status.DONE else status.HTTP_202_ACCEPTED
    return Response(ImportShown(job).data, code, headers={"Location": f"/api/v1/imports/{job.pk}/"})
