"""Measuring accuracy on a random sample. Verdicts stay out of every fit, so they can test it."""

import random
from dataclasses import dataclass
from statistics import fmean

from django.utils import timezone

from aggregation import policy
from crowdsite.accounts.audit_log import log
from crowdsite.accounts.models import User
from crowdsite.common.db import writing
from crowdsite.common.errors import Conflict, Refused
from crowdsite.consensus.models import AuditCheck, Result
from crowdsite.labeling.qualifying import score
from crowdsite.projects.models import Outcome, Project
from crowdsite.projects.schema import schema_of

USUAL_SIZE, LARGEST_SIZE = 30, 2000


@dataclass(frozen=True)
class Measured:
    count: int
    score: float  # accuracy, or mean F1
    low: float  # a 95% interval
    high: float
    estimate: float  # the model's mean confidence on the same items


def draw(*, project: Project, size: int = USUAL_SIZE, by: User) -> int:
    """Adds up to `size` items to the sample, from those that the model decided. Returns how many."""
    if not 1 <= size <= LARGEST_SIZE - project.audit_checks.count():
        raise Refused(f"An audit holds from 1 to {LARGEST_SIZE:,} items.", field="size")
    results = Result.objects.showing().filter(project=project, known=False, item__audit_check=None)
    hidden = [Outcome.WITHDRAWN, Outcome.ABSENT]
    pool = list(results.exclude(item__outcome__in=hidden).values_list("item", flat=True))
    if not pool:
        raise Refused("There are no results left to audit. An item needs its picture or text for that.")
    drawn = [AuditCheck(project=project, item_id=pk) for pk in random.sample(pool, min(size, len(pool)))]
    with writing():
        AuditCheck.objects.bulk_create(drawn, ignore_conflicts=True)
        log(by, "audit drawn", f"{len(drawn)} items", project_id=project.pk)
    return len(drawn)


def next_check(project: Project) -> AuditCheck | None:
    return project.audit_checks.filter(judged_at=None).select_related("item").order_by("pk").first()


def judge(*, check: AuditCheck, options: list[int], by: User) -> None:
    if check.judged_at and check.author_id != by.pk:
        raise Conflict("Someone else has judged this item, and their verdict stays.")
    check.options, check.author, check.judged_at = schema_of(check.project).check(options), by, timezone.now()
    result = Result.objects.showing().filter(item=check.item_id, known=False).one()
    check.predicted, check.confidence = (result.options, result.confidence) if result else (None, None)
    check.save()


def drop(*, check: AuditCheck, by: User) -> None:
    """For an item that cannot be seen. It is logged, since dropping hard items would flatter the results."""
    if check.judged_at:
        raise Conflict("This item has a verdict, so it stays in the audit.")
    with writing():
        check.delete()
        log(by, "audit item dropped", check.item.ref, project_id=check.project_id)


def reopen(*, check: AuditCheck) -> None:
    check.options = check.predicted = check.confidence = check.judged_at = None
    check.save()


def measured(project: Project) -> Measured | None:
    """Scores today's results. An item that a reviewer has fixed since keeps the model's last word."""
    checks = project.audit_checks.filter(judged_at__isnull=False)
    results = Result.objects.showing().filter(item__in=checks.values("item"), known=False)
    now = {row.item_id: (row.options, row.confidence) for row in results.only("item", "chosen", "confidence")}
    scores, confidences = [], []
    for check in checks:
        predicted, confidence = now.get(check.item_id, (check.predicted, check.confidence))
        if predicted is not None and confidence is not None:
            scores.append(score(project, predicted, check.options or []))
            confidences.append(confidence)
    if not scores:
        return None
    return Measured(len(scores), fmean(scores), *policy.audit_interval(scores), fmean(confidences))
