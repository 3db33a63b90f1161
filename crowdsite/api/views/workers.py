"""Workers' measured quality, and what a manager can do about them."""

from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request

from crowdsite.api.authentication import user_of
from crowdsite.api.calls import call
from crowdsite.api.paging import Loaded
from crowdsite.api.shapes import Search, Shape, Strict
from crowdsite.consensus.models import Run, WorkerQuality
from crowdsite.consensus.roster import COLUMNS, MEASURES, STANDINGS, Roster
from crowdsite.labeling import workers
from crowdsite.projects.models import Member, MemberRole, Project

REVIEWER, MANAGER = MemberRole.REVIEWER, MemberRole.MANAGER


class Measures(serializers.ModelSerializer[WorkerQuality]):
    class Meta:
        model = WorkerQuality
        fields = ["answers", *MEASURES, "low", "high", "flag"]


class AllMeasures(Measures):
    details = serializers.DictField(help_text="By label and by feature, and the commonest confusions.")

    class Meta(Measures.Meta):
        fields = [*Measures.Meta.fields, "details"]


class Worker(Shape):
    id = serializers.IntegerField(source="member.pk")
    name = serializers.CharField(source="member.name")
    simulated = serializers.BooleanField()
    answered = serializers.IntegerField(source="member.answered")
    pause_reason = serializers.CharField(source="member.pause_reason", help_text="Empty unless paused.")
    excluded = serializers.BooleanField(source="member.excluded")
    measured = Measures(allow_null=True, help_text="By the latest run. Null if it saw no answer of theirs.")


class WorkerInFull(Worker):
    measured = AllMeasures(allow_null=True)


class WorkerSearch(Search):
    show = serializers.ChoiceField(STANDINGS, required=False)
    sort = serializers.ChoiceField(
        [sign + name for name in COLUMNS + MEASURES for sign in ("", "-")], default="name"
    )


class Pause(Strict):
    reason = serializers.CharField(default="", allow_blank=True, help_text="The worker reads it too.")


@call(REVIEWER, query=WorkerSearch, reply=Worker, paged=True)
def list_workers(request: Request, project: Project, query: dict[str, Any]) -> Loaded:
    """Every worker, with their quality."""
    roster, sort = Roster(project, Run.current(project)), query["sort"]
    members = roster.standing(query["show"]) if "show" in query else roster.members
    ids = roster.ids_in_order(
        members.filter(name__icontains=query["q"]), sort.removeprefix("-"), descending=sort.startswith("-")
    )
    return Loaded(ids, lambda page: [_worker(*pair) for pair in roster.with_quality(page)])


@call(REVIEWER, reply=WorkerInFull)
def read_worker(request: Request, project: Project, member_id: int) -> dict[str, Any]:
    """One worker, with their quality by label."""
    return _in_full(project, get_object_or_404(project.members, pk=member_id))


@call(MANAGER, body=Pause, reply=Worker)
def pause_worker(request: Request, project: Project, member_id: int, body: dict[str, Any]) -> dict[str, Any]:
    """Give a worker no more items. Their answers still count."""
    member = get_object_or_404(project.members, pk=member_id)
    workers.pause(member=member, reason=body["reason"], by=user_of(request))
    return _in_full(project, member)


@call(MANAGER, reply=Worker)
def resume_worker(request: Request, project: Project, member_id: int) -> dict[str, Any]:
    """Lift a pause. From now on, runs only flag this worker."""
    member = get_object_or_404(project.members, pk=member_id)
    workers.resume(member=member, by=user_of(request))
    return _in_full(project, member)


@call(MANAGER, reply=Worker)
def exclude_worker(request: Request, project: Project, member_id: int) -> dict[str, Any]:
    """Leave a worker's answers out of results and exports, from the next run on."""
    return _set_excluded(request, project, member_id, excluded=True)


@call(MANAGER, reply=Worker)
def restore_worker(request: Request, project: Project, member_id: int) -> dict[str, Any]:
    """Count an excluded worker's answers again."""
    return _set_excluded(request, project, member_id, excluded=False)


def _set_excluded(request: Request, project: Project, member_id: int, *, excluded: bool) -> dict[str, Any]:
    member = get_object_or_404(project.members, pk=member_id)
    workers.set_excluded(member=member, excluded=excluded, by=user_of(request))
    return _in_full(project, member)


def _in_full(project: Project, member: Member) -> dict[str, Any]:
    return _worker(member, WorkerQuality.objects.of_run(Run.current(project)).filter(member=member).first())


def _worker(member: Member, quality: WorkerQuality | None) -> dict[str, Any]:
    return {
        "member": member,
        "simulated": bool(member.user and member.user.is_simulated),
        "measured": quality,
    }
