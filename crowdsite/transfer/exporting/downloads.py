"""Every download as a streamed response, for pages and the API alike."""

from collections.abc import Iterator
from itertools import chain, islice

from django.http import Http404, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from aggregation.writing import FORMATS, table_chunks
from crowdsite.accounts.audit_log import log
from crowdsite.accounts.models import User
from crowdsite.common.db import writing
from crowdsite.common.parameters import Params
from crowdsite.projects.models import Project
from crowdsite.transfer import payouts
from crowdsite.transfer.exporting.archive import archive
from crowdsite.transfer.exporting.image_folder import image_folder
from crowdsite.transfer.exporting.paging import each
from crowdsite.transfer.exporting.tables import TABLES, Table
from crowdsite.transfer.models import Import, Payout

ZIP = "application/zip"


def download(*, project: Project, name: str, format: str, params: Params, by: User) -> StreamingHttpResponse:
    file = f"{slugify(project.name)[:60] or 'project'}-{name}"
    if (name, format) == ("images", "zip"):
        response = _response(image_folder(project, params), f"{file}.zip", ZIP)
    elif (name, format) == ("archive", "zip"):
        response = _response(archive(project), f"{file}.zip", ZIP)
    elif name in TABLES and format in FORMATS:
        response = _table(TABLES[name](project, params), file, format)
    else:
        raise Http404
    with writing():
        log(by, "downloaded", f"{name}.{format}", project_id=project.pk)
    return response


def download_payout(payout: Payout, format: str) -> StreamingHttpResponse:
    if format == "txt":
        lines = iter([payouts.prolific_bonuses(payout).encode()])
        return _response(lines, f"prolific-bonuses-{payout.pk}.txt", "text/plain; charset=utf-8")
    return _table(payouts.payout_table(payout), f"payout-{payout.pk}", format)


def download_problems(job: Import, format: str) -> StreamingHttpResponse:
    header = ["file", "line", "cause", "left_out"]
    return _table((header, each(job.problems.all(), *header)), f"import-{job.pk}-problems", format)


def _table(table: Table, file: str, format: str) -> StreamingHttpResponse:
    if format not in FORMATS:
        raise Http404
    return _response(table_chunks(*table, format), f"{file}.{format}", FORMATS[format].content_type)


def _response(chunks: Iterator[bytes], file: str, content_type: str) -> StreamingHttpResponse:
    # A workbook is refused, if at all, before its first chunk: that must not come after a 200.
    first = list(islice(chunks, 1))
    response = StreamingHttpResponse(chain(first, chunks), content_type=content_type)
    response["Content-Disposition"] = content_disposition_header(True, file) or ""
    response["Cache-Control"] = "no-store"
    return response
