"""Results, and the answers that they came from."""

from typing import Any

from django.db.models import Count
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request

from crowdsite.api.calls import call
from crowdsite.api.paging import Counted
from crowdsite.api.shapes import Parameters, Query, Shape, Values
from crowdsite.consensus.explaining import weights_of_answers
from crowdsite.consensus.filters import FEATURE, ORDERS, filter_results, filters_in, known_total
from crowdsite.consensus.models import Result, Run
from crowdsite.consensus.votes import pulls_of, verdicts_of, votes_on
from crowdsite.labeling.leases import picture_address
from crowdsite.labeling.models import Answer
from crowdsite.projects.models import Item, MemberRole, Project, Truth
from crowdsite.projects.schema import schema_of

REVIEWER = MemberRole.REVIEWER


def described(about: str) -> serializers.CharField:
    """A parameter that a service reads and checks, in the same way as for the pages."""
    return serializers.CharField(required=False, allow_blank=True, help_text=about)


class ResultFilters(Parameters):
    prefix = FEATURE

    label = described("An option of the main question. For a feature, use `feature:NAME=OPTION`.")  # type: ignore[assignment]
    min_confidence = described("From 0 to 1.")
    max_confidence = described("From 0 to 1.")
    disputed = described("1 or 0: whether the workers disagree.")
    differs = described("1 or 0: whether a plain vote would give another result.")
    tied = described("1 or 0.")
    q = described("Text to seek in refs and texts.")


class ResultSearch(ResultFilters, Query):
    order = serializers.ChoiceField(list(ORDERS), default="added")


class Content(Shape):
    id = serializers.IntegerField()
    ref = serializers.CharField()
    text = serializers.CharField(allow_blank=True)
    image_url = serializers.SerializerMethodField(help_text="An uploaded picture's path takes your token.")
    extra = serializers.DictField(help_text="The other columns that came with it.")

    def get_image_url(self, item: Item) -> str:
        return picture_address(item.key, item.picture, item.image_url)


class ResultShown(serializers.ModelSerializer[Result]):
    item = Content()
    values = Values(source="options")
    confidence = serializers.FloatField(
        help_text="The chance that a category is right, or a set's expected F1."
    )
    probabilities = serializers.SerializerMethodField(help_text="By question and option, but for the least.")
    feature_confidence = serializers.SerializerMethodField()

    class Meta:
        model = Result
        fields = [
            *("item", "values", "confidence", "feature_confidence", "probabilities", "answers"),
            *("agreement", "differs_from_vote", "tied", "known"),
        ]

    def get_probabilities(self, result: Result) -> dict[str, dict[str, float]]:
        schema = schema_of(self.context["project"])
        by_question: dict[int, dict[str, float]] = {question.pk: {} for question in schema.questions}
        for pk, chance in result.probabilities.items():
            if option := schema.options.get(int(pk)):
                by_question[option.question_id][option.name] = chance
        return {question.name: by_question[question.pk] for question in schema.questions}

    def get_feature_confidence(self, result: Result) -> dict[str, float]:
        found, features = result.feature_confidence, schema_of(self.context["project"]).features
        return {question.name: found[str(question.pk)] for question in features if str(question.pk) in found}


class TruthShown(serializers.ModelSerializer[Truth]):
    item = Content()
    values = Values(source="options")
    author = serializers.CharField(allow_null=True)

    class Meta:
        model = Truth
        fields = ["item", "values", "use", "explanation", "author", "created_at"]


class Case(Shape):
    item = Content()
    result = ResultShown(allow_null=True)
    truth = TruthShown(allow_null=True, help_text="Gold or a decision.")
    skips = serializers.DictField(child=serializers.IntegerField(), help_text="By reason.")
    weights = serializers.DictField(
        child=serializers.FloatField(), help_text="By worker id: the log-odds that their answer adds."
    )


class AnswerShown(serializers.ModelSerializer[Answer]):
    item_id = serializers.IntegerField()
    item = serializers.CharField(source="item.ref")
    worker_id = serializers.IntegerField(source="member_id")
    worker = serializers.CharField(source="member.name")
    excluded = serializers.BooleanField(source="member.excluded")
    values = Values(source="options")

    class Meta:
        model = Answer
        fields = [
            *("item_id", "item", "worker_id", "worker", "values", "purpose", "excluded", "extra"),
            *("imported", "seconds", "created_at", "revised_at"),
        ]


@call(REVIEWER, query=ResultSearch, reply=ResultShown, paged=True)
def list_results(request: Request, project: Project, query: dict[str, Any]) -> Any:
    """The latest run's results. For all of a large project at one moment, download them instead."""
    run, filters = Run.current(project), filters_in(request.query_params.dict())
    rows = filter_results(Result.objects.of_run(run), filters)
    rows = rows.select_related("item").order_by(*ORDERS[query["order"]])
    total = known_total(run, schema_of(project), filters) if run else None
    return rows if total is None else Counted(rows, total)


@call(REVIEWER, reply=Case)
def read_result(request: Request, project: Project, item_id: int) -> dict[str, Any]:
    """One item's result, with how much each answer counted."""
    item, run = get_object_or_404(project.items, pk=item_id), Run.current(project)
    result = Result.objects.of_run(run).filter(item=item).one()
    main = verdicts_of(schema_of(project), result, votes_on([item.pk])[item.pk])[0]
    given = dict(item.answers.counted().values_list("member", "options"))
    return {
        "item": item,
        "result": result,
        "truth": Truth.objects.filter(item=item).first(),
        "skips": dict(item.skips.values_list("reason").annotate(count=Count("*")).order_by("reason")),
        "weights": pulls_of(main, given, weights_of_answers(item, run) if result else {})[1],
    }


@call(REVIEWER, reply=AnswerShown, paged=True)
def list_answers_to_item(request: Request, project: Project, item_id: int) -> Any:
    """Every answer to one item, excluded ones too."""
    item = get_object_or_404(project.items, pk=item_id)
    return item.answers.select_related("member").order_by("pk")


@call(REVIEWER, reply=AnswerShown, paged=True)
def list_answers_of_worker(request: Request, project: Project, member_id: int) -> Any:
    """Every answer of one worker."""
    member = get_object_or_404(project.members, pk=member_id)
    return member.answers.select_related("item").order_by("pk")
