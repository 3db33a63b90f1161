"""Projects and their settings."""

from typing import Any

from rest_framework import serializers, status
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from crowdsite.accounts.models import User
from crowdsite.api.authentication import user_of
from crowdsite.common.errors import Refused
from crowdsite.labeling import steering
from crowdsite.projects.access import get_project, require_requester
from crowdsite.projects.members import add_member
from crowdsite.projects.models import MemberRole, Project, Question
from crowdsite.projects.questions import QuestionSpec


class NewQuestion(serializers.Serializer[Any]):
    name = serializers.CharField()
    kind = serializers.ChoiceField(Question.Kind.values)
    options = serializers.ListField(child=serializers.CharField(allow_blank=True))


class Settings(serializers.ModelSerializer[Project]):
    class Meta:
        model = Project
        fields = ["id", "kind", "status", *sorted(steering.SETTINGS)]
        read_only_fields = ["kind", "status"]
        extra_kwargs = {
            name: {"required": False} for name in ("min_answers", "max_answers", "target_confidence")
        }


class NewProject(Settings):
    questions = NewQuestion(many=True, write_only=True)

    class Meta(Settings.Meta):
        fields = [*Settings.Meta.fields, "questions"]


class NewMember(serializers.Serializer[Any]):
    username = serializers.CharField()
    role = serializers.ChoiceField(MemberRole.values, default=MemberRole.WORKER)


def valid(serializer: serializers.BaseSerializer[Any]) -> dict[str, Any]:
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


@api_view(["POST"])
def projects(request: Request) -> Response:
    require_requester(user_of(request))
    settings = valid(NewProject(data=request.data))
    questions = [QuestionSpec(**question) for question in settings.pop("questions")]
    project = steering.create_project(owner=user_of(request), questions=questions, **settings)
    return Response(Settings(project).data, status.HTTP_201_CREATED)


@api_view(["GET", "PATCH"])
def project(request: Request, project_id: int) -> Response:
    found = get_project(user_of(request), project_id, MemberRole.MANAGER)
    if request.method == "PATCH":
        steering.change_settings(project=found, **valid(Settings(data=request.data, partial=True)))
    return Response(Settings(found).data)


@api_view(["POST"])
def publish(request: Request, project_id: int) -> Response:
    found = get_project(user_of(request), project_id, MemberRole.MANAGER)
    steering.publish(project=found, by=user_of(request))
    return Response(Settings(found).data)


@api_view(["POST"])
def members(request: Request, project_id: int) -> Response:
    found = get_project(user_of(request), project_id, MemberRole.MANAGER)
    body = valid(NewMember(data=request.data))
    user = User.objects.named(body["username"]).first()
    if user is None:
        raise Refused("Nobody has that name.", field="username")
    member = add_member(project=found, user=user, role=body["role"], by=user_of(request))
    return Response(
        {"id": member.pk, "username": user.username, "role": member.role}, status.HTTP_201_CREATED
    )
