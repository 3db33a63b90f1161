"""What workers are owed, and what they were paid."""

from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import status
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from crowdsite.api.authentication import user_of
from crowdsite.api.views.data_common import managed, paginated
from crowdsite.transfer import payouts


@api_view(["GET", "POST"])
def project_payouts(request: Request, project_id: int) -> Response:
    """Lists payouts, or records all that is due as paid. 409 if nothing is due. No money moves."""
    project = managed(request, project_id)
    if request.method != "POST":
        return paginated(request, payouts.with_totals(project), _described)
    made = payouts.record_payout(project=project, by=user_of(request))
    return Response(_described(payouts.with_totals(project).get(pk=made.pk)), status.HTTP_201_CREATED)


@api_view(["GET"])
def due(request: Request, project_id: int) -> Response:
    """What the next payout would hold."""
    return paginated(request, payouts.due(managed(request, project_id)), payouts.described)


@api_view(["GET", "DELETE"])
def payout(request: Request, project_id: int, payout_id: int) -> Response:
    """DELETE undoes the latest payout, so that its answers are due again."""
    found = get_object_or_404(payouts.with_totals(managed(request, project_id)), pk=payout_id)
    if request.method != "DELETE":
        return Response(_described(found))
    payouts.undo_payout(payout=found, by=user_of(request))
    return Response(status=status.HTTP_204_NO_CONTENT)


def _described(payout: Any) -> dict[str, Any]:
    return {
        "id": payout.pk,
        "created_at": payout.created_at,
        "workers": payout.workers,
        "answers": payout.answers,
        "total": str(payouts.amount(payout.cents)),
        "currency": payout.currency,
    }
