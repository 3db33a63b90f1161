"""What a run does about workers: records their quality, and acts on the policy's judgement."""

import json
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import numpy as np
from django.utils import timezone

from aggregation import Consensus, policy
from crowdsite.common.db import chunks, execute_many, writing
from crowdsite.consensus import versions
from crowdsite.consensus.coding import Coded
from crowdsite.consensus.models import Run, WorkerQuality
from crowdsite.consensus.snapshot import Snapshot
from crowdsite.labeling.workers import pause
from crowdsite.projects.models import Member, MemberRole, Project

ACTIVE_WITHIN = timedelta(minutes=5)
DRIFT = 0.005
COLUMNS = ("answers", "quality", "low", "high", "hit_rate", "false_alarm_rate", "type", "community")

Judgements = Mapping[str, policy.Judgement]


def median_seconds(snapshot: Snapshot, coded: Coded) -> dict[str, float]:
    timed = snapshot.answers["seconds"] >= 0
    worker, seconds = coded.answers.worker[timed], snapshot.answers["seconds"][timed]
    # One sort for all: each worker's times land in a range of their own.
    span = float(seconds.max(initial=0)) + 1
    ordered = np.sort(worker * span + seconds)
    counts = np.bincount(worker)
    middles = np.cumsum(counts) - counts + counts // 2
    return {
        coded.answers.workers[n]: round(float(ordered[middles[n]] - n * span), 2)
        for n in np.flatnonzero(counts).tolist()
    }


def guests_of(project: Project) -> set[str]:
    return set(map(str, project.members.filter(user__is_guest=True).values_list("pk", flat=True)))


def spare_the_trusted(project: Project, judgements: Judgements) -> Judgements:
    """A pause becomes a flag for those whom a manager has vouched for."""
    spared = dict(judgements)
    for name in map(str, project.members.filter(trusted=True).values_list("pk", flat=True)):
        if name in spared and spared[name].pause:
            spared[name] = spared[name]._replace(pause="", flag=spared[name].pause)
    return spared


def write_quality(
    run: Run, consensus: Consensus, judgements: Judgements, seconds: Mapping[str, float], *, afresh: bool
) -> None:
    showing = WorkerQuality.objects.filter(project=run.project_id, until_run=None)
    before: dict[int, list[Any]] = {
        pk: rest
        for pk, *rest in showing.values_list("member", "quality", "answers", "type", "community", "flag")
    }
    rows: dict[int, dict[str, Any]] = {}
    for name, found in consensus.workers.items():
        flag = f"{judgements[name].pause} {judgements[name].flag}".strip()
        quality, *facts = before.pop(int(name), [None])
        drift = abs((found.quality or 0) - (quality or 0))
        if afresh or facts != [found.answers, found.type, found.community, flag] or drift > DRIFT:
            details = dict(vars(found))
            row = {"member_id": int(name)} | {column: details.pop(column) for column in COLUMNS}
            rows[int(name)] = row | {
                "flag": flag,
                "seconds": seconds.get(name),
                "details": json.dumps(details),
            }
    for part in chunks(rows, 500):
        versions.replace(
            run, WorkerQuality, part, {key: [rows[pk][key] for pk in part] for key in rows[part[0]]}
        )
    for part in chunks(before):
        versions.replace(run, WorkerQuality, part, {"member_id": []})


def act_on(project: Project, judgements: Judgements) -> None:
    """Pauses workers, and sets how much gold and which items each one gets."""
    present = project.members.filter(user__isnull=False, removed=False, pause_reason="").order_by("pk")
    members = [
        (member, judgements[str(member.pk)])
        for member in present.values_list(
            "pk", "role", "answered_at", "gold_share", "takes_doubtful", named=True
        )
        if str(member.pk) in judgements
    ]
    since = timezone.now() - ACTIVE_WITHIN
    strong_are_active = any(judged.strong and (m.answered_at or since) > since for m, judged in members)
    changes = []
    for member, judged in members:
        wanted = judged.gold_share, judged.strong or not strong_are_active
        if wanted != (member.gold_share, member.takes_doubtful):
            changes.append((*wanted, member.pk))
        if judged.pause and project.auto_pause and member.role == MemberRole.WORKER:
            _pause_unless_vouched_for(member.pk, judged.pause)
    for part in chunks(changes):
        with writing():
            execute_many(
                "UPDATE projects_member SET gold_share = %s, takes_doubtful = %s WHERE id = %s", part
            )


def _pause_unless_vouched_for(member_id: int, reason: str) -> None:
    with writing():
        members = Member.objects.select_for_update(no_key=True)
        if member := members.filter(pk=member_id, trusted=False, pause_reason="").first():
            pause(member=member, reason=reason, by=None)
