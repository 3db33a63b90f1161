"""Every list comes in pages of one shape."""

from collections.abc import Callable
from typing import Any, NamedTuple

from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000
    invalid_page_message = "There is no such page."


class Loaded(NamedTuple):
    """Rows whose details are fetched for a whole page at once."""

    rows: Any
    load: Callable[[list[Any]], list[Any]]


def paginated(request: Request, rows: Any, describe: Callable[[Any], Any]) -> Response:
    rows, load = rows if isinstance(rows, Loaded) else (rows, list)
    pages = Pages()
    page = load(pages.paginate_queryset(rows, request) or [])
    return pages.get_paginated_response([describe(row) for row in page])
