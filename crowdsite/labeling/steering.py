"""A project's life: making it, changing its settings, opening and closing it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import F

from aggregation import methods_for, policy
from crowdsite.accounts.audit_log import log
from crowdsite.accounts.models import User
from crowdsite.common.checks import save_checked
from crowdsite.common.db import writing
from crowdsite.common.errors import Conflict, Refused
from crowdsite.labeling.leases import lapse
from crowdsite.labeling.models import Lease, Queue
from crowdsite.labeling.qualifying import start_over
from crowdsite.labeling.queue import NO_CONTENT, lock_queue, reconsider, reconsider_all
from crowdsite.projects.access import require_requester
from crowdsite.projects.members import add_member
from crowdsite.projects.models import Item, MemberRole, Project, Question
from crowdsite.projects.questions import QuestionSpec, add_question

LIMITS = {"min_answers", "max_answers"}
AFFECT_RUNS = LIMITS | {"method", "target_confidence", "budget", "auto_pause"}
SETTINGS = AFFECT_RUNS | {
    "name",
    "instructions",
    "entry_test_size",
    "pass_mark",
    "price",
    "currency",
    "bonus",
    "bonus_quality",
}


def create_project(*, owner: User, questions: Sequence[QuestionSpec], **settings: Any) -> Project:
    require_requester(owner)
    main = [spec for spec in questions if spec.kind != Question.Kind.FEATURE]
    if len(main) != 1 or main[0].kind not in Project.Kind.values:
        raise Refused("A project needs one main question: a label set or a category.", field="questions")
    project = Project(
        owner=owner,
        kind=main[0].kind,
        min_answers=policy.DEFAULT_MIN_ANSWERS,
        max_answers=policy.DEFAULT_MAX_ANSWERS,
        target_confidence=policy.DEFAULT_TARGET,
    )
    _assign(project, settings)
    with writing():
        save_checked(project)
        Queue.objects.create(project=project)
        for spec in sorted(questions, key=lambda spec: spec.kind == Question.Kind.FEATURE):
            add_question(project=project, spec=spec)
        add_member(project=project, user=owner, role=MemberRole.MANAGER, by=owner)
    return project


def change_settings(*, project: Project, **settings: Any) -> None:
    """New answer limits hold as soon as this returns."""
    with writing():
        queue = lock_queue(project.pk)  # a run checks the revision under this lock before it writes its plan
        project.refresh_from_db()
        changed = _assign(project, settings)
        save_checked(project, only=sorted(changed))
        if changed & AFFECT_RUNS:
            Project.objects.filter(pk=project.pk).update(revision=F("revision") + 1)
        if "entry_test_size" in changed:
            start_over(project, queue)
    if changed & LIMITS:
        reconsider_all(project)


def publish(*, project: Project, by: User) -> None:
    if project.status == Project.Status.ARCHIVED:
        raise Conflict("This project is archived. Bring it back first.")
    if not project.items.exclude(NO_CONTENT).exists():
        raise Refused("Add at least one image or text before publishing.")
    set_status(project=project, status=Project.Status.LIVE, by=by)


def set_status(*, project: Project, status: str, by: User) -> None:
    with writing():
        others = Project.objects.filter(pk=project.pk).exclude(status__in=[status, Project.Status.DELETED])
        if others.update(status=status):
            log(by, f"project {status}", project.name, project_id=project.pk)
    project.status = status


def set_withdrawn(*, item: Item, withdrawn: bool, by: User) -> None:
    """A withdrawn item is no longer handed out. Its answers and result stay."""
    with writing():
        queue = lock_queue(item.project_id)
        if withdrawn:
            lapse(queue, Lease.objects.filter(item=item))
        item.withdrawn = withdrawn
        item.save(update_fields=["withdrawn"])
        reconsider(item.project, [item.pk])
        log(by, "item withdrawn" if withdrawn else "item put back", item.ref, project_id=item.project_id)


def _assign(project: Project, settings: Mapping[str, Any]) -> set[str]:
    """Sets the values and returns the names that changed. One answer limit alone moves the other aside."""
    if unknown := settings.keys() - SETTINGS:
        raise TypeError(f"Not a project's settings: {sorted(unknown)}")
    fewest = settings.get("min_answers", min(project.min_answers, settings.get("max_answers", 1000)))
    most = settings.get("max_answers", max(project.max_answers, fewest))
    if fewest > most:
        raise Refused("The fewest answers per item cannot be more than the most.", field="min_answers")
    methods = methods_for(project.answer_kind)
    if settings.get("method", project.method) not in methods:
        raise Refused(f"The method is one of: {', '.join(methods)}.", field="method")
    settings = {**settings, "min_answers": fewest, "max_answers": most}
    if "currency" in settings:
        settings["currency"] = _currency(settings["currency"])
    changed = {name for name, value in settings.items() if getattr(project, name) != value}
    for name in changed:
        setattr(project, name, settings[name])
    return changed


def _currency(text: str) -> str:
    if not re.fullmatch("[A-Za-z]{3}", code := text.strip()):
        raise Refused("Give a three-letter code, such as USD or EUR.", field="currency")
    return code.upper()
