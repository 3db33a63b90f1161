"""One attempt at an import, from where the last one stopped."""

from django.db.models import F

from aggregation.errors import InputError
from crowdsite.accounts.audit_log import log
from crowdsite.common.db import writing
from crowdsite.projects.models import Project
from crowdsite.transfer.importing.answers import import_answers
from crowdsite.transfer.importing.archive import is_archive, restore
from crowdsite.transfer.importing.asking import Asking
from crowdsite.transfer.importing.gold import import_gold
from crowdsite.transfer.importing.item_pictures import TABLE_SUFFIXES, import_pictures
from crowdsite.transfer.importing.item_tables import import_table
from crowdsite.transfer.importing.ledger import Ledger
from crowdsite.transfer.models import Import, Upload


def run(import_id: int) -> None:
    job = Import.claim(import_id)
    if job is None:
        return
    with job.working():
        ledger = Ledger(job)
        try:
            _read_files(ledger)
        except Asking as asking:
            job.record(question=asking.question)
        except InputError:
            with ledger.step():  # lists the rows that led to it
                pass
            raise
        else:
            _conclude(job)
    Upload.remove(Upload.objects.filter(job=job.pk, job__status=Import.Status.FAILED))


def _read_files(ledger: Ledger) -> None:
    job = ledger.job
    uploads = list(job.uploads.order_by("pk"))
    if job.kind == Import.Kind.ITEMS and job.project:
        _read_items(ledger, job.project, uploads)
    elif uploads:
        [upload] = uploads
        ledger.file = upload.name
        if job.makes_project and is_archive(upload):
            job.record(kind=Import.Kind.ARCHIVE)
            restore(ledger, upload)
        elif job.kind == Import.Kind.GOLD and job.project:
            import_gold(ledger, job.project, upload)
        else:
            import_answers(ledger, upload)
        ledger.finish(uploads)


def _read_items(ledger: Ledger, project: Project, uploads: list[Upload]) -> None:
    """Tables come last, since one may stop to ask about its columns."""
    alone = ledger.job.files == 1
    # Spreadsheets save tab-separated text as .txt, but among other files it is a read-me.
    suffixes = (*TABLE_SUFFIXES, ".txt") if alone else TABLE_SUFFIXES
    if pictures := [upload for upload in uploads if not upload.name.lower().endswith(suffixes)]:
        import_pictures(ledger, project, pictures)
        ledger.finish(pictures, keep_choices=True)
    for upload in (upload for upload in uploads if upload.name.lower().endswith(suffixes)):
        ledger.file = upload.name
        try:
            import_table(ledger, project, upload)
        except InputError as error:
            if alone:
                raise
            ledger.leave_out(str(error))
        ledger.finish([upload])


def _conclude(job: Import) -> None:
    with writing():
        job.record(progress=1)
        if job.added:
            log(job.author, f"{job.kind} imported", f"{job.added:,} added", project_id=job.project_id)
        if job.added and job.kind in (Import.Kind.ANSWERS, Import.Kind.ARCHIVE):
            # The next run then starts afresh, not from runs that saw only the start of the file.
            Project.objects.filter(pk=job.project_id or 0).update(revision=F("revision") + 1)
