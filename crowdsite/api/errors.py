"""Every error has one shape: {"error": {"code", "message", "field"}}."""

from typing import Any

from rest_framework import status
from rest_framework.response import Response
from rest_framework.views import exception_handler

from aggregation.errors import InputError
from crowdsite.common.errors import Conflict

CODES = {400: "invalid", 401: "unauthenticated", 403: "forbidden", 404: "not_found", 409: "conflict"}


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, InputError):
        code = status.HTTP_409_CONFLICT if isinstance(error, Conflict) else status.HTTP_400_BAD_REQUEST
        return Response(_body(code, str(error), getattr(error, "field", None)), code)
    response = exception_handler(error, context)
    if response is not None:
        response.data = _body(response.status_code, *_first_problem(response.data))
    return response


def _body(code: int, message: str, field: str | None) -> dict[str, Any]:
    return {"error": {"code": CODES.get(code, "refused"), "message": message, "field": field}}


def _first_problem(detail: Any, path: tuple[str, ...] = ()) -> tuple[str, str | None]:
    if isinstance(detail, dict):
        key, inner = next(iter(detail.items()))
        return _first_problem(inner, path if key in ("detail", "non_field_errors") else (*path, str(key)))
    if isinstance(detail, list):
        index, inner = next((index, inner) for index, inner in enumerate(detail) if inner)
        return _first_problem(inner, path if isinstance(inner, str) else (*path, str(index)))
    return str(detail), ".".join(path) or None
