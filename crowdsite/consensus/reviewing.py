"""Reviewers' decisions, and the order in which they help most."""

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from crowdsite.accounts.models import User
from crowdsite.consensus.models import Result, Run
from crowdsite.labeling.truths import NewTruth, remove_truth, set_truths
from crowdsite.projects.access import role_in
from crowdsite.projects.models import Item, MemberRole, Project, Truth


def review_queue(project: Project) -> QuerySet[Result]:
    results = Result.objects.of_run(Run.current(project)).filter(item__truth=None, item__withdrawn=False)
    return results.select_related("item").order_by("-review_value", "-pk")


def decide(
    *, item: Item, options: list[int], use: str = Truth.Use.DECISION, explanation: str = "", by: User
) -> None:
    """Fixes the item's result and feeds the next fit. As gold, it also tests or trains workers."""
    _require_right_to_change(item, by)
    truth = NewTruth(item.pk, options, explanation)
    set_truths(project=item.project, truths=[truth], use=use, reviewed=True, by=by)


def undo(*, item: Item, by: User) -> None:
    _require_right_to_change(item, by)
    remove_truth(item=item, by=by)


def _require_right_to_change(item: Item, user: User) -> None:
    uploaded = Truth.objects.filter(item=item, reviewed=False).exists()
    if uploaded and role_in(user, item.project_id) != MemberRole.MANAGER:
        raise PermissionDenied("Only a manager can change uploaded gold.")
