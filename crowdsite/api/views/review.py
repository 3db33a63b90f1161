"""The review queue, decisions and audits."""

from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request

from crowdsite.api.authentication import user_of
from crowdsite.api.calls import call
from crowdsite.api.paging import Counted
from crowdsite.api.shapes import Query, Shape, Strict, Values, whole
from crowdsite.api.views.results import Content, ResultShown, TruthShown
from crowdsite.consensus import audits, reviewing
from crowdsite.consensus.models import AuditCheck
from crowdsite.projects.models import MemberRole, Project, Truth
from crowdsite.projects.schema import schema_of

REVIEWER = MemberRole.REVIEWER


class Verdict(Strict):
    values = Values()


class Decision(Verdict):
    use = serializers.ChoiceField(Truth.Use.values, default=Truth.Use.DECISION.value)
    explanation = serializers.CharField(default="", allow_blank=True, help_text="Shown in training.")


class Measured(Shape):
    count = serializers.IntegerField()
    score = serializers.FloatField(help_text="Accuracy, or mean F1.")
    low = serializers.FloatField(help_text="Of a 95% interval.")
    high = serializers.FloatField()
    estimate = serializers.FloatField(help_text="The model's mean confidence on the same items.")


class Audit(Shape):
    drawn = serializers.IntegerField()
    left = serializers.IntegerField(help_text="Without a verdict yet.")
    measured = Measured(allow_null=True)


class Draw(Strict):
    size = whole(high=audits.LARGEST_SIZE, default=audits.USUAL_SIZE)


class CheckSearch(Query):
    judged = serializers.BooleanField(required=False)


class AuditCheckShown(serializers.ModelSerializer[AuditCheck]):
    item = Content()
    values = Values(source="options", allow_null=True)

    class Meta:
        model = AuditCheck
        fields = ["id", "item", "values", "judged_at"]


@call(REVIEWER, reply=ResultShown, paged=True)
def list_queue(request: Request, project: Project) -> Any:
    """Undecided results, those first whose review helps most."""
    return Counted(reviewing.review_queue(project), reviewing.queue_length(project))


@call(REVIEWER, reply=TruthShown, paged=True)
def list_decisions(request: Request, project: Project) -> Any:
    """What reviewers have decided, newest first."""
    return project.truths.filter(reviewed=True).select_related("item", "author").order_by("-pk")


@call(REVIEWER, body=Decision, reply=TruthShown)
def decide(request: Request, project: Project, item_id: int, body: dict[str, Any]) -> Truth:
    """Fix an item's result. As gold, it also tests or trains workers."""
    item, options = get_object_or_404(project.items, pk=item_id), schema_of(project).parse(body.pop("values"))
    reviewing.decide(item=item, options=options, by=user_of(request), **body)
    return get_object_or_404(project.truths, item=item)


@call(REVIEWER)
def undo_decision(request: Request, project: Project, item_id: int) -> None:
    """Let the model decide an item again."""
    reviewing.undo(item=get_object_or_404(project.items, pk=item_id), by=user_of(request))


@call(REVIEWER, reply=Audit)
def read_audit(request: Request, project: Project) -> dict[str, Any]:
    """The accuracy that was measured on a random sample."""
    return _audit(project)


@call(REVIEWER, body=Draw, reply=Audit, status=201)
def draw_audit(request: Request, project: Project, body: dict[str, Any]) -> dict[str, Any]:
    """Add random items to the sample."""
    audits.draw(project=project, by=user_of(request), **body)
    return _audit(project)


@call(REVIEWER, query=CheckSearch, reply=AuditCheckShown, paged=True)
def list_checks(request: Request, project: Project, query: dict[str, Any]) -> Any:
    """The sample, without the model's results, so that they cannot sway a verdict."""
    checks = project.audit_checks.select_related("item").order_by("pk")
    return checks.filter(judged_at__isnull=not query["judged"]) if "judged" in query else checks


@call(REVIEWER, body=Verdict, reply=AuditCheckShown)
def judge(request: Request, project: Project, check_id: int, body: dict[str, Any]) -> AuditCheck:
    """Give the right answer of a sampled item. It tests the results, and never changes them."""
    check = get_object_or_404(project.audit_checks, pk=check_id)
    audits.judge(check=check, options=schema_of(project).parse(body["values"]), by=user_of(request))
    return check


@call(REVIEWER)
def take_back_verdict(request: Request, project: Project, check_id: int) -> None:
    """Take a verdict back. The item stays in the sample."""
    audits.reopen(check=get_object_or_404(project.audit_checks, pk=check_id))


@call(REVIEWER)
def drop_check(request: Request, project: Project, check_id: int) -> None:
    """Take an item that cannot be seen out of the sample."""
    audits.drop(check=get_object_or_404(project.audit_checks, pk=check_id), by=user_of(request))


def _audit(project: Project) -> dict[str, Any]:
    checks = project.audit_checks
    left = checks.filter(judged_at=None).count()
    return {"drawn": checks.count(), "left": left, "measured": audits.measured(project)}
