"""What the calls about items, imports and payouts share."""

from collections.abc import Callable, Sequence
from typing import Any

from django.db.models import QuerySet
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response

from crowdsite.api.authentication import user_of
from crowdsite.projects.access import get_project
from crowdsite.projects.models import MemberRole, Project


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


def managed(request: Request, project_id: int) -> Project:
    return get_project(user_of(request), project_id, MemberRole.MANAGER)


def paginated(
    request: Request, rows: QuerySet[Any] | Sequence[Any], describe: Callable[[Any], Any]
) -> Response:
    pages = Pages()
    page: list[Any] = pages.paginate_queryset(rows, request) or []  # type: ignore[arg-type]
    return pages.get_paginated_response([describe(row) for row in page])
