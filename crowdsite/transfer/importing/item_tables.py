"""Items that are texts or image addresses, from a table or a list."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from django.core.files.storage import default_storage
from django.db.models import F, Q

from aggregation.errors import InputError
from aggregation.reading import Ambiguous, ItemChoices, ItemFile, ItemRow
from aggregation.text import quoted
from crowdsite.common.db import chunks
from crowdsite.common.errors import Refused
from crowdsite.labeling.intake import NewItem, add_items
from crowdsite.labeling.queue import NO_CONTENT
from crowdsite.projects.models import Item, Project
from crowdsite.transfer.importing.asking import ask
from crowdsite.transfer.importing.ledger import FullReport, Ledger, Tally
from crowdsite.transfer.importing.matching import (
    MAX_REF,
    check_ref,
    content_checksum,
    item_ids,
    refs_by_checksum,
)
from crowdsite.transfer.models import Upload

MAX_TEXT = 100_000
MAX_LISTED_ITEMS = 100_000
MAX_LISTED_KEYS = 200
ADDRESSES_SHOW = (
    "Workers' browsers load these pictures from their addresses, so workers can see the addresses."
    " If an address gives the answer away, as …/pug/1.jpg does, upload the picture instead."
)


def import_table(ledger: Ledger, project: Project, upload: Upload) -> None:
    job, report, file = ledger.job, FullReport(), None
    with ExitStack() as stack:
        source = stack.enter_context(default_storage.open(upload.stored))
        try:
            file = stack.enter_context(ItemFile(source, ItemChoices(**job.choices), report))
            columns = file.resolve()
        except Ambiguous as error:
            raise ask(job, upload, error, file.table if file else None) from None
        if job.confirm:
            raise ask(job, upload, None, file.table, columns)
        try:
            for rows in ledger.remaining(file.rows()):
                items = _checked(rows, ledger)
                with ledger.step(len(rows), file.progress):
                    _store(project, items, ledger)
        except InputError:
            ledger.take_report(report)
            raise
    if not job.position and not report.refused:
        raise Refused("The table has a header but no rows.")
    ledger.take_report(report)


def add_listed(*, project: Project, records: object) -> Tally:
    """Stores a list of `{"ref", "text" or "image_url", …}`. Other keys, and those under "extra", are kept."""
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise Refused('Send a list of objects, each with "text" or "image_url".')
    if len(records) > MAX_LISTED_ITEMS:
        raise Refused(f"One call takes {MAX_LISTED_ITEMS:,} items at most. Send a file for more.")
    tally, report = Tally(), FullReport()
    if records:
        table = [_flat(record) for record in records]
        if len(set().union(*table)) > MAX_LISTED_KEYS:
            raise Refused(f"The items have more than {MAX_LISTED_KEYS} different keys.")
        with ItemFile(table, ItemChoices("ref", "text", "image_url"), report) as file:
            for rows in chunks(file.rows()):
                _store(project, _checked(rows, tally), tally)
    tally.take_report(report)
    return tally


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {"ref": None, "text": None, "image_url": None, **record}
    if isinstance(flat.get("extra"), dict):
        for name, value in flat.pop("extra").items():
            flat[f"extra:{name}" if name in flat else name] = value
    return flat


def new_item(ref: str, text: str, image_url: str, extra: dict[str, str]) -> NewItem:
    """Without a ref it is named after its content, so that importing it again changes nothing."""
    if len(text) > MAX_TEXT:
        raise Refused(f"The text is longer than {MAX_TEXT:,} characters.")
    if len(image_url) > MAX_REF:
        raise Refused(f"The address is longer than {MAX_REF:,} characters.")
    checksum = content_checksum(text, image_url)
    ref = ref or (_name_of_text(checksum) if text else image_url)
    check_ref(ref)
    return NewItem(ref, text, image_url, checksum=checksum, extra=extra)


def _name_of_text(checksum: str) -> str:
    return f"text-{checksum[:16]}"


def _under_names_of_answers(project: Project, lines: list[tuple[int, NewItem]]) -> list[tuple[int, NewItem]]:
    """Answers that came first may have named an item by its whole text."""
    unnamed = {item.text for _, item in lines if item.ref == _name_of_text(item.checksum)}
    known = item_ids(project, [text for text in unnamed if len(text) <= MAX_REF])
    if not known:
        return lines
    same = Item.objects.filter(NO_CONTENT | Q(text=F("ref")), pk__in=known.values())
    names = set(same.values_list("ref", flat=True))
    return [
        (line, replace(item, ref=item.text))
        if item.text in names and item.ref == _name_of_text(item.checksum)
        else (line, item)
        for line, item in lines
    ]


def _checked(rows: Sequence[ItemRow], tally: Tally) -> list[tuple[int, NewItem]]:
    items = []
    for line, ref, text, image_url, extra in rows:
        try:
            items.append((line, new_item(ref, text, image_url, extra)))
        except Refused as error:
            tally.leave_out(str(error), line)
    return items


def _store(project: Project, lines: list[tuple[int, NewItem]], tally: Tally) -> None:
    lines = _under_names_of_answers(project, lines)
    items = [item for _, item in lines]
    holders = refs_by_checksum(project, {item.checksum for item in items})
    taken = add_items(project=project, items=items)
    passed_over = set(map(id, taken))
    stored = project.items.filter(ref__in=[item.ref for item in taken])
    contents = {ref: tuple(content) for ref, *content in stored.values_list("ref", "text", "image_url")}
    for line, item in lines:
        if id(item) not in passed_over:
            tally.counts["added"] += 1
            same = holders[item.checksum]
            if same:
                tally.counts["copies"] += 1
                tally.remark(f"{quoted(item.ref)} is a duplicate of {quoted(same[0])}.", line)
            same.append(item.ref)
        elif contents[item.ref] == (item.text, item.image_url):
            tally.counts["already_here"] += 1
        else:
            tally.leave_out(f"Another item is called {quoted(item.ref)} already.", line)
    if any(item.image_url for item in items):
        tally.note(ADDRESSES_SHOW)
