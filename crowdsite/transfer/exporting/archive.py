"""Writing a whole project as an archive."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import PurePath
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from django.utils import timezone

from aggregation.writing import jsonl_chunks
from crowdsite.labeling.models import Answer, Skip
from crowdsite.labeling.steering import SETTINGS
from crowdsite.projects.models import Hint, Project
from crowdsite.projects.schema import schema_of
from crowdsite.transfer import archive_format as form
from crowdsite.transfer import payouts
from crowdsite.transfer.exporting.paging import each
from crowdsite.transfer.models import PayoutLine
from crowdsite.transfer.zips import stored_chunks, zip_chunks


def archive(project: Project) -> Iterator[bytes]:
    return zip_chunks(_entries(project))


def _entries(project: Project) -> Iterator[tuple[str, Iterable[bytes]]]:
    # Answers are fixed first, so that whatever they refer to is in the parts that are read later.
    last = project.answers.aggregate(last=Max("pk", default=0))["last"]
    project.refresh_from_db()
    worked = Q(Exists(Answer.objects.filter(member=OuterRef("pk")))) | Q(
        Exists(Skip.objects.filter(member=OuterRef("pk")))
    )
    rows: dict[str, QuerySet[Any]] = {
        form.WORKERS.file: project.members.filter(worked | Q(earned__gt=0)),
        form.ITEMS.file: project.items.all(),
        form.ANSWERS.file: project.answers.filter(pk__lte=last),
        form.TRUTHS.file: project.truths.all(),
        form.SKIPS.file: project.skips.all(),
        form.AUDITS.file: project.audit_checks.all(),
        form.PAYOUTS.file: PayoutLine.objects.filter(payout__project=project),
    }
    due = _due(project)
    count = sum(found.count() for found in rows.values()) + len(due)
    manifest = _manifest(project) | {"rows": count, "last_payout_is_due": bool(due)}
    yield form.MANIFEST, [json.dumps(manifest, cls=DjangoJSONEncoder, indent=1).encode()]
    for section in form.SECTIONS:
        found: Iterable[tuple[Any, ...]] = each(rows[section.file], *section.fields, *section.links.values())
        if section is form.ITEMS:
            found = ((*cells, _name(original)) for *cells, original in found)
        elif section is form.PAYOUTS:
            found = chain(found, due)
        yield section.file, jsonl_chunks([*section.fields, *section.links], found)
    examples = {option.example for option in schema_of(project).options.values()} - {""}
    for name in sorted(examples):
        yield _name(name), stored_chunks(name)
    for (name,) in each(project.items.exclude(original=""), "original"):
        yield _name(name), stored_chunks(name)


def _due(project: Project) -> list[tuple[Any, ...]]:
    """What is unpaid travels as one last payout, so that it is neither lost nor due in two projects."""
    now = timezone.now()
    return [
        (*(getattr(line, name) for name in form.PAYOUTS.fields), line.member.name, now, project.currency)
        for line in payouts.due(project)
    ]


def _manifest(project: Project) -> dict[str, Any]:
    schema = schema_of(project)
    return {
        "version": form.VERSION,
        "settings": {name: getattr(project, name) for name in sorted(SETTINGS)},
        "questions": [
            {
                "name": question.name,
                "kind": question.kind,
                "options": [
                    {
                        "id": option.pk,
                        "name": option.name,
                        "description": option.description,
                        "example": _name(option.example),
                        "retired": option.retired,
                    }
                    for option in schema.options_of(question)
                ],
            }
            for question in schema.questions
        ],
        "hints": list(
            Hint.objects.filter(category__question__project=project).values_list("category", "value")
        ),
        "offers": dict(project.offers.values_list("pk", "options")),
    }


def _name(stored: str) -> str:
    return stored and f"files/{PurePath(stored).name}"
