"""The calls that a worker makes. The labelling page makes the same ones."""

from typing import Any

from rest_framework import status
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from crowdsite.api.authentication import user_of
from crowdsite.common.errors import Refused
from crowdsite.labeling import answers, handout


@api_view(["POST"])
def next_items(request: Request, project_id: int) -> Response:
    """The items that you hold, at most two. Empty when there is no work; `state` says why."""
    return Response(handout.next_items(user=user_of(request), project_id=project_id).public())


@api_view(["POST"])
def renew(request: Request, project_id: int) -> Response:
    """Keeps your leases for another five minutes."""
    return Response(handout.renew(user=user_of(request), project_id=project_id).public())


@api_view(["POST"])
def answer(request: Request, project_id: int) -> Response:
    """Saves an answer and returns your next items. An identical repeat gives 200, a different one 409."""
    body = _body(request)
    receipt = answers.submit(
        user=user_of(request),
        project_id=project_id,
        key=_field(body, "item", str),
        choice=_choice(body),
        seconds=_field(body, "seconds", int, float, type(None)),
    )
    reply = receipt.hand.public() | ({"feedback": receipt.feedback} if receipt.feedback else {})
    return Response(reply, status.HTTP_201_CREATED if receipt.created else status.HTTP_200_OK)


@api_view(["PUT"])
def revise(request: Request, project_id: int, key: str) -> Response:
    """Replaces your answer to an item."""
    choice = _choice(_body(request))
    return Response(
        answers.revise(user=user_of(request), project_id=project_id, key=key, choice=choice).public()
    )


@api_view(["POST"])
def skip(request: Request, project_id: int) -> Response:
    """Gives an item back for good, and returns your next items."""
    body = _body(request)
    key, reason = _field(body, "item", str), _field(body, "reason", str, type(None)) or ""
    return Response(
        answers.skip(user=user_of(request), project_id=project_id, key=key, reason=reason).public()
    )


# These bodies are checked by hand: building a serializer would cost as much as saving the answer.
def _body(request: Request) -> dict[str, Any]:
    if not isinstance(request.data, dict):
        raise Refused("Send a JSON object.")
    return request.data


def _field(body: dict[str, Any], name: str, *types: type) -> Any:
    if type(body.get(name)) not in types:
        raise Refused(f"This needs to be {'text' if str in types else 'a number'}.", field=name)
    return body.get(name)


def _choice(body: dict[str, Any]) -> answers.Choice:
    return answers.Choice(body.get("values"), body.get("options"), body.get("offer"))
