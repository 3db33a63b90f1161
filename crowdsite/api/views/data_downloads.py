"""Files to download. The address names the format, so the Accept header has no say."""

from typing import Any

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.views import APIView

from crowdsite.api.authentication import user_of
from crowdsite.api.views.data_common import managed
from crowdsite.transfer.exporting.downloads import download, download_payout


class ErrorsAsJson(DefaultContentNegotiation):
    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class ProjectFile(APIView):
    content_negotiation_class = ErrorsAsJson  # type: ignore[assignment]

    def get(self, request: Request, project_id: str, name: str, ending: str) -> StreamingHttpResponse:
        """results, answers, workers or gold as .csv, .xlsx, .jsonl or .parquet; images.zip; archive.zip."""
        project, params = managed(request, int(project_id)), request.query_params.dict()
        return download(project=project, name=name, format=ending, params=params, by=user_of(request))


class PayoutFile(APIView):
    content_negotiation_class = ErrorsAsJson  # type: ignore[assignment]

    def get(self, request: Request, project_id: int, payout_id: int, ending: str) -> StreamingHttpResponse:
        """A payout as a table, or with .txt its bonuses in the lines that Prolific takes."""
        return download_payout(get_object_or_404(managed(request, project_id).payouts, pk=payout_id), ending)
