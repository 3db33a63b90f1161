"""Which queue a task waits in. Work that takes long has queues of its own, so that quick work never waits."""

from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.db.models import Q, Sum

from crowdsite.consensus.models import Run
from crowdsite.projects.models import Member
from crowdsite.transfer.models import Import, Upload

# Work below these sizes takes a few seconds at most.
LARGE_FIT_ANSWERS = 100_000
LARGE_IMPORT_FILES, LARGE_IMPORT_BYTES, LARGE_TABLE_BYTES = 100, 30 * 2**20, 2 * 2**20
PICTURES = r"\.(jpe?g|png|webp|heic|heif|gif|tiff?|bmp)$"

FIXED = {
    "crowdsite.transfer.tasks.deliver_webhook": "webhooks",
    "crowdsite.consensus.tasks.map_shards": "shards",
}


def route(name: str, args: Sequence[Any], *_: Any, **__: Any) -> str:
    if name in settings.CELERY_BEAT_SCHEDULE:
        return "control"
    if name == Run.task:
        return "large-fits" if _is_large_fit(args[0]) else "fits"
    if name == Import.task:
        return "large-imports" if _is_large_import(args[0]) else "imports"
    return FIXED.get(name, "large-imports")  # such as cloning and deleting


def _is_large_fit(run_id: int) -> bool:
    members = Member.objects.filter(project__runs=run_id, excluded=False)
    return members.aggregate(answers=Sum("answered", default=0))["answers"] >= LARGE_FIT_ANSWERS


def _is_large_import(import_id: int) -> bool:
    uploads = Upload.objects.filter(job=import_id)
    # Byte for byte, a table or an archive is far more work than a picture.
    sizes = uploads.aggregate(
        everything=Sum("size", default=0), tables=Sum("size", filter=~Q(name__iregex=PICTURES), default=0)
    )
    return (
        sizes["everything"] >= LARGE_IMPORT_BYTES
        or sizes["tables"] >= LARGE_TABLE_BYTES
        or uploads.count() >= LARGE_IMPORT_FILES
    )
