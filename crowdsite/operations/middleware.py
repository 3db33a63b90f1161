"""What stands between the network and the views."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.middleware.gzip import GZipMiddleware
from django.template.loader import render_to_string
from whitenoise.middleware import WhiteNoiseMiddleware

from crowdsite.common.db import is_outage

logger = logging.getLogger("crowdsite.requests")

Handler = Callable[[HttpRequest], HttpResponse]


def client_address(get_response: Handler) -> Handler:
    """Makes REMOTE_ADDR the client's, which rate limits count by, and not the proxy's."""
    if not settings.PROXIES:
        raise MiddlewareNotUsed

    def look_past_proxies(request: HttpRequest) -> HttpResponse:
        meta = request.META
        # Each proxy appends the address that it saw. Anything further left is the client's own claim.
        seen = meta.get("HTTP_X_FORWARDED_FOR", "").split(",")[-settings.PROXIES :]
        with suppress(ValueError):
            meta["REMOTE_ADDR"] = str(ip_address(seen[0].strip()))
        return get_response(request)

    return look_past_proxies


def request_log(get_response: Handler) -> Handler:
    if not logger.isEnabledFor(logging.INFO):
        raise MiddlewareNotUsed

    def log(request: HttpRequest) -> HttpResponse:
        started = time.monotonic()
        response = get_response(request)
        if response.status_code >= 400 or request.path not in ("/healthz", "/metrics"):
            client, took = request.META.get("REMOTE_ADDR"), 1000 * (time.monotonic() - started)
            logger.info(
                "%s %s %s %d %.0f ms", client, request.method, _path(request), response.status_code, took
            )
        return response

    return log


class StaticFiles(WhiteNoiseMiddleware):
    """Cached for good, since STATIC_URL changes with the files, and so rarely compressed twice."""

    def immutable_file_test(self, path: str, url: str) -> bool:
        return True

    def serve(self, static_file: Any, request: HttpRequest) -> Any:
        response = super().serve(static_file, request)
        is_text = response.get("Content-Type", "").startswith(("text/", "image/svg"))
        if is_text and response.status_code == 200 and request.method == "GET":
            return GZipMiddleware(self.get_response).process_response(request, response)
        return response


class Unavailable:
    """Answers 503 while nothing can be stored. The same request can be sent again: answers never double."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not is_outage(error):
            return None
        logger.error("%s %s met an outage: %s", request.method, _path(request), " ".join(str(error).split()))
        message = "The site cannot reach its storage just now. Try again in a moment."
        if request.path.startswith("/api/"):
            response: HttpResponse = JsonResponse(
                {"error": {"code": "unavailable", "message": message, "field": None}}, status=503
            )
        else:
            response = HttpResponse(render_to_string("500.html"), status=503)
        response["Retry-After"] = "2"
        response._has_been_logged = True  # type: ignore[attr-defined]
        return response


def _path(request: HttpRequest) -> str:
    """Still percent-encoded, so that it stays on its line."""
    return request.get_full_path().partition("?")[0]
