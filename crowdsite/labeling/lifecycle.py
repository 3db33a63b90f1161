"""Pausing, archiving and bringing back a project."""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.db.models import CASCADE, Model, QuerySet

from crowdsite.accounts.models import LogEntry, User
from crowdsite.common.errors import Conflict
from crowdsite.common.jobs import Job
from crowdsite.labeling.steering import set_status
from crowdsite.projects.models import Project

UNFINISHED = [Job.Status.QUEUED, Job.Status.RUNNING]


def pause_project(*, project: Project, by: User) -> None:
    if project.status not in (Project.Status.LIVE, Project.Status.PAUSED):
        raise Conflict("Only a live project can be paused.")
    set_status(project=project, status=Project.Status.PAUSED, by=by)


def archive_project(*, project: Project, by: User) -> None:
    """Workers no longer see it. Results and downloads stay."""
    set_status(project=project, status=Project.Status.ARCHIVED, by=by)


def unarchive_project(*, project: Project, by: User) -> None:
    """It comes back closed to workers: paused, or as a draft if it was never published."""
    if project.status == Project.Status.ARCHIVED:
        was_live = LogEntry.objects.filter(project_id=project.pk, action="project live").exists()
        set_status(project=project, status=Project.Status.PAUSED if was_live else Project.Status.DRAFT, by=by)


def rows_of(project_id: int) -> dict[type[Model], QuerySet[Any]]:
    """The project's rows in each table, of any app, that belongs directly to a project."""
    return {
        model: model._base_manager.filter(**{field.name: project_id})
        for model in apps.get_models()
        for field in model._meta.concrete_fields
        if field.related_model is Project and getattr(field.remote_field, "on_delete", None) is CASCADE
    }


def unfinished_jobs(project_id: int) -> Iterator[QuerySet[Any]]:
    for model, rows in rows_of(project_id).items():
        if issubclass(model, Job):
            yield rows.filter(status__in=UNFINISHED)
