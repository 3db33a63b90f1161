"""Checking and storing the rows of an archive's tables."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Model

from aggregation.errors import InputError
from aggregation.reading.cells import json_of, text_of
from aggregation.text import quoted
from crowdsite.common.errors import Refused
from crowdsite.consensus.models import AuditCheck
from crowdsite.labeling import intake
from crowdsite.labeling.models import Skip
from crowdsite.labeling.queue import reconsider
from crowdsite.labeling.truths import MAX_EXPLANATION, NewTruth, set_truths
from crowdsite.projects.models import Member, Project, Truth
from crowdsite.projects.questions import offer_for
from crowdsite.projects.schema import schema_of
from crowdsite.transfer import archive_format as form
from crowdsite.transfer import pictures
from crowdsite.transfer.importing.answers import make_way
from crowdsite.transfer.importing.item_tables import new_item
from crowdsite.transfer.importing.ledger import Ledger
from crowdsite.transfer.importing.matching import check_ref, is_address, item_ids
from crowdsite.transfer.models import Payout, PayoutLine

Row = dict[str, Any]
SIMULATED = " (simulated)"
MOST_BAD_ROWS = 100_000


def cleaned(model: type[Model], row: Mapping[str, Any], names: Iterable[str]) -> Row:
    """The named values, each passed by its field's own checks."""
    values = {}
    for name in names:
        field: Any = model._meta.get_field(name)
        value = field.clean(row[name], None)
        if value is None and not field.null:
            raise ValueError(name)
        if isinstance(value, str):
            text_of(value)  # refuses what a database cannot store
        elif isinstance(value, float) and not math.isfinite(value):
            raise ValueError(name)
        elif isinstance(value, datetime):
            value = value.astimezone(UTC)
        values[name] = value
    return values


class Restorer:
    def __init__(
        self,
        ledger: Ledger,
        project: Project,
        options: dict[int, int],
        offers: dict[str, list[int]],
        picture: Callable[[str], bytes],
    ) -> None:
        self.ledger, self.project, self.schema = ledger, project, schema_of(project)
        self._option_ids, self._picture = options, picture
        self._offer = lru_cache(20_000)(
            lambda key: offer_for(project, {options[pk] for pk in offers[str(key)]}).pk
        )
        self._sections: dict[str, tuple[Callable[[Row, Row], Any], Callable[[list[Any]], object]]] = {
            form.WORKERS.file: (self._worker, self._store_workers),
            form.ITEMS.file: (self._item, self._store_items),
            form.ANSWERS.file: (self._answer, lambda new: intake.add_answers(project=project, answers=new)),
            form.TRUTHS.file: (self._truth, self._store_truths),
            form.SKIPS.file: (lambda _, fields: Skip(project=project, **fields), _store_rows),
            form.AUDITS.file: (self._audit, _store_rows),
            form.PAYOUTS.file: (self._payout_line, _store_rows),
        }

    def add(self, section: form.Section, lines: Sequence[tuple[int, bytes]], progress: float) -> None:
        rows = {number: _parsed(line) for number, line in lines if line.strip()}
        items = item_ids(self.project, _names(rows.values(), "item"))
        members = self._member_ids(_names(rows.values(), "worker"))
        build, store = self._sections[section.file]
        built = []
        for number, row in rows.items():
            try:
                fields = cleaned(section.model, row, section.fields)
                if "item" in section.links:
                    fields["item_id"] = items[row["item"]]
                if "worker" in section.links:
                    fields["member_id"] = members[row["worker"]]
                built.append(build(row, fields))
            except InputError as error:
                self.ledger.leave_out(str(error), number)
            except (ValidationError, LookupError, TypeError, ValueError, ArithmeticError):
                self.ledger.leave_out("The row is damaged, or belongs to one that was left out.", number)
        if self.ledger.job.left_out > MOST_BAD_ROWS:
            raise Refused(f"More than {MOST_BAD_ROWS:,} rows of the archive are damaged.")
        with self.ledger.step(len(lines), progress):
            store(built)
            self.ledger.counts["added"] += len(built) if section is form.ANSWERS else 0

    def _member_ids(self, names: set[str]) -> dict[str, int]:
        spellings = names | set(map(_marked, names))
        found = dict(self.project.members.filter(name__in=spellings, user=None).values_list("name", "pk"))
        return {name: pk for name in names if (pk := found.get(name) or found.get(_marked(name)))}

    def _options(self, given: Any) -> list[int]:
        return self.schema.check([self._option_ids[pk] for pk in given])

    def _worker(self, row: Row, fields: Row) -> Member:
        if row["simulated"]:  # the mark was on their account, and nothing is owed to them
            fields |= {"name": _marked(fields["name"]), "earned": 0}
        return Member(project=self.project, **fields)

    def _store_workers(self, members: list[Member]) -> None:
        make_way(self.project, {member.name for member in members})
        _store_rows(members)

    def _item(self, row: Row, fields: Row) -> tuple[intake.NewItem, bool]:
        ref, text, address = fields["ref"], fields["text"], fields["image_url"]
        extra = {text_of(name): text_of(value) for name, value in dict(fields["extra"]).items()}
        check_ref(ref)
        if address and not is_address(address):
            raise Refused(f"{quoted(address)} is not an address that starts with http:// or https://.")
        item = new_item(ref, text, address, extra) if text or address else intake.NewItem(ref, extra=extra)
        if row["file"]:
            try:
                stored = pictures.store_image(self.project, ref, self._picture(row["file"]))
                item = replace(stored, text=text, extra=extra)
            except Refused as error:
                self.ledger.remark(f"{error} The item and its answers are kept.", file=ref)
        return item, fields["withdrawn"]

    def _store_items(self, items: list[tuple[intake.NewItem, bool]]) -> None:
        intake.add_items(project=self.project, items=[item for item, _ in items])
        withdrawn = item_ids(self.project, [item.ref for item, withdrawn in items if withdrawn]).values()
        self.project.items.filter(pk__in=withdrawn).update(withdrawn=True)
        reconsider(self.project, withdrawn)

    def _answer(self, row: Row, fields: Row) -> intake.NewAnswer:
        # An imported answer may have features and no category.
        ids = sorted({self._option_ids[pk] for pk in row["options"]})
        if any(len(self.schema.picked(q, ids)) > 1 for q in self.schema.questions if q.kind != q.Kind.LABELS):
            raise Refused("The answer gives two options where one belongs.")
        offer = self._offer(row["offer"]) if row["offer"] else None
        return intake.NewAnswer(options=ids, offer_id=offer, at=fields.pop("created_at"), **fields)

    def _truth(self, row: Row, fields: Row) -> tuple[tuple[str, bool], NewTruth]:
        explanation = fields["explanation"][:MAX_EXPLANATION]
        offer = self._offer(row["offer"]) if row.get("offer") else None
        truth = NewTruth(fields["item_id"], self._options(row["options"]), explanation, offer)
        use = Truth.Use.DECISION if self.schema.retired_among(truth.options) else fields["use"]
        return (use, fields["reviewed"]), truth

    def _store_truths(self, truths: list[tuple[tuple[str, bool], NewTruth]]) -> None:
        groups = defaultdict(list)
        for kind, truth in truths:
            groups[kind].append(truth)
        for (use, reviewed), group in groups.items():
            set_truths(project=self.project, truths=group, use=use, reviewed=reviewed, by=None)

    def _audit(self, row: Row, fields: Row) -> AuditCheck:
        if row["options"] is not None:
            fields["options"] = self._options(row["options"])
        if row["predicted"] is not None:
            fields["predicted"] = [self._option_ids[pk] for pk in row["predicted"]]
        return AuditCheck(project=self.project, **fields)

    def _payout_line(self, row: Row, fields: Row) -> PayoutLine:
        given = {"created_at": row["paid_at"], "currency": row["currency"]}
        payout, _ = Payout.objects.get_or_create(project=self.project, **cleaned(Payout, given, given))
        return PayoutLine(payout=payout, **fields)


def _store_rows(rows: list[Any]) -> None:
    if rows:
        type(rows[0]).objects.bulk_create(rows, ignore_conflicts=True)


def _parsed(line: bytes) -> Row:
    try:
        row = json_of(line.decode())
    except ValueError:
        return {}
    return row if isinstance(row, dict) else {}


def _names(rows: Iterable[Row], key: str) -> set[str]:
    names = {name for row in rows if isinstance(name := row.get(key), str)}
    return {name for name in names if "\0" not in name and name == name.encode(errors="replace").decode()}


def _marked(name: str) -> str:
    return name if "simulated" in name.lower() else name[: 200 - len(SIMULATED)] + SIMULATED
