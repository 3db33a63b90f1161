"""Choosing and fetching downloads."""

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from crowdsite.consensus.models import Run
from crowdsite.labeling.progress import progress_of
from crowdsite.projects.models import Project
from crowdsite.projects.schema import schema_of
from crowdsite.transfer.exporting.downloads import download
from crowdsite.web.data.tabs import data_tabs
from crowdsite.web.guards import SignedIn, for_managers, showing_refusals

FORMATS = {"csv": "CSV", "xlsx": "Excel", "jsonl": "JSON Lines", "parquet": "Parquet"}


@for_managers
@require_safe
def choose(request: SignedIn, project: Project) -> HttpResponse:
    schema = schema_of(project)
    context = {
        "project": project,
        "tabs": data_tabs(project, "downloads/"),
        "formats": FORMATS,
        "progress": progress_of(project),
        "run": Run.current(project),
        "labels": schema.options_of(schema.main),
        "has_pictures": project.queue.has_pictures,
    }
    return render(request, "data/downloads.html", context)


@for_managers
@require_safe
def fetch(request: SignedIn, project: Project, name: str, ending: str) -> HttpResponseBase:
    with showing_refusals(request):
        return download(project=project, name=name, format=ending, params=request.GET.dict(), by=request.user)
    return redirect(f"{project.get_absolute_url()}data/downloads/")
