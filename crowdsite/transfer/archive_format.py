"""A whole project as a zip: one JSON file, a JSON Lines file per table, and the pictures.

Rows name items by ref, workers by name, and options and offers by the ids that the JSON file gives them.
Raise VERSION with any change that an older site would misread, and keep reading every older version.
"""

from typing import NamedTuple

from django.db.models import Model

from crowdsite.consensus.models import AuditCheck
from crowdsite.labeling.models import Answer, Skip
from crowdsite.projects.models import Item, Member, Truth
from crowdsite.transfer.models import PayoutLine

MANIFEST = "crowdsite-project.json"
VERSION = 1


class Section(NamedTuple):
    file: str
    model: type[Model]
    fields: tuple[str, ...]  # copied as they are
    links: dict[str, str] = {}  # the other keys of a row, and the lookups that fill them


_ITEM, _WORKER = {"item": "item__ref"}, {"worker": "member__name"}

WORKERS = Section(
    "workers.jsonl",
    Member,
    ("name", "outside_id", "joined_at", "pause_reason", "trusted", "excluded", "earned"),
    {"simulated": "user__is_simulated"},
)
ITEMS = Section("items.jsonl", Item, ("ref", "text", "image_url", "extra", "withdrawn"), {"file": "original"})
ANSWERS = Section(
    "answers.jsonl",
    Answer,
    ("purpose", "extra", "imported", "seconds", "created_at", "revised_at"),
    _ITEM | _WORKER | {"options": "options", "offer": "offer"},
)
TRUTHS = Section(
    "truths.jsonl",
    Truth,
    ("use", "reviewed", "explanation"),
    _ITEM | {"options": "options", "offer": "offer"},
)
SKIPS = Section("skips.jsonl", Skip, ("reason", "created_at"), _ITEM | _WORKER)
AUDITS = Section(
    "audits.jsonl",
    AuditCheck,
    ("confidence", "judged_at", "created_at"),
    _ITEM | {"options": "options", "predicted": "predicted"},
)
PAYOUTS = Section(
    "payouts.jsonl",
    PayoutLine,
    ("answers", "bonus_answers", "pay", "bonus", "exact_pay", "exact_bonus"),
    _WORKER | {"paid_at": "payout__created_at", "currency": "payout__currency"},
)
# Each refers only to those before it.
SECTIONS = (WORKERS, ITEMS, ANSWERS, TRUTHS, SKIPS, AUDITS, PAYOUTS)
