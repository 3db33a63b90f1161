"""Making a project from an archive. Nothing in it is trusted, and its workers get no accounts."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage

from aggregation.errors import InputError
from aggregation.reading import limits
from aggregation.reading.cells import json_of
from crowdsite.common.db import CHUNK, chunks, writing
from crowdsite.common.errors import Refused
from crowdsite.labeling import steering
from crowdsite.projects.models import Hint, Option, Project
from crowdsite.projects.questions import QuestionSpec, editing
from crowdsite.projects.schema import schema_of
from crowdsite.transfer import archive_format as form
from crowdsite.transfer import payouts, pictures, zips
from crowdsite.transfer.importing.archive_rows import Restorer, cleaned
from crowdsite.transfer.importing.ledger import Ledger
from crowdsite.transfer.models import Import, Upload

MAX_MANIFEST = 64 * 2**20
PICTURES_PER_STEP = 50
DAMAGED = "The archive is damaged. Download it again."


def is_archive(upload: Upload) -> bool:
    with default_storage.open(upload.stored) as file:
        if file.read(4) != b"PK\x03\x04":
            return False
        names = zips.open_zip(file).NameToInfo
    if form.MANIFEST not in names and "[Content_Types].xml" not in names:
        raise Refused(
            "This zip is not a project's archive. If it holds answers, unzip it and import that file."
            " Pictures are added on a project's Data page."
        )
    return form.MANIFEST in names


def restore(ledger: Ledger, upload: Upload) -> None:
    job = ledger.job
    with default_storage.open(upload.stored) as file:
        archive = zips.open_zip(file)

        def picture(name: str) -> bytes:
            if name not in archive.NameToInfo:
                raise Refused("The picture is missing from the archive.")
            pictures.check_size(archive.getinfo(name).file_size)
            return zips.read_entry(archive, archive.getinfo(name))

        with _refusing_nonsense():
            manifest = _manifest(archive)
            entries = [archive.getinfo(section.file) for section in form.SECTIONS]
            project = job.project or _make_project(job, manifest, picture)
            offers, total = dict(manifest["offers"]), max(1, int(manifest["rows"]))
            restorer = Restorer(ledger, project, _options(project, manifest), offers, picture)
        has_pictures = len(archive.filelist) > len(entries) + 1
        skip = job.position
        for section, entry in zip(form.SECTIONS, entries, strict=True):
            ledger.file, lines = section.file, enumerate(_lines(archive, entry), 1)
            skip -= sum(1 for _ in islice(lines, skip))
            for part in chunks(lines, PICTURES_PER_STEP if section is form.ITEMS and has_pictures else CHUNK):
                restorer.add(section, part, min(1, (job.position + len(part)) / total))
    ledger.note("The project is a draft. Its workers came without accounts: invite people to carry on.")
    if manifest.get("last_payout_is_due") and (last := payouts.with_totals(project).first()):
        ledger.note(
            f"{payouts.amount(last.cents):,} {last.currency} was still due to workers. Here it is recorded as"
            " the latest payout: pay it from that file or in the original project, but not both."
        )


@contextmanager
def _refusing_nonsense() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValidationError, LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise Refused(DAMAGED) from error


def _manifest(archive: zipfile.ZipFile) -> dict[str, Any]:
    entry = archive.getinfo(form.MANIFEST)
    if entry.file_size > MAX_MANIFEST:
        raise Refused(f"{form.MANIFEST} is larger than {MAX_MANIFEST >> 20} MB.")
    try:
        manifest = json_of(zips.read_entry(archive, entry).decode())
    except ValueError:
        raise Refused(DAMAGED) from None
    if manifest["version"] > form.VERSION:
        raise Refused("A later version of Crowdsite wrote this archive. Upgrade this site first.")
    return manifest


def _make_project(job: Import, manifest: dict[str, Any], picture: Callable[[str], bytes]) -> Project:
    if job.author is None:
        raise Refused("The account that began this import is gone.")
    given = manifest["settings"]
    settings = cleaned(Project, given, sorted(steering.SETTINGS & given.keys()))
    questions = [
        QuestionSpec(question["name"], question["kind"], [option["name"] for option in question["options"]])
        for question in manifest["questions"]
    ]
    described = [option for question in manifest["questions"] for option in question["options"]]
    with writing():
        project = steering.create_project(owner=job.author, questions=questions, **settings)
        ids = _options(project, manifest)
        with editing(project):
            for option in described:
                if option["description"] or option["retired"]:
                    details = cleaned(Option, option, ["description", "retired"])
                    Option.objects.filter(pk=ids[option["id"]]).update(**details)
            hints = [Hint(category_id=ids[a], value_id=ids[b]) for a, b in manifest["hints"]]
            Hint.objects.bulk_create(hints, ignore_conflicts=True)
        job.record(project=project)
    examples = {
        ids[o["id"]]: pictures.store_example(project, picture(o["example"]))
        for o in described
        if o["example"]
    }
    with editing(project):
        for pk, name in examples.items():
            Option.objects.filter(pk=pk).update(example=name)
    return project


def _options(project: Project, manifest: dict[str, Any]) -> dict[int, int]:
    """The project's option ids, by the archive's."""
    schema, ids = schema_of(project), {}
    for given in manifest["questions"]:
        question = schema.find_question(given["name"])
        for option in given["options"]:
            found = question and schema.find_option(question, option["name"])
            if not found:
                raise Refused(DAMAGED)
            ids[option["id"]] = found.pk
    return ids


def _lines(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    with zips.open_entry(archive, entry) as file, zips.refusing_damage(DAMAGED):
        for number, line in enumerate(iter(lambda: file.readline(limits.ROW_CHARACTERS), b""), 1):
            if len(line) >= limits.ROW_CHARACTERS:
                raise Refused(f"A line of {entry.filename} is longer than {limits.ROW_CHARACTERS:,} bytes.")
            if number > limits.ROWS:
                raise Refused(f"{entry.filename} has more than {limits.ROWS:,} rows.")
            yield line
