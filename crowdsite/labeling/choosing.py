"""Which item a worker gets next."""

import json
import random

from django.db import connection

from aggregation import policy
from crowdsite.common.db import marks, query, row_lock
from crowdsite.labeling.desk import Desk
from crowdsite.projects.models import Member, Truth

# On PostgreSQL several workers claim at once, so each needs a few items to choose from.
CANDIDATES = 12

# OFFSET keeps each test a probe of one index entry; as a join, it could read all the worker's answers.
UNSEEN = " AND ".join(
    f"NOT EXISTS (SELECT 1 FROM {table} WHERE item_id = i.id AND member_id = %s{test} LIMIT 1 OFFSET 0)"
    for table, test in [("labeling_answer", ""), ("labeling_skip", ""), ("labeling_lease", " AND held")]
)


def find_work(desk: Desk) -> list[int]:
    """The first items with room that the worker has not dealt with. Moves the worker's cursors up to them."""
    member, found = desk.member, []
    before = dict(member.cursors)
    for lane in policy.lane_order(member.takes_doubtful):
        cursor, tail = member.cursors.get(str(lane), 0), desk.queue.tails.get(str(lane), 0)
        if cursor < tail:
            # The subqueries hide the values. Seeing a project that is new to its statistics, PostgreSQL would
            # expect one row, and read and sort the whole project.
            found = query(
                "SELECT id, ticket FROM projects_item i"
                " WHERE project_id = (SELECT %s) AND lane = (SELECT %s) AND ticket > (SELECT %s)"
                f" AND wanted > answered + leased AND {UNSEEN} ORDER BY ticket LIMIT %s",
                desk.project.pk,
                lane,
                cursor,
                *[member.pk] * 3,
                1 if connection.vendor == "sqlite" else CANDIDATES,
            )
            member.cursors[str(lane)] = found[0][1] - 1 if found else tail
            if found:
                break
    if member.cursors != before:
        query("UPDATE projects_member SET cursors = %s WHERE id = %s", json.dumps(member.cursors), member.pk)
    return [item_id for item_id, _ in found]


def claim(item_ids: list[int]) -> int | None:
    """Takes a place on the first of these that still has room and that nobody else is claiming."""
    claimed = query(
        "UPDATE projects_item SET leased = leased + 1 WHERE id = (SELECT id FROM projects_item"
        f" WHERE id IN ({marks(item_ids)}) AND wanted - answered > leased ORDER BY ticket LIMIT 1"
        f"{row_lock(skip_locked=True)}) RETURNING id",
        *item_ids,
    )
    return claimed[0][0] if claimed else None


def find_gold(member: Member, use: str) -> int | None:
    """A random gold item that is new to the worker."""
    for start in (random.random(), 0.0):
        found = query(
            "SELECT i.id FROM projects_truth t JOIN projects_item i ON i.id = t.item_id"
            " WHERE t.project_id = %s AND t.use = %s AND t.shuffle >= %s AND NOT i.withdrawn"
            f" AND (i.text <> '' OR i.image_url <> '' OR i.picture <> '') AND {UNSEEN}"
            " ORDER BY t.shuffle LIMIT 1",
            member.project_id,
            use,
            start,
            *[member.pk] * 3,
        )
        if found:
            return found[0][0]
    return None


def hidden_gold(desk: Desk) -> int | None:
    share = policy.NEW_WORKER_GOLD_SHARE if desk.member.gold_share is None else desk.member.gold_share
    if desk.queue.has_gold and random.random() < share:
        return find_gold(desk.member, Truth.Use.GOLD)
    return None


def may_get_more(member: Member) -> bool:
    """Whether an open item is new to the worker, though it has no room just now."""
    sql = f"SELECT 1 FROM projects_item i WHERE project_id = %s AND outcome = 'open' AND {UNSEEN} LIMIT 1"
    return bool(query(sql, member.project_id, *[member.pk] * 3))
