"""Reviewers' decisions, and the order in which they help most."""

from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, QuerySet

from crowdsite.accounts.models import User
from crowdsite.common.db import writing
from crowdsite.common.errors import Conflict
from crowdsite.consensus.models import Result, Run
from crowdsite.labeling.queue import lock_queue
from crowdsite.labeling.truths import NewTruth, remove_truth, set_truths
from crowdsite.projects.access import role_in
from crowdsite.projects.models import Item, MemberRole, Outcome, Project, Truth


def review_queue(project: Project) -> QuerySet[Result]:
    # As an outer join, PostgreSQL would expect few undecided items, and sort them all.
    undecided = ~Exists(Truth.objects.filter(item=OuterRef("item")))
    results = Result.objects.of_run(Run.current(project)).filter(undecided, item__withdrawn=False)
    return results.select_related("item").order_by("-review_value", "-pk")


def queue_length(project: Project) -> int:
    """The run has counted its results, and only few of them are out of the queue."""
    run = Run.current(project)
    aside = project.items.filter(outcome__in=[Outcome.KNOWN, Outcome.WITHDRAWN])
    have_results = Exists(Result.objects.of_run(run).filter(item=OuterRef("pk")))
    return run.items - aside.filter(have_results).count() if run else 0


def decide(
    *,
    item: Item,
    options: list[int],
    use: str = Truth.Use.DECISION,
    explanation: str = "",
    seen: int | None = None,
    by: User,
) -> None:
    """Fixes the item's result and feeds the next fit. As gold, it also tests or trains workers.

    `seen` is the id of the truth that the reviewer was shown, or 0 for none. Another's later one then stays.
    """
    with writing():
        lock_queue(item.project_id)
        old = Truth.objects.filter(item=item).first()
        if old and seen not in (None, old.pk) and old.author_id != by.pk:
            raise Conflict("Someone else has just decided this item. Their decision is shown, and stays.")
        _require_right_to_change(item, by)
        stays_uploaded = old is not None and not old.reviewed and use != Truth.Use.DECISION
        truth = NewTruth(item.pk, options, explanation)
        set_truths(project=item.project, truths=[truth], use=use, reviewed=not stays_uploaded, by=by)


def undo(*, item: Item, by: User) -> None:
    _require_right_to_change(item, by)
    remove_truth(item=item, by=by)


def _require_right_to_change(item: Item, user: User) -> None:
    uploaded = Truth.objects.filter(item=item, reviewed=False).exists()
    if uploaded and role_in(user, item.project_id) != MemberRole.MANAGER:
        raise PermissionDenied("Only a manager can change uploaded gold.")
