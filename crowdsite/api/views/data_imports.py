"""Importing files: starting an import, following it, and answering its question."""

from typing import Any

from rest_framework import serializers, status
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from crowdsite.api.authentication import user_of
from crowdsite.api.views.data_common import managed, paginated
from crowdsite.common.errors import Refused
from crowdsite.projects.access import require_requester
from crowdsite.projects.models import Project
from crowdsite.transfer import uploads
from crowdsite.transfer.importing import running
from crowdsite.transfer.importing.asking import CHOICES, LISTS
from crowdsite.transfer.models import Import, Problem

# Items and gold up to this size are stored before the reply, so a script can publish straight away.
AT_ONCE_BYTES = 16 * 2**20


class ImportOptions(serializers.Serializer[Any]):
    add_labels = serializers.BooleanField(default=False)
    training = serializers.BooleanField(default=False)
    confirm = serializers.BooleanField(default=False)


class Problems(serializers.ModelSerializer[Problem]):
    class Meta:
        model = Problem
        fields = ["file", "line", "cause", "left_out"]


class Imports(serializers.ModelSerializer[Import]):
    state = serializers.CharField(help_text="queued, running, asking, done or failed.")
    question = serializers.SerializerMethodField()

    class Meta:
        model = Import
        fields = [
            *("id", "project", "kind", "name", "files", "state", "progress", "error", "question", "notes"),
            *("added", "already_here", "left_out", "copies", "created_at", "finished_at"),
        ]

    def get_question(self, job: Import) -> dict[str, Any] | None:
        return {name: value for name, value in job.question.items() if name != "upload"} or None


@api_view(["GET", "POST"])
@parser_classes([MultiPartParser])
def project_imports(request: Request, project_id: int) -> Response:
    """Lists imports, or starts one. `what` is answers (the default), items or gold. Columns are fields."""
    project = managed(request, project_id)
    if request.method != "POST":
        return paginated(request, project.imports.order_by("-pk"), Imports().to_representation)
    return _reply(_start(request, project, request.data.get("what", Import.Kind.ANSWERS)))


@api_view(["POST"])
@parser_classes([MultiPartParser])
def new_project(request: Request) -> Response:
    """Makes a project from another tool's export or from a project's archive."""
    require_requester(user_of(request))
    return _reply(_start(request, None, Import.Kind.ANSWERS))


@api_view(["GET", "DELETE"])
def one_import(request: Request, import_id: int) -> Response:
    """Poll until `state` is done, failed or asking. DELETE stops it, and keeps what it has stored."""
    job = uploads.get_import(user_of(request), import_id)
    if request.method == "DELETE":
        uploads.stop(job)
    return Response(Imports(job).data)


@api_view(["POST"])
def choices(request: Request, import_id: int) -> Response:
    """Answers an import's question with all of its columns, or with `{"skip_file": true}`."""
    job = uploads.get_import(user_of(request), import_id)
    if not isinstance(request.data, dict):
        raise Refused("Send a JSON object.")
    given = dict(request.data)
    uploads.answer_question(job=job, skip_file=given.pop("skip_file", False) is True, choices=given)
    return _reply(job)


@api_view(["GET"])
def problems(request: Request, import_id: int) -> Response:
    """Each row or file that was left out, or taken with a remark."""
    job = uploads.get_import(user_of(request), import_id)
    return paginated(request, job.problems.order_by("pk"), Problems().to_representation)


def is_multipart(request: Request) -> bool:
    return request.content_type.lower().startswith("multipart/")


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
    return Response(Imports(job).data, code, headers={"Location": f"/api/v1/imports/{job.pk}/"})
