"""Deleting a project: hidden at once, then removed in chunks so that other projects keep working."""

from datetime import timedelta
from graphlib import TopologicalSorter
from typing import Any

from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.utils import timezone

from crowdsite.accounts.models import User
from crowdsite.common.db import CHUNK, writing
from crowdsite.common.errors import Conflict
from crowdsite.common.jobs import Job
from crowdsite.consensus.models import Cloning, Deletion
from crowdsite.labeling.lifecycle import UNFINISHED, rows_of, unfinished_jobs
from crowdsite.labeling.steering import set_status
from crowdsite.projects.models import Project

LATER = timedelta(minutes=10)


def delete_project(*, project: Project, by: User) -> None:
    with writing():
        if Cloning.objects.filter(source=project, status__in=UNFINISHED).exists():
            raise Conflict("This project's items are being copied into a clone. Delete it once that is done.")
        set_status(project=project, status=Project.Status.DELETED, by=by)
        for jobs in unfinished_jobs(project.pk):
            jobs.update(
                status=Job.Status.FAILED, finished_at=timezone.now(), error="The project was deleted."
            )
        Deletion.objects.create(project_id=project.pk).send()
        # An upload or a fit that is under way may still write files.
        purge_later(project.pk)


def purge_later(project_id: int) -> None:
    """`Job.recover` sends a waiting job once its heartbeat is in the past."""
    Deletion.objects.create(project_id=project_id, heartbeat_at=timezone.now() + LATER)


def purge(job: Deletion) -> None:
    project = Project.objects.filter(pk=job.project_id)
    if project.exclude(status=Project.Status.DELETED).exists():
        return
    # A guest's account belongs to this one project, and may carry a Prolific id.
    guests = User.objects.filter(is_guest=True, memberships__project=job.project_id)
    tables = rows_of(job.project_id)
    order = TopologicalSorter[Any]({model: [] for model in tables})
    for model in tables:
        if issubclass(model, Job):
            model.recover()  # lets the jobs that were failed clear away files of their own
        for field in model._meta.concrete_fields:
            if field.related_model in tables and field.related_model is not model:
                order.add(field.related_model, model)
    for rows in [guests, *(tables[model] for model in order.static_order()), project]:
        _delete_in_chunks(job, rows)
    for folder in ("projects", "fits"):
        _delete_folder(f"{folder}/{job.project_id}")


def _delete_in_chunks(job: Deletion, rows: QuerySet[Any]) -> None:
    while chunk := list(rows.order_by().values_list("pk", flat=True)[:CHUNK]):
        with writing():
            job.record()
            rows.model._base_manager.filter(pk__in=chunk).only("pk").delete()


def _delete_folder(folder: str) -> None:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    for name in files:
        default_storage.delete(f"{folder}/{name}")
    for name in folders:
        _delete_folder(f"{folder}/{name}")
    default_storage.delete(folder)
