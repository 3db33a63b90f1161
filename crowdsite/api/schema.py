"""The OpenAPI document, made from the calls' own declarations."""

import inspect
import threading
from functools import cache
from importlib.metadata import version
from typing import Any, cast

from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.settings import patched_settings
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse
from rest_framework import serializers

from crowdsite.api.calls import Call, Endpoint
from crowdsite.api.paging import Pages
from crowdsite.api.shapes import Query, Shape

TAGS = {
    "projects": "Projects, their settings and their life.",
    "questions": "Questions, options and hints.",
    "data": "Items and gold.",
    "imports": "Files on their way into a project.",
    "people": "Members and join links.",
    "work": "What a worker does.",
    "runs": "Progress, and the runs that turn answers into results.",
    "results": "Results and answers.",
    "downloads": "Whole tables and archives, streamed.",
    "workers": "Workers' quality.",
    "review": "Decisions and audits.",
    "payouts": "What workers are owed.",
    "webhooks": "Messages to a server of yours.",
    "account": "Your tokens.",
}
SETTINGS = {
    "TITLE": "Crowdsite",
    "DESCRIPTION": "Make a token on your account page, and send it as `Authorization: Bearer TOKEN`.",
    "VERSION": version("crowdsite"),
    "TAGS": [{"name": name, "description": about} for name, about in TAGS.items()],
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "APPEND_COMPONENTS": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
}
_generating = threading.Lock()  # the library's settings are global


class Problem(Shape):
    code = serializers.CharField(help_text="Such as invalid, forbidden, not_found or conflict.")
    message = serializers.CharField()
    field = serializers.CharField(allow_null=True, help_text="The key at fault, such as questions.0.name.")


class Error(Shape):
    error = Problem()


class CallSchema(AutoSchema):
    @property
    def call(self) -> Call:
        return cast(Endpoint, self.view).calls[self.method]

    def get_operation_id(self) -> str:
        return f"{self.get_tags()[0]}_{self.call.function.__name__}"

    def get_tags(self) -> list[str]:
        return [self.call.function.__module__.rpartition(".")[2].removeprefix("data_")]

    def get_summary(self) -> str:
        return self._words()[0]

    def get_description(self) -> str:  # type: ignore[override]
        needs = f"Needs the {self.call.role} role in the project." if self.call.role else ""
        return f"{self._words()[2]} {needs}".strip()

    def get_auth(self) -> list[Any]:
        return [{"token": []}]

    def get_override_parameters(self) -> list[Any]:
        call = self.call
        parts = [
            OpenApiParameter(name, str, "path", enum=known) for name, known in (call.download or {}).items()
        ]
        return [*parts, call.query or Query] if call.query or call.paged else parts

    def get_request_serializer(self) -> Any:
        bodies = {
            "application/json": self.call.body or self.call.takes,
            "multipart/form-data": self.call.files,
        }
        return {kind: shape for kind, shape in bodies.items() if shape} or None

    def get_response_serializers(self) -> Any:
        call = self.call
        replies: dict[Any, Any] = dict(call.also)
        if call.download:
            replies[200, "*/*"] = OpenApiTypes.BINARY
        elif call.reply:
            replies[call.status] = call.reply(many=call.paged)
        else:
            replies[204] = None
        return replies | {"4XX": OpenApiResponse(Error, "The request is refused.")}

    def _is_list_view(self, serializer: Any = None) -> bool:
        return isinstance(serializer, serializers.ListSerializer)

    def _get_paginator(self) -> Pages:
        return Pages()

    def _get_serializer_name(self, serializer: Any, direction: Any, bypass_extensions: bool = False) -> str:
        name = super()._get_serializer_name(serializer, direction, bypass_extensions)
        return name.removesuffix("Shown")

    def _words(self) -> tuple[str, str, str]:
        return (inspect.getdoc(self.call.function) or "").partition("\n\n")


@cache
def document() -> dict[str, Any]:
    with _generating, patched_settings(SETTINGS):
        return SchemaGenerator().get_schema(public=True)
