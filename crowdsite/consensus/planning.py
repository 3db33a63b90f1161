"""Passing the policy's plan on to the queue."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aggregation import policy
from crowdsite.common.db import CHUNK, writing
from crowdsite.consensus.models import Run
from crowdsite.consensus.snapshot import OUTCOMES
from crowdsite.labeling.queue import HELD_BACK, apply_plan, lock_queue
from crowdsite.projects.models import Outcome, Project

CODES = {name: code for code, name in enumerate(Outcome.values)}


@dataclass(frozen=True)
class Changes:
    """Per item of the snapshot."""

    wanted: NDArray[np.int64]
    lane: NDArray[np.int64]
    outcome: NDArray[np.int8]

    @classmethod
    def of(cls, plan: policy.Plan, items: NDArray[Any]) -> "Changes":
        outcome = items["outcome"].copy()
        free = ~np.isin(outcome, [CODES[name] for name in HELD_BACK])
        for name in policy.Outcome:
            outcome[free & (plan.outcome == name.value)] = CODES[name]
        is_open = outcome == CODES[Outcome.OPEN]
        return cls(np.where(is_open, plan.wanted, 0), np.where(is_open, plan.lane, items["lane"]), outcome)

    def write(self, run: Run, items: NDArray[Any]) -> bool:
        """Stops, and returns False, if the project's settings have changed since the run began."""
        differs = items["unfitted"].copy()
        for name in ("wanted", "lane", "outcome"):
            differs |= items[name] != getattr(self, name)
            items[name] = getattr(self, name)
        items["unfitted"] = False
        changed = items[differs]
        for start in range(0, len(changed), CHUNK):
            part = changed[start : start + CHUNK]
            columns = [part[name].tolist() for name in ("id", "version", "wanted", "lane")]
            rows = list(zip(*columns, OUTCOMES[part["outcome"]].tolist(), strict=True))
            with writing():
                run.record()
                queue = lock_queue(run.project_id)
                if not Project.objects.filter(pk=run.project_id, revision=run.revision).exists():
                    return False
                apply_plan(queue, rows)
        return True


def answers_needed(plan: policy.Plan, changes: Changes, items: NDArray[Any], open_items: int) -> int:
    """The forecast, for the open items that the fit saw and for those that nobody has answered yet."""
    is_open = CODES[Outcome.OPEN]
    planned = np.count_nonzero(plan.outcome == Outcome.OPEN.value)
    askable = np.count_nonzero(changes.outcome == is_open) / planned if planned else 0
    unseen = max(open_items - int(np.count_nonzero(items["outcome"] == is_open)), 0)
    return round(plan.needed * askable + plan.needed_per_new_item * unseen)
