"""Questions, their options, and hints."""

from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request

from crowdsite.api.authentication import user_of
from crowdsite.api.calls import call
from crowdsite.api.shapes import Shape, Strict, valid, whole
from crowdsite.api.views.projects import NewQuestion
from crowdsite.common.db import writing
from crowdsite.common.errors import Refused
from crowdsite.labeling import retiring
from crowdsite.projects import options, questions
from crowdsite.projects.models import Hint, MemberRole, Option, Project, Question
from crowdsite.projects.schema import schema_of
from crowdsite.transfer import pictures

MANAGER = MemberRole.MANAGER


class OptionShown(serializers.ModelSerializer[Option]):
    example_url = serializers.SerializerMethodField()

    class Meta:
        model = Option
        fields = ["id", "name", "description", "example_url", "retired"]

    def get_example_url(self, option: Option) -> str | None:
        address = self.context["project"].get_absolute_url()
        return f"{address}options/{option.pk}/example/" if option.example else None


class QuestionShown(serializers.ModelSerializer[Question]):
    options = OptionShown(many=True)

    class Meta:
        model = Question
        fields = ["id", "name", "kind", "options"]


class Task(Shape):
    name = serializers.CharField()
    instructions = serializers.CharField(allow_blank=True)
    questions = QuestionShown(many=True)
    offer = serializers.IntegerField(
        allow_null=True, help_text="Names this list of labels. Send it with answers."
    )


class QuestionChange(Strict):
    name = serializers.CharField()


class NewOptions(Strict):
    options = serializers.ListField(
        child=serializers.CharField(allow_blank=True), max_length=2 * questions.MAX_OPTIONS
    )


class OptionChange(Strict):
    name = serializers.CharField(help_text="Answers and gold follow a new name.")
    description = serializers.CharField(allow_blank=True)
    place = whole(help_text="In the list, from 1.")
    retired = serializers.BooleanField(help_text="No longer offered. Its answers stay.")
    release_gold = serializers.BooleanField(
        help_text="Retire it even if gold needs it. That gold becomes plain decisions."
    )


class Example(Strict):
    file = serializers.FileField()


class HintShown(Shape):
    category = serializers.IntegerField(source="category_id", help_text="An option of the main question.")
    value = serializers.IntegerField(source="value_id", help_text="Its usual option of this feature.")


class NewHint(Strict):
    category = whole(high=2**63 - 1, help_text="The id of an option of the main question.")
    value = whole(high=2**63 - 1, allow_null=True, help_text="The id of its usual option. Null forgets it.")


class NewHints(Strict):
    hints = NewHint(many=True, max_length=questions.MAX_OPTIONS)  # type: ignore[call-arg]


@call(MemberRole.WORKER, reply=Task)
def read_task(request: Request, project: Project) -> dict[str, Any]:
    """The instructions, questions and options that a worker is shown."""
    schema = schema_of(project)
    asked = [vars(question) | {"options": schema.offered(question)} for question in schema.questions]
    return {
        "name": project.name,
        "instructions": project.instructions,
        "questions": asked,
        "offer": schema.offer_id,
    }


@call(MANAGER, reply=QuestionShown, paged=True)
def list_questions(request: Request, project: Project) -> Any:
    """The main question, then the features."""
    return project.questions.prefetch_related("options")


@call(MANAGER, body=NewQuestion, reply=QuestionShown, status=201, bulk=True)
def add_feature(request: Request, project: Project, body: dict[str, Any]) -> Question:
    """Add a feature to a category project. Earlier answers leave it out."""
    return questions.add_question(project=project, spec=questions.QuestionSpec(**body))


@call(MANAGER, reply=QuestionShown)
def read_question(request: Request, project: Project, question_id: int) -> Question:
    """A question with all of its options."""
    return get_object_or_404(project.questions, pk=question_id)


@call(MANAGER, body=QuestionChange, reply=QuestionShown)
def rename_question(request: Request, project: Project, question_id: int, body: dict[str, Any]) -> Question:
    """Rename a question."""
    question = get_object_or_404(project.questions, pk=question_id)
    if body:
        questions.rename_question(project=project, question=question, **body)
    return question


@call(MANAGER)
def delete_feature(request: Request, project: Project, question_id: int) -> None:
    """Delete a feature. 409 once work has begun."""
    question = get_object_or_404(project.questions, pk=question_id)
    retiring.delete_feature(project=project, question=question, by=user_of(request))


@call(MANAGER, body=NewOptions, reply=QuestionShown, bulk=True)
def add_options(request: Request, project: Project, question_id: int, body: dict[str, Any]) -> Question:
    """Add the options that are new to a question."""
    question = get_object_or_404(project.questions, pk=question_id)
    questions.add_options(project=project, question=question, names=body["options"])
    return question


@call(MANAGER, reply=QuestionShown)
def sort_options(request: Request, project: Project, question_id: int) -> Question:
    """Put a question's options in alphabetical order."""
    question = get_object_or_404(project.questions, pk=question_id)
    options.sort_options(project=project, question=question)
    return question


@call(MANAGER, body=OptionChange, reply=OptionShown)
def change_option(request: Request, project: Project, option_id: int, body: dict[str, Any]) -> Option:
    """Rename, describe, move, retire or bring back an option."""
    option = _option(project, option_id)
    target: dict[str, Any] = {"project": project, "option": option}
    with writing():
        # First, since retiring locks the queue, and that comes before the project's own row.
        if body.get("retired") is True and not option.retired:
            retiring.retire_option(
                **target, by=user_of(request), release_gold=body.get("release_gold", False)
            )
        elif body.get("retired") is False and option.retired:
            retiring.restore_option(**target, by=user_of(request))
        if body.keys() & {"name", "description"}:
            options.change_option(**target, name=body.get("name"), description=body.get("description"))
        if "place" in body:
            options.move_option(**target, place=body["place"])
    return option


@call(MANAGER)
def delete_option(request: Request, project: Project, option_id: int) -> None:
    """Delete an option. 409 once work has begun: retire it instead."""
    retiring.delete_option(project=project, option=_option(project, option_id), by=user_of(request))


@call(MANAGER, files=Example, reply=OptionShown)
def set_example(request: Request, project: Project, option_id: int) -> Option:
    """Upload the picture that illustrates an option."""
    option, upload = _option(project, option_id), valid(Example(data=request.data))["file"]
    pictures.set_example(project=project, option=option, upload=upload)
    return option


@call(MANAGER)
def remove_example(request: Request, project: Project, option_id: int) -> None:
    """Remove an option's picture."""
    options.set_example(project=project, option=_option(project, option_id), stored_name="")


@call(MANAGER, reply=HintShown, paged=True)
def list_hints(request: Request, project: Project, question_id: int) -> Any:
    """What you have said is this feature's usual option for each category."""
    return Hint.objects.filter(value__question=_feature(project, question_id)).order_by("category")


@call(MANAGER, body=NewHints)
def set_hints(request: Request, project: Project, question_id: int, body: dict[str, Any]) -> None:
    """Set a feature's hints. Categories that are not named keep theirs."""
    usual = {hint["category"]: hint["value"] for hint in body["hints"]}
    if len(usual) < len(body["hints"]):
        raise Refused("Name each category once.", field="hints")
    options.set_hints(project=project, feature=_feature(project, question_id), usual=usual)


def _option(project: Project, option_id: int) -> Option:
    return get_object_or_404(Option, pk=option_id, question__project=project)


def _feature(project: Project, question_id: int) -> Question:
    return get_object_or_404(project.questions, pk=question_id, kind=Question.Kind.FEATURE)
