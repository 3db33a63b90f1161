"""How far a project has come, from live counts."""

from dataclasses import dataclass

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from crowdsite.common.db import query
from crowdsite.labeling.models import Answer, Skip
from crowdsite.projects.models import Item, Member, MemberRole, Outcome, Project

# Managers can label too, but count as workers only once they have.
ABLE = (
    Q(user__is_active=True, removed=False, excluded=False, pause_reason="")
    & (Q(role=MemberRole.WORKER) | Q(earned__gt=0))
    & (Q(quota=None) | Q(quota__gt=F("earned")))
)
_commonest: dict[int, str] = {}  # by project: the outcome that most items had at the last count


@dataclass(frozen=True)
class Progress:
    items: int
    outcomes: dict[str, int]  # items by `Outcome`, with every value present
    answers: int  # as many as the export holds
    spent: int  # given on this site, gold and excluded answers too
    excluded_answers: int
    workers: int  # who have answered
    able_workers: int  # who could answer now

    @property
    def open(self) -> int:
        return self.outcomes[Outcome.OPEN]

    @property
    def finished(self) -> int:
        return self.items - self.open

    @property
    def share_finished(self) -> float:
        return self.finished / self.items if self.items else 0.0


def progress_of(project: Project) -> Progress:
    outcomes = _count_outcomes(project.pk)
    totals = project.members.aggregate(
        answers_=Sum("answered", filter=Q(excluded=False), default=0),
        spent=Sum("earned", default=0),
        excluded_answers=Sum("answered", filter=Q(excluded=True), default=0),
        workers=Count("pk", filter=Q(answered__gt=0, excluded=False)),
        able_workers=Count("pk", filter=ABLE),
    )
    return Progress(sum(outcomes.values()), outcomes, totals.pop("answers_"), **totals)


def _count_outcomes(project_id: int) -> dict[str, int]:
    """The commonest outcome is not counted: it is what the others leave. A wrong guess only costs time."""
    rest = _commonest.get(project_id, Outcome.OPEN.value)
    names = [name for name in Outcome.values if name != rest]
    # One count per range of the index is three times faster on SQLite than grouping.
    each = ["(SELECT COUNT(*) FROM projects_item WHERE project_id = %s AND outcome = %s)"] * len(names)
    [(size, *counts)] = query(
        f"SELECT size, {', '.join(each)} FROM labeling_queue WHERE project_id = %s",
        *(cell for name in names for cell in (project_id, name)),
        project_id,
    )
    found = dict(zip(names, counts, strict=True)) | {rest: size - sum(counts)}
    _commonest[project_id] = max(found, key=found.__getitem__)
    return {name: found[name] for name in Outcome.values}


def lacks_workers(project: Project, progress: Progress) -> bool:
    """Whether some open item wants more answers than the able workers have left to give it."""
    able, items = progress.able_workers, project.items.filter(outcome=Outcome.OPEN)
    if not progress.open:
        return False
    if able < project.max_answers and _is_short(project, able, items.filter(wanted__gt=able)):
        return True
    # Among the other items, only one that many have skipped can run out of workers.
    skipped = project.skips.values("item").annotate(count=Count("*"))
    often = skipped.filter(count__gt=able - project.max_answers).values("item")
    return _is_short(project, able, Item.objects.filter(pk__in=often, outcome=Outcome.OPEN))


def _is_short(project: Project, able: int, items: QuerySet[Item]) -> bool:
    workers = Member.objects.filter(ABLE, project=project).values("pk")

    def used_up(model: type[Answer | Skip]) -> Coalesce:
        rows = model.objects.filter(Exists(workers.filter(pk=OuterRef("member"))), item=OuterRef("pk"))
        return Coalesce(Subquery(rows.values("item").annotate(count=Count("*")).values("count")), 0)

    return items.filter(wanted__gt=F("answered") + able - used_up(Answer) - used_up(Skip)).exists()
