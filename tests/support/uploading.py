"""Files made in memory, and imports run in this process."""

import csv
import io
import zipfile

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from PIL import Image

from crowdsite.transfer import tasks, uploads

# Shared, since each new handler scans the static files.
_handler = Client().handler


def picture(colour="red", format="PNG", size=(32, 24), mode="RGB", **options):
    return encoded(Image.new(mode, size, colour), format, **options)


def encoded(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def as_upload(name, content):
    return SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)


def queue(project, kind, files, by=None, **options):
    """`files` maps paths to contents. With no project, the import makes one."""
    given = [as_upload(name, content) for name, content in files.items()]
    job = uploads.open_import(
        project=project, kind=kind, by=by or project.owner, files=given, paths=list(files), **options
    )
    uploads.start(job, send=False)
    return job


def work_on(job, expect="done"):
    tasks.run_import(job.pk)
    job.refresh_from_db()
    assert job.state == expect, job.error or job.question
    return job


def run_import(project, kind, files, expect="done", **options):
    return work_on(queue(project, kind, files, **options), expect)


def counts(job):
    return job.added, job.already_here, job.left_out


def causes(job):
    """By line, or by file where there is no line."""
    return {problem.line or problem.file: problem.cause for problem in job.problems.all()}


def client_of(user):
    client = Client()
    client.handler = _handler
    client.force_login(user)
    return client


def fetch(project, file, **params):
    response = client_of(project.owner).get(f"/api/v1/projects/{project.pk}/{file}", params)
    assert response.status_code == 200, response.content
    return b"".join(response.streaming_content)


def fetch_rows(project, file, **params):
    return list(csv.DictReader(io.StringIO(fetch(project, file, **params).decode(), newline="")))
