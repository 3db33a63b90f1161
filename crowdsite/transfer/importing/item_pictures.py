"""Items that are pictures: loose files, folders and zips."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from time import monotonic
from typing import NamedTuple

from django.core.files.storage import default_storage
from django.db.models import Exists, F, OuterRef, Q

from aggregation.text import listed, quoted
from crowdsite.common.errors import Refused
from crowdsite.labeling.intake import NewItem, add_items
from crowdsite.labeling.models import Answer
from crowdsite.projects.models import Project
from crowdsite.transfer import pictures, zips
from crowdsite.transfer.archive_format import MANIFEST
from crowdsite.transfer.importing.ledger import Ledger
from crowdsite.transfer.importing.matching import Paths, check_ref, refs_by_checksum
from crowdsite.transfer.models import Upload

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".json", ".jsonl", ".ndjson", ".parquet")
SAVE_EVERY = 1.0  # seconds


class Entry(NamedTuple):
    path: str
    size: int
    read: Callable[[], bytes]


def import_pictures(ledger: Ledger, project: Project, uploads: Sequence[Upload]) -> None:
    paths = [entry.path for entry in _entries(uploads, alone=ledger.job.files == 1)]
    if not paths:
        raise Refused("The zip holds no files.")
    batch = _Batch(ledger, project, paths)
    try:
        for entry in islice(_entries(uploads, alone=False), ledger.job.position, None):
            batch.add(entry)
        batch.save()
    except BaseException:
        batch.discard()
        raise


class _Batch:
    """Pictures whose files are written, and whose rows are not yet."""

    def __init__(self, ledger: Ledger, project: Project, paths: list[str]) -> None:
        self.ledger, self.project, self.total = ledger, project, len(paths)
        imported = Exists(Answer.objects.filter(item=OuterRef("pk"), imported=True))
        waiting = project.items.filter(Q(image_url="") | Q(imported, image_url=F("ref")), text="", picture="")
        self.attaches, self.doubtful = Paths(waiting.values_list("ref", flat=True)).pair(paths)
        self.items: dict[str, NewItem] = {}
        self.seen, self.saved_at = 0, monotonic()

    def add(self, entry: Entry) -> None:
        try:
            self._add(entry)
        except Refused as error:
            self.ledger.leave_out(str(error), file=entry.path)
        self.seen += 1
        if monotonic() - self.saved_at > SAVE_EVERY:
            self.save()

    def save(self) -> None:
        ledger = self.ledger
        with ledger.step(self.seen, (ledger.job.position + self.seen) / self.total):
            taken = add_items(project=self.project, items=list(self.items.values()))
            for item in taken:  # by another import, meanwhile
                ledger.leave_out("Another item has this name already.", file=item.ref)
            ledger.counts["added"] += len(self.items) - len(taken)
        self.items = {item.ref: item for item in taken}
        self.discard()
        self.seen, self.saved_at = 0, monotonic()

    def discard(self) -> None:
        while self.items:
            pictures.discard(self.items.popitem()[1])

    def _add(self, entry: Entry) -> None:
        ledger, path = self.ledger, entry.path
        check_ref(path)
        pictures.check_size(entry.size)
        data = entry.read()
        ref, checksum = self.attaches.get(path, path), pictures.checksum(data)
        same = refs_by_checksum(self.project, [checksum])[checksum]
        same += [item.ref for item in self.items.values() if item.checksum == checksum]
        if ref in same or (path not in self.attaches and self._is_attached(path, same)):
            ledger.counts["already_here"] += 1
            return
        if ref in self.items or (path not in self.attaches and self.project.items.filter(ref=ref).exists()):
            raise Refused("Another item has this name already. Rename the file, or put it in a folder.")
        self.items[ref] = pictures.store_image(self.project, ref, data)
        if path in self.attaches:
            ledger.note("Pictures were attached to the imported answers that name them.")
        elif path in self.doubtful:
            others = listed(self.doubtful[path])
            ledger.remark(f"Added as a new item: which picture {others} means is ambiguous.", file=path)
        if same:
            ledger.counts["copies"] += 1
            ledger.remark(f"A duplicate of {quoted(same[0])}.", file=path)

    def _is_attached(self, path: str, same: list[str]) -> bool:
        """Whether an earlier import gave this file to an item that imported answers had named."""
        related = Paths(same).find(path)
        return bool(related) and self.project.items.filter(ref__in=related, answers__imported=True).exists()


def _entries(uploads: Sequence[Upload], *, alone: bool) -> Iterator[Entry]:
    """A zip that cannot be opened is one bad file, or if it came `alone` the end of the import."""
    for upload in uploads:
        if not upload.name.lower().endswith(".zip"):
            yield Entry(upload.name, upload.size, partial(_read, upload))
            continue
        with default_storage.open(upload.stored) as file:
            try:
                archive = zips.open_zip(file)
                if MANIFEST in archive.NameToInfo:
                    raise Refused("This is a whole project. Import it from the home page.")
            except Refused as error:
                if alone:
                    raise
                yield _refused(upload.name, str(error))
                continue
            for entry in archive.filelist:
                path = zips.path_of(entry)
                if zips.is_clutter(path):
                    continue
                if path.lower().endswith((".zip", *TABLE_SUFFIXES)):
                    yield _refused(path, "A table or zip inside a zip is not read. Upload it by itself.")
                else:
                    yield Entry(path, entry.file_size, partial(zips.read_entry, archive, entry))


def _read(upload: Upload) -> bytes:
    with default_storage.open(upload.stored) as file:
        return file.read()


def _refused(path: str, cause: str) -> Entry:
    def refuse() -> bytes:
        raise Refused(cause)

    return Entry(path, 1, refuse)
