"""Reading many rows in short statements, so that a slow download keeps no transaction open."""

from collections.abc import Callable, Iterator
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db.models import QuerySet

from crowdsite.common.db import CHUNK, query

Page = list[tuple[Any, ...]]


def pages(rows: QuerySet[Any], *columns: Any, raw: bool = False) -> Iterator[Page]:
    """Each row starts with its id. Raw cells skip the ORM's converters, which cost the most."""
    fetch: Callable[[QuerySet[Any]], Page] = _raw if raw else list
    rows, last = rows.order_by("pk").values_list("pk", *columns), 0
    while page := fetch(rows.filter(pk__gt=last)[:CHUNK]):
        yield page
        last = page[-1][0]


def each(rows: QuerySet[Any], *columns: Any) -> Iterator[tuple[Any, ...]]:
    return (row[1:] for page in pages(rows, *columns) for row in page)


def _raw(rows: QuerySet[Any]) -> Page:
    try:
        sql, params = rows.query.sql_with_params()
    except EmptyResultSet:
        return []
    return query(sql, *params)
