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


class Counted:
    """Rows whose number is known, so that a large list need not be counted for every page."""

    def __init__(self, rows: Any, size: int) -> None:
        self.rows, self.size = rows, size

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, part: slice) -> Any:
        return self.rows[part]


def paginated(request: Request, rows: Any, describe: Callable[[Any], Any]) -> Response:
    rows, load = rows if isinstance(rows, Loaded) else (rows, list)
    pages = Pages()
    page = load(pages.paginate_queryset(rows, request) or [])
    return pages.get_paginated_response([describe(row) for row in page])
