"""Files to download."""

from typing import Any

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from rest_framework.request import Request

from aggregation.writing import FORMATS
from crowdsite.api.authentication import user_of
from crowdsite.api.calls import call
from crowdsite.api.views.results import ResultFilters, described
from crowdsite.projects.models import MemberRole, Project
from crowdsite.transfer.exporting.downloads import download, download_payout
from crowdsite.transfer.exporting.tables import TABLES

MANAGER = MemberRole.MANAGER
FILES = {"name": [*TABLES, "images", "archive"], "ending": [*FORMATS, "zip"]}


class FileFilters(ResultFilters):
    soft = described("Results: 1 adds each option's probability.")
    originals = described("Images: 1 gives the files as they were uploaded.")
    worker = described("Answers: only this worker's.")
    item = described("Answers: only those to the item with this ref.")
    since = described("Answers: only those from this date or time on.")
    crowd_kit = described("Answers: 1 calls the first column `task`.")
    item_columns = described("Answers: 1 adds the items' own columns.")
    min_quality = described("Workers: from 0 to 1.")
    max_quality = described("Workers: from 0 to 1.")
    type = described("Workers: only those of this type.")


@call(MANAGER, query=FileFilters, download=FILES)
def project_file(
    request: Request, project: Project, name: str, ending: str, query: dict[str, Any]
) -> StreamingHttpResponse:
    """Results, answers, workers or gold as a table; images.zip; or the whole project as archive.zip."""
    params = request.query_params.dict()
    return download(project=project, name=name, format=ending, params=params, by=user_of(request))


@call(MANAGER, download={"ending": [*FORMATS, "txt"]})
def payout_file(request: Request, project: Project, payout_id: int, ending: str) -> StreamingHttpResponse:
    """A payout as a table, or with .txt its bonuses in the lines that Prolific takes."""
    return download_payout(get_object_or_404(project.payouts, pk=payout_id), ending)
