"""Limits on a request's body."""

from collections.abc import Mapping
from typing import IO, Any

from rest_framework.exceptions import APIException, ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import JSONParser
from rest_framework.request import Request

DEEPEST = 20
TOO_DEEP = f"The JSON is nested more than {DEEPEST} levels deep."


class TooLarge(APIException):
    status_code = 413


class LengthRequired(APIException):
    status_code = 411


class AlwaysJson(DefaultContentNegotiation):
    """A download's address names its format, and all else is JSON, so the Accept header has no say."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class LimitedJson(JSONParser):
    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        try:
            parsed = super().parse(stream, media_type, parser_context)
        except RecursionError as error:
            raise ParseError(TOO_DEEP) from error
        level: list[Any] = [parsed]
        for _ in range(DEEPEST + 1):
            if not (nests := [value for value in level if type(value) in (dict, list)]):
                return parsed
            level = [inner for nest in nests for inner in (nest.values() if type(nest) is dict else nest)]
        raise ParseError(TOO_DEEP)


def is_multipart(request: Request) -> bool:
    return request.content_type.lower().startswith("multipart/")


def check_length(request: Request, limit: int, *, files: bool) -> None:
    """Before a byte is read. Uploaded files have the importer's own limits."""
    length = request.META.get("CONTENT_LENGTH") or ""
    if not length and "HTTP_TRANSFER_ENCODING" in request.META:
        # Django would take such a body for an empty one.
        raise LengthRequired("Send the body with a Content-Length header.")
    if str(length).isdecimal() and float(length) > limit and not (files and is_multipart(request)):
        raise TooLarge(f"This call takes a body of up to {limit >> 20} MB.")
