"""A call is declared once: who may make it, what it takes and what it gives. The schema reads the same."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from django.http import Http404, HttpResponseBase
from django.urls import URLPattern, path
from rest_framework.parsers import BaseParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from crowdsite.api.authentication import user_of
from crowdsite.api.paging import paginated
from crowdsite.api.parsing import AlwaysJson, LimitedJson, check_length
from crowdsite.api.shapes import Parameters, Query, Shape, valid
from crowdsite.projects.access import get_project

USUAL_BYTES, BULK_BYTES = 2**20, 64 * 2**20


@dataclass(frozen=True)
class Call:
    """`function` gets the request, the address's parts, and `project`, `body` and `query` if declared."""

    function: Callable[..., Any]
    role: str | None = None  # the lowest in the address's project
    body: type[Shape] | None = None
    query: type[Parameters] | None = None
    reply: type[Shape] | None = None
    status: int = 200
    paged: bool = False
    bulk: bool = False  # the JSON may be large
    # For the schema alone, where the function reads the request or builds the response itself.
    takes: Any = None
    files: type[Shape] | None = None
    also: Sequence[tuple[int, type[Shape]]] = ()
    download: Mapping[str, Sequence[str]] | None = None  # what each part of the file's name can be

    def __call__(self, request: Request, **arguments: Any) -> HttpResponseBase:
        if any(type(part) is int and part >= 2**63 for part in arguments.values()):
            raise Http404
        if self.role:
            arguments["project"] = get_project(user_of(request), arguments.pop("project_id"), self.role)
        check_length(request, BULK_BYTES if self.bulk else USUAL_BYTES, files=bool(self.files))
        if self.body:
            arguments["body"] = valid(self.body(data=request.data, partial=request.method == "PATCH"))
        if self.query:
            arguments["query"] = self.query.read(request)
        elif self.paged:
            Query.read(request)
        result = self.function(request, **arguments)
        if isinstance(result, HttpResponseBase):
            return result
        if self.reply is None:
            return Response(status=204)
        shown = self.reply(context={"request": request, "project": arguments.get("project")})
        if self.paged:
            return paginated(request, result, shown.to_representation)
        return Response(shown.to_representation(result), self.status)


def call(role: str | None = None, **declared: Any) -> Callable[[Callable[..., Any]], Call]:
    return lambda function: Call(function, role, **declared)


class Endpoint(APIView):
    calls: ClassVar[dict[str, Call]] = {}
    content_negotiation_class = AlwaysJson
    metadata_class = None


def route(address: str, name: str, **calls: Call) -> URLPattern:
    """Takes a call for each method, such as `GET=list_projects`."""
    parsers: list[type[BaseParser]] = [MultiPartParser] if any(one.files for one in calls.values()) else []
    if not parsers or any(one.takes for one in calls.values()):
        parsers.append(LimitedJson)
    handlers = {method.lower(): one for method, one in calls.items()}
    view: Any = type("Endpoint", (Endpoint,), {"calls": calls, "parser_classes": parsers, **handlers})
    return path(address, view.as_view(), name=name)
