"""The calls that a worker makes. The labelling page makes the same ones."""

from typing import Any

from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from crowdsite.api.authentication import user_of
from crowdsite.api.calls import call
from crowdsite.api.shapes import Shape, Values
from crowdsite.common.errors import Refused
from crowdsite.labeling import answers, handout
from crowdsite.labeling.models import Skip


# These shapes are for the schema alone. The services also check that the caller is a member.
class Card(Shape):
    id = serializers.CharField()
    text = serializers.CharField(required=False)
    image_url = serializers.CharField(required=False)


class Hand(Shape):
    items = Card(many=True)
    state = serializers.ChoiceField([state.value for state in handout.State])
    stage = serializers.CharField(help_text="training, test or working.")
    answered = serializers.IntegerField()
    quota = serializers.IntegerField(allow_null=True)
    price = serializers.CharField(allow_null=True)
    pause_reason = serializers.CharField(allow_blank=True)
    schema = serializers.CharField(help_text="Changes with the questions or options.")
    feedback = serializers.DictField(required=False, help_text="The right answer, in the training round.")


class Revision(Shape):
    values = Values(required=False)
    options = serializers.ListField(
        child=serializers.IntegerField(), required=False, help_text="Option ids, in place of `values`."
    )
    offer = serializers.IntegerField(
        required=False,
        allow_null=True,
        help_text="From `task/`: the labels that you saw.",
    )


class NewAnswer(Revision):
    item = serializers.CharField(help_text="The id of an item that you hold.")
    seconds = serializers.FloatField(required=False, allow_null=True)


class NewSkip(Shape):
    item = serializers.CharField()
    reason = serializers.ChoiceField(Skip.Reason.values, required=False)


@call(reply=Hand)
def next_items(request: Request, project_id: int) -> Response:
    """The items that you hold, at most two. Empty when there is no work; `state` says why."""
    return Response(handout.next_items(user=user_of(request), project_id=project_id).public())


@call(reply=Hand)
def renew(request: Request, project_id: int) -> Response:
    """Keeps your leases for another five minutes."""
    return Response(handout.renew(user=user_of(request), project_id=project_id).public())


@call(takes=NewAnswer, reply=Hand, status=201, also=[(200, Hand)])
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


@call(takes=Revision, reply=Hand)
def revise(request: Request, project_id: int, key: str) -> Response:
    """Replaces your answer to an item."""
    choice = _choice(_body(request))
    return Response(
        answers.revise(user=user_of(request), project_id=project_id, key=key, choice=choice).public()
    )


@call(takes=NewSkip, reply=Hand)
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
