"""What a run does about workers: records their quality, and acts on the policy's judgement."""

import json
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import numpy as np
from django.utils import timezone

from aggregation import Consensus, policy
from aggregation.quality import worker_quality
from crowdsite.common.db import chunks, execute_many, writing
from crowdsite.consensus import versions
from crowdsite.consensus.coding import Coded
from crowdsite.consensus.models import Run, WorkerQuality
from crowdsite.consensus.snapshot import Snapshot
from crowdsite.labeling.workers import pause
from crowdsite.projects.models import Member, MemberRole, Project

ACTIVE_WITHIN = timedelta(minutes=5)
MOVED = 0.1  # of a worker's answers
RECORD = ("member", "answers", "community", "flag")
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
    run: Run, consensus: Consensus, judgements: Judgements, seconds: Mapping[str, float], *, everyone: bool
) -> None:
    """Unless it is for `everyone`, measures only new workers and those whose record has moved."""
    answers = consensus.answers
    showing = WorkerQuality.objects.filter(project=run.project_id, until_run=None)
    before = {str(row.member): row for row in showing.values_list(*RECORD, named=True)}
    flags = {name: f"{judged.pause} {judged.flag}".strip() for name, judged in judgements.items()}

    def has_moved(name: str, count: int) -> bool:
        row = before.get(name)
        return row is None or row.flag != flags[name] or abs(count - row.answers) > MOVED * row.answers

    counts = np.bincount(answers.worker, minlength=len(answers.workers)).tolist()
    moved = np.array(list(map(has_moved, answers.workers, counts)), bool)
    rows: dict[int, dict[str, Any]] = {}
    for name, found in (consensus.workers if everyone else worker_quality(consensus, moved)).items():
        details = dict(vars(found))
        if not everyone:  # communities take the whole crowd to tell
            details["community"] = before[name].community if name in before else None
        row = {"member_id": int(name)} | {column: details.pop(column) for column in COLUMNS}
        rows[int(name)] = row | {
            "flag": flags[name],
            "seconds": seconds.get(name),
            "details": json.dumps(details),
        }
    for part in chunks(rows, 500):
        versions.replace(
            run, WorkerQuality, part, {key: [rows[pk][key] for pk in part] for key in rows[part[0]]}
        )
    for part in chunks(map(int, before.keys() - answers.workers)):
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
