"""Pictures and their results as a zip that Hugging Face's `imagefolder` loads."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from aggregation.writing import jsonl_chunks
from crowdsite.common.db import chunks
from crowdsite.common.errors import Refused
from crowdsite.common.parameters import Params, is_on
from crowdsite.projects.models import Project
from crowdsite.transfer.exporting import tables
from crowdsite.transfer.zips import stored_chunks, zip_chunks


def image_folder(project: Project, params: Params) -> Iterator[bytes]:
    if not tables.chosen_results(project, params).exclude(item__picture="").exists():
        raise Refused("No uploaded picture has such a result yet.")
    column = "item__original" if is_on(params, "originals") else "item__picture"
    return zip_chunks(_entries(*tables.results(project, params, column)))


def _entries(header: list[str], rows: Iterable) -> Iterator[tuple[str, Iterable[bytes]]]:
    with tempfile.TemporaryFile() as metadata:
        for page in chunks(enumerate((row for row in rows if row[0]), 1)):
            # Numbers, since the loader takes a `test` or `train` in a file's name for a split.
            names = [f"images/{number:06}{PurePath(row[0]).suffix}" for number, row in page]
            records = [(name, *row[1:]) for name, (_, row) in zip(names, page, strict=True)]
            metadata.writelines(jsonl_chunks(["file_name", *header], records))
            for name, (_, row) in zip(names, page, strict=True):
                yield name, stored_chunks(row[0])
        metadata.seek(0)
        yield "metadata.jsonl", iter(lambda: metadata.read(2**18), b"")
