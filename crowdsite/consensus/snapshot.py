"""A project's answers and item states as arrays. A run reads only what changed since the last one's copy."""

import io
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db import connection
from numpy.typing import NDArray

from crowdsite.common.db import chunks, marks, query
from crowdsite.projects.models import Outcome

FORMAT = 1
OUTCOMES = np.array(Outcome.values)

# The last two fields say what was last written as the item's result; a confidence of -1 is none.
ITEM = np.dtype(
    [
        ("id", "i8"),
        ("version", "i4"),
        ("unfitted", "?"),
        ("wanted", "i4"),
        ("lane", "i1"),
        ("outcome", "i1"),
        ("choice", "u8"),
        ("confidence", "f4"),
    ]
)
ANSWER = np.dtype([("item", "i8"), ("member", "i8"), ("offer", "i8"), ("seconds", "f4"), ("size", "i2")])

_ITEMS = (
    "SELECT id, version, version > fitted_version, wanted, lane, CASE outcome "
    + " ".join(f"WHEN '{name}' THEN {code}" for code, name in enumerate(OUTCOMES))
    + " END, 0, -1 FROM projects_item WHERE project_id = %s AND "
)
_ANSWERS = (
    "SELECT item_id, member_id, COALESCE(offer_id, 0), COALESCE(seconds, -1), CAST(options AS TEXT)"
    " FROM labeling_answer WHERE purpose <> 'training' AND "
)


@dataclass(frozen=True)
class Snapshot:
    items: NDArray[Any]  # of ITEM, by id; only items that were ever answered or given a truth
    answers: NDArray[Any]  # of ANSWER
    options: NDArray[np.int64]  # each answer's `size` option ids in turn

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, format=FORMAT, items=self.items, answers=self.answers, options=self.options)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Snapshot | None":
        with np.load(io.BytesIO(data), allow_pickle=False) as saved:
            return (
                cls(saved["items"], saved["answers"], saved["options"]) if saved["format"] == FORMAT else None
            )

    def keeping(self, kept: NDArray[np.bool_]) -> "Snapshot":
        if kept.all():
            return self
        # `compress` copies records several times faster than a mask does.
        options = self.options[np.repeat(kept, self.answers["size"])]
        return Snapshot(self.items, self.answers.compress(kept), options)


# Items are always read before their answers. An answer that comes between the two then leaves its item
# marked as unfitted, where the other order would mark it as fitted without it.


def read_all(project_id: int) -> Snapshot:
    items = np.concatenate(
        [
            np.empty(0, ITEM),
            *(np.array(rows, ITEM) for rows in _stream(_ITEMS + "version > 0 ORDER BY id", project_id)),
        ]
    )
    found = _with_answers(project_id, items, _stream(_ANSWERS + "project_id = %s", project_id))
    return found.keeping(np.isin(found.answers["item"], items["id"]))


def read_changes(project_id: int, old: Snapshot) -> Snapshot:
    items = np.array(query(_ITEMS + "version > fitted_version ORDER BY id", project_id), ITEM)
    ids = items["id"]
    new = _with_answers(
        project_id,
        items,
        (query(f"{_ANSWERS}item_id IN ({marks(part)})", *part) for part in chunks(ids.tolist())),
    )
    kept = old.keeping(~np.isin(old.answers["item"], ids))
    same = old.items[~np.isin(old.items["id"], ids)]
    return Snapshot(
        np.insert(same, np.searchsorted(same["id"], ids), items),
        np.concatenate([kept.answers, new.answers]),
        np.concatenate([kept.options, new.options]),
    )


def read_item(project_id: int, item_id: int) -> Snapshot:
    items = np.array(query(_ITEMS + "id = %s", project_id, item_id), ITEM)
    return _with_answers(project_id, items, [query(_ANSWERS + "item_id = %s", item_id)])


def _with_answers(
    project_id: int, items: NDArray[Any], batches: Iterable[Sequence[tuple[Any, ...]]]
) -> Snapshot:
    answers, options = [np.empty(0, ANSWER)], [np.empty(0, np.int64)]
    for rows in filter(None, batches):
        *columns, texts = zip(*rows, strict=True)
        part = np.empty(len(rows), ANSWER)
        for name, column in zip(("item", "member", "offer", "seconds"), columns, strict=True):
            part[name] = column
        part["size"] = [0 if text == "[]" else text.count(",") + 1 for text in texts]
        answers.append(part)
        options.append(np.array(json.loads(f"[{','.join(t[1:-1] for t in texts if t != '[]')}]"), np.int64))
    found = Snapshot(items, np.concatenate(answers), np.concatenate(options))
    excluded = query("SELECT id FROM projects_member WHERE project_id = %s AND excluded", project_id)
    return found.keeping(~np.isin(found.answers["member"], [pk for (pk,) in excluded]))


def _stream(sql: str, *params: Any) -> Iterator[list[tuple[Any, ...]]]:
    with connection.chunked_cursor() as cursor:
        cursor.execute(sql, params)
        while rows := cursor.fetchmany(5000):
            yield rows
