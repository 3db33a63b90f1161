"""Starting an import, answering its question and stopping it."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import F
from django.http import Http404
from django.utils import timezone

from aggregation.text import quoted
from crowdsite.accounts.models import User
from crowdsite.common.codes import new_key
from crowdsite.common.db import writing
from crowdsite.common.errors import Conflict, Refused
from crowdsite.projects import access
from crowdsite.projects.models import MemberRole, Project
from crowdsite.transfer.importing.asking import checked_choices
from crowdsite.transfer.models import Import, Upload
from crowdsite.transfer.zips import MAX_FILES, is_clutter, tidy_path

MAX_BYTES = 20 * 2**30


def get_import(user: User, import_id: int) -> Import:
    """For the project's managers, and before there is a project for the one who began it."""
    job = Import.objects.filter(pk=import_id).first()
    if job and job.project_id:
        job.project = access.get_project(user, job.project_id, MemberRole.MANAGER)
    elif job is None or not (user.is_admin or job.author_id == user.pk):
        raise Http404
    return job


def open_import(
    *,
    project: Project | None,
    kind: str,
    by: User,
    files: Sequence[File],
    paths: Sequence[str] = (),
    choices: Mapping[str, Any] | None = None,
    **options: bool,
) -> Import:
    """Keeps the files until `start`. With no project, the import makes one from its file."""
    if project is None:
        access.require_requester(by)
    elif kind not in (Import.Kind.ITEMS, Import.Kind.ANSWERS, Import.Kind.GOLD):
        raise Refused("An import brings items, answers or gold.", field="kind")
    if not files:
        raise Refused("Choose a file first.", field="files")
    if kind != Import.Kind.ITEMS and len(files) > 1:
        raise Refused("Import one file at a time.", field="files")
    job = Import(project=project, kind=kind, author=by, makes_project=project is None, **options)
    job.choices = checked_choices(job, choices or {})
    _keep(job, files, paths)
    return job


def add_files(*, job: Import, files: Sequence[File], paths: Sequence[str] = ()) -> None:
    """For more files than one request can carry."""
    if job.kind != Import.Kind.ITEMS:
        raise Refused("Import one file at a time.", field="files")
    _keep(job, files, paths)


def start(job: Import, *, send: bool = True) -> None:
    """Unless it is sent to the background worker, the caller runs it."""
    with writing():
        waiting = Import.objects.filter(pk=job.pk, status=Import.OPEN)
        if waiting.update(status=Import.Status.QUEUED, heartbeat_at=timezone.now()) and send:
            job.send()
    job.refresh_from_db()


def answer_question(*, job: Import, choices: Mapping[str, Any], skip_file: bool = False) -> None:
    """Replaces the choices, or gives up on the file that the question is about, and carries on."""
    chosen = {} if skip_file else checked_choices(job, choices)
    with writing():
        current = Import.objects.select_for_update().get(pk=job.pk)
        if current.state != "asking":
            raise Conflict("This import has no question to answer.")
        if skip_file:
            Upload.remove(job.uploads.filter(pk=current.question["upload"]))
        Import.objects.filter(pk=job.pk).update(
            choices=chosen, question={}, confirm=False, attempts=0, status=Import.OPEN, finished_at=None
        )
        start(job)


def stop(job: Import) -> None:
    """What it has stored so far stays."""
    with writing():
        current = Import.objects.select_for_update().get(pk=job.pk)
        if current.state in (Import.Status.DONE, Import.Status.FAILED):
            raise Conflict("This import has ended already.")
        Import.objects.filter(pk=job.pk).update(
            status=Import.Status.FAILED, error="It was stopped.", question={}, finished_at=timezone.now()
        )
    Upload.remove(job.uploads.all())
    job.refresh_from_db()


def _keep(job: Import, files: Sequence[File], paths: Sequence[str]) -> None:
    if paths and len(paths) != len(files):
        raise Refused("Give one path for each file.", field="paths")
    names = [tidy_path(name) for name in paths or [file.name or "" for file in files]]
    named = [(name, file) for name, file in zip(names, files, strict=True) if not is_clutter(name)]
    if job.pk is None and not named:
        raise Refused("These are only hidden system files.", field="files")
    if job.files + len(named) > MAX_FILES:
        raise Refused(f"One import takes {MAX_FILES:,} files at most.", field="files")
    for name, file in named:
        if file.size > MAX_BYTES:
            raise Refused(f"{quoted(name)} is larger than {MAX_BYTES >> 30} GB. Split it.", field="files")
    folder = f"projects/{job.project_id}/uploads" if job.project_id else "uploads"
    kept = [
        Upload(name=name, size=file.size, stored=default_storage.save(f"{folder}/{new_key()}", file))
        for name, file in named
    ]
    with writing():
        if job.pk is None:
            job.name = kept[0].name[-255:]
            job.save()
        still_open = Import.objects.filter(pk=job.pk, status=Import.OPEN)
        if still_open.update(files=F("files") + len(kept), heartbeat_at=timezone.now()):
            for upload in kept:
                upload.job = job
            Upload.objects.bulk_create(kept)
            job.files += len(kept)
            return
    for upload in kept:
        default_storage.delete(upload.stored)
    raise Conflict("This import has started, and takes no more files.")
