"""Uploading files, and following an import."""

from typing import Any

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from aggregation.errors import InputError
from crowdsite.consensus.models import Run
from crowdsite.projects.access import require_requester
from crowdsite.projects.models import MemberRole, Project
from crowdsite.transfer import listing, uploads
from crowdsite.transfer.exporting.downloads import download_problems
from crowdsite.transfer.models import Import
from crowdsite.web.data.columns import ColumnsForm
from crowdsite.web.data.tabs import data_tabs
from crowdsite.web.guards import SignedIn, for_managers, showing_refusals

PER_PAGE = 50
IMPORTS_PER_PAGE = 10
OPTIONS = ("add_labels", "training", "confirm")


@for_managers
@require_safe
def add_page(request: SignedIn, project: Project) -> HttpResponse:
    imports = project.imports.order_by("-pk")
    context = {
        "project": project,
        "tabs": data_tabs(project, ""),
        "size": project.queue.size,
        "broken": listing.broken_reports(project)
        .filter(item__withdrawn=False)
        .values("item")
        .distinct()
        .count(),
        "page": Paginator(imports, IMPORTS_PER_PAGE).get_page(request.GET.get("page")),
        "max_bytes": uploads.MAX_BYTES,
    }
    return render(request, "data/add.html", context)


@for_managers
@require_POST
def upload(request: SignedIn, project: Project, kind: str) -> HttpResponseBase:
    return _receive(request, project, kind, back=f"{project.get_absolute_url()}data/")


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def drop_an_export(request: SignedIn) -> HttpResponseBase:
    require_requester(request.user)
    if request.method == "POST":
        return _receive(request, None, Import.Kind.ANSWERS, back="/import/")
    unfinished = Import.objects.filter(author=request.user, project=None).order_by("-pk")
    page = Paginator(unfinished, IMPORTS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "data/drop.html", {"page": page, "max_bytes": uploads.MAX_BYTES})


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def import_page(request: SignedIn, import_id: int, project_id: int | None = None) -> HttpResponseBase:
    job = _job(request, import_id, project_id)
    form = ColumnsForm(job, request.POST or None) if job.state == "asking" else None
    if request.method == "POST":
        with showing_refusals(request):
            if "stop" in request.POST:
                uploads.stop(job)
            elif "start" in request.POST:
                uploads.start(job)
            elif "skip" in request.POST:
                uploads.answer_question(job=job, choices={}, skip_file=True)
            elif form and form.is_valid():
                uploads.answer_question(job=job, choices=form.cleaned_data)
            elif form:
                return _show(request, job, form)
        return redirect(job)
    return _show(request, job, form)


@login_required
@require_POST
def more_files(request: SignedIn, import_id: int, project_id: int) -> HttpResponseBase:
    job = _job(request, import_id, project_id)
    return _receive(request, job.project, job.kind, back=job.get_absolute_url(), job=job)


@login_required
@require_safe
def problems_file(request: SignedIn, import_id: int, project_id: int | None = None) -> HttpResponseBase:
    return download_problems(_job(request, import_id, project_id), "csv")


def _job(request: SignedIn, import_id: int, project_id: int | None) -> Import:
    job = uploads.get_import(request.user, import_id)
    if project_id is not None and project_id != job.project_id:
        raise Http404
    request.role = MemberRole.MANAGER
    return job


def _receive(
    request: SignedIn, project: Project | None, kind: str, *, back: str, job: Import | None = None
) -> HttpResponseBase:
    """The page's script sends many files in batches, with `more` on all but the last, and asks for JSON."""
    scripted = request.headers.get("Accept") == "application/json"
    files, paths = request.FILES.getlist("files"), request.POST.getlist("paths")
    with showing_refusals(request):
        try:
            if job:
                uploads.add_files(job=job, files=files, paths=paths)
            else:
                options: dict[str, Any] = {name: bool(request.POST.get(name)) for name in OPTIONS}
                job = uploads.open_import(
                    project=project, kind=kind, by=request.user, files=files, paths=paths, **options
                )
        except InputError as error:
            if not scripted:
                raise
            return JsonResponse({"error": str(error)}, status=400)
        if "more" not in request.POST:
            uploads.start(job)
        return JsonResponse({"page": job.get_absolute_url()}) if scripted else redirect(job)
    return redirect(back)


def _show(request: SignedIn, job: Import, form: ColumnsForm | None) -> HttpResponse:
    context: dict[str, Any] = {
        "job": job,
        "project": job.project,
        "form": form,
        "frame": "base.html" if job.makes_project else "data/frame.html",
        "page": Paginator(job.problems.order_by("pk"), PER_PAGE).get_page(request.GET.get("page")),
        "polls": job.is_busy,
    }
    if project := job.project:
        context["tabs"] = data_tabs(project, "")
        if job.state == Import.Status.DONE and job.added and job.kind in ("answers", "archive"):
            context |= _consensus(job, project)
    return render(request, "data/import.html", context)


def _consensus(job: Import, project: Project) -> dict[str, Any]:
    """The first run to begin after the import, or the latest if there are more."""
    runs = project.runs.filter(started_at__gte=job.finished_at, finished_at__isnull=False)
    covering = project.runs.filter(revision=project.revision, status=Run.Status.DONE)
    run = (runs | covering).defer("summary").order_by("pk").last()
    return {"has_answers": True, "run": run, "polls": run is None}
