"""What workers are owed, and the record of what they were paid. The site moves no money."""

import re
from decimal import Decimal
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum

from crowdsite.accounts.audit_log import log
from crowdsite.accounts.models import User
from crowdsite.common.db import writing
from crowdsite.common.errors import Conflict, Refused
from crowdsite.consensus.models import Run, WorkerQuality
from crowdsite.projects.models import Project
from crowdsite.transfer.models import Payout, PayoutLine

EXACT_PER_UNIT, EXACT_PER_CENT = 10_000, 100
_PARTICIPANT = re.compile(r"[0-9A-Za-z][\w-]*", re.ASCII)


def amount(cents: int) -> Decimal:
    return Decimal(cents).scaleb(-2)


def due(project: Project) -> list[PayoutLine]:
    """Unsaved lines for the answers that no payout covers, at today's price.

    Parts of a cent carry over. A worker who reaches the bonus mark later gets it for earlier answers too.
    """
    price, bonus = (int((rate or 0) * EXACT_PER_UNIT) for rate in (project.price, project.bonus))
    qualities = WorkerQuality.objects.of_run(Run.current(project))
    good = set(qualities.filter(quality__gte=project.bonus_quality).values_list("member", flat=True))
    paid, lines = _paid(project), []
    people = project.members.filter(earned__gt=0).exclude(user__is_simulated=True)
    for member in people.defer("cursors").order_by("name"):
        before = paid.get(member.pk, {})
        answers = max(0, member.earned - before.get("answers_", 0)) if price else 0
        earns_bonus = bonus and member.pk in good and not member.excluded
        bonus_answers = max(0, member.earned - before.get("bonus_answers_", 0)) if earns_bonus else 0
        line = PayoutLine(member=member, answers=answers, bonus_answers=bonus_answers)
        line.exact_pay, line.exact_bonus = answers * price, bonus_answers * bonus
        line.pay = _cents(line.exact_pay + before.get("exact_pay_", 0), before.get("pay_", 0))
        line.bonus = _cents(line.exact_bonus + before.get("exact_bonus_", 0), before.get("bonus_", 0))
        if line.pay or line.bonus:
            lines.append(line)
    return lines


def record_payout(*, project: Project, by: User, after: int | None = None) -> Payout:
    """Marks all that is due as paid. `after` is how many payouts the caller knows of, to catch a repeat."""
    with writing():
        project = Project.objects.select_for_update(no_key=True).get(pk=project.pk)
        if not project.price and not project.bonus:
            raise Refused("Set a price per answer or a bonus first.", field="price")
        if after is not None and project.payouts.count() != after:
            raise Conflict("A payout was recorded a moment ago. Look at it before you record another.")
        lines = due(project)
        if not lines:
            raise Conflict("Nothing is due.")
        payout = Payout.objects.create(project=project, author=by, currency=project.currency)
        for line in lines:
            line.payout = payout
        PayoutLine.objects.bulk_create(lines)
        total = amount(sum(line.pay + line.bonus for line in lines))
        log(by, "payout recorded", f"{total} {payout.currency}", project_id=project.pk)
    return payout


def undo_payout(*, payout: Payout, by: User) -> None:
    """For one that was not paid after all: its answers are due again."""
    with writing():
        Project.objects.select_for_update(no_key=True).get(pk=payout.project_id)
        if Payout.objects.filter(project=payout.project_id, pk__gt=payout.pk).exists():
            raise Conflict("Only the latest payout can be undone.")
        log(by, "payout undone", f"payout {payout.pk}", project_id=payout.project_id)
        payout.delete()


def with_totals(project: Project) -> QuerySet[Any]:
    return project.payouts.annotate(
        workers=Count("lines"),
        answers=Sum("lines__answers", default=0),
        cents=Sum("lines__pay", default=0) + Sum("lines__bonus", default=0),
        prolific=Count("lines", filter=Q(lines__bonus__gt=0, lines__member__outside_id__gt="")),
    ).order_by("-pk")


def described(line: PayoutLine) -> dict[str, Any]:
    return {
        "worker": line.member.name,
        "prolific_id": line.member.outside_id,
        "answers": line.answers,
        "pay": str(amount(line.pay)),
        "bonus_answers": line.bonus_answers,
        "bonus": str(amount(line.bonus)),
        "total": str(amount(line.pay + line.bonus)),
    }


def payout_table(payout: Payout) -> tuple[list[str], list[list[Any]]]:
    rows = [described(line) for line in payout.lines.select_related("member").order_by("member__name")]
    header = ["worker", "prolific_id", "answers", "pay", "bonus_answers", "bonus", "total"]
    return [*header, "currency"], [[*map(row.get, header), payout.currency] for row in rows]


def prolific_bonuses(payout: Payout) -> str:
    """Headerless `participant_id,amount` lines. Only the bonus: Prolific pays a study's reward itself."""
    lines = payout.lines.filter(bonus__gt=0).order_by("member__outside_id")
    bonuses = lines.values_list("member__outside_id", "bonus")
    return "".join(f"{who},{amount(cents)}\n" for who, cents in bonuses if _PARTICIPANT.fullmatch(who))


def _paid(project: Project) -> dict[int, dict[str, Any]]:
    same_currency = Q(payout__currency=project.currency)
    sums = {f"{name}_": Sum(name) for name in ("answers", "bonus_answers")}
    for name in ("pay", "bonus", "exact_pay", "exact_bonus"):
        sums[f"{name}_"] = Sum(name, filter=same_currency, default=0)
    rows = PayoutLine.objects.filter(payout__project=project).values("member").annotate(**sums)
    return {row["member"]: dict(row) for row in rows}


def _cents(exact_ever: int, cents_paid: int) -> int:
    return max(0, (int(exact_ever) + EXACT_PER_CENT // 2) // EXACT_PER_CENT - int(cents_paid))
