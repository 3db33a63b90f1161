"""Every error has one shape: {"error": {"code", "message", "field"}}."""

from typing import Any

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.views import defaults
from django.views.decorators.csrf import csrf_exempt
from rest_framework.response import Response
from rest_framework.views import exception_handler

from aggregation.errors import InputError
from crowdsite.common.errors import Conflict

CODES = {
    400: "invalid",
    401: "unauthenticated",
    403: "forbidden",
    404: "not_found",
    405: "wrong_method",
    409: "conflict",
    411: "length_required",
    413: "too_large",
    415: "wrong_content_type",
    500: "server_error",
}


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, InputError):
        code = 409 if isinstance(error, Conflict) else 400
        return Response(_body(code, str(error), getattr(error, "field", None)), code)
    if isinstance(error, Http404):
        return Response(_body(404, "This does not exist, or is not yours to see."), 404)
    if isinstance(error, SuspiciousOperation):
        code = 413 if isinstance(error, RequestDataTooBig) else 400
        return Response(_body(code, str(error)), code)
    response = exception_handler(error, context)
    if response is not None:
        response.data = _body(response.status_code, *_first_problem(response.data))
    return response


@csrf_exempt
def unknown_route(request: HttpRequest) -> HttpResponse:
    """Also keeps Django from adding a slash by a redirect, which clients follow without their body."""
    message = "There is no such call. Apart from downloads, addresses end with a slash. See /api/v1/docs/."
    return JsonResponse(_body(404, message), status=404)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if not request.path.startswith("/api/"):
        return defaults.bad_request(request, exception)
    return JsonResponse(_body(400, "The request's host name or headers are not accepted."), status=400)


def server_error(request: HttpRequest) -> HttpResponse:
    if not request.path.startswith("/api/"):
        return defaults.server_error(request)
    return JsonResponse(_body(500, "The site failed. Its log has the cause."), status=500)


def _body(code: int, message: str, field: str | None = None) -> dict[str, Any]:
    return {
        "error": {
            "code": CODES.get(code, "refused"),
            "message": _safe(message),
            "field": field and _safe(field),
        }
    }


def _safe(text: str) -> str:
    """An error may quote the request, and JSON can carry half a surrogate pair, which UTF-8 cannot."""
    return text.encode(errors="backslashreplace").decode()


def _first_problem(detail: Any, path: tuple[str, ...] = ()) -> tuple[str, str | None]:
    if isinstance(detail, dict):
        key, inner = next(iter(detail.items()))
        return _first_problem(inner, path if key in ("detail", "non_field_errors") else (*path, str(key)))
    if isinstance(detail, list):
        index, inner = next((index, inner) for index, inner in enumerate(detail) if inner)
        return _first_problem(inner, path if isinstance(inner, str) else (*path, str(index)))
    return str(detail)[:500], ".".join(path) or None
