"""What workers are owed, and what they were paid."""

from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request

from crowdsite.api.authentication import user_of
from crowdsite.api.calls import call
from crowdsite.api.paging import Loaded
from crowdsite.api.shapes import Shape
from crowdsite.projects.models import MemberRole, Project
from crowdsite.transfer import payouts

MANAGER = MemberRole.MANAGER


class Payout(Shape):
    id = serializers.IntegerField()
    created_at = serializers.DateTimeField()
    workers = serializers.IntegerField()
    answers = serializers.IntegerField()
    total = serializers.SerializerMethodField()
    currency = serializers.CharField()

    def get_total(self, payout: Any) -> str:
        return str(payouts.amount(payout.cents))


class Due(Shape):
    worker = serializers.CharField()
    prolific_id = serializers.CharField(allow_blank=True)
    answers = serializers.IntegerField()
    pay = serializers.CharField()
    bonus_answers = serializers.IntegerField()
    bonus = serializers.CharField()
    total = serializers.CharField()


@call(MANAGER, reply=Payout, paged=True)
def list_payouts(request: Request, project: Project) -> Any:
    """What has been recorded as paid."""
    return payouts.with_totals(project)


@call(MANAGER, reply=Payout, status=201)
def record_payout(request: Request, project: Project) -> Any:
    """Record all that is due as paid. 409 if nothing is due. No money moves."""
    made = payouts.record_payout(project=project, by=user_of(request))
    return payouts.with_totals(project).get(pk=made.pk)


@call(MANAGER, reply=Due, paged=True)
def due(request: Request, project: Project) -> Loaded:
    """What the next payout would hold."""
    return Loaded(payouts.due(project), lambda lines: list(map(payouts.described, lines)))


@call(MANAGER, reply=Payout)
def read_payout(request: Request, project: Project, payout_id: int) -> Any:
    """One payout's totals."""
    return get_object_or_404(payouts.with_totals(project), pk=payout_id)


@call(MANAGER)
def undo_payout(request: Request, project: Project, payout_id: int) -> None:
    """Undo the latest payout, so that its answers are due again."""
    payouts.undo_payout(payout=get_object_or_404(project.payouts, pk=payout_id), by=user_of(request))
