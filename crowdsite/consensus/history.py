"""A project's course and cost, read from its runs and not from its answers."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from django.db.models.expressions import RawSQL

from crowdsite.consensus.models import Run
from crowdsite.labeling.progress import Progress
from crowdsite.projects.models import Project

MOST_POINTS = 40
USUAL_OVERLAP = 5
_RUN_FROM = (
    "(SELECT id FROM consensus_run WHERE project_id = %s AND id >= %s AND published ORDER BY id LIMIT 1)"
)


def answers_over_time(current: Run) -> list[tuple[datetime, int]]:
    """A sample of the runs up to `current`, each found by an index, however many there have been."""
    runs = Run.objects.filter(project=current.project_id).order_by("pk")
    first = runs.values_list("pk", flat=True)[0]
    starts = np.unique(np.linspace(first, current.pk, MOST_POINTS).astype(int)).tolist()
    params = [value for start in starts for value in (current.project_id, start)]
    sample = Run.objects.filter(pk__in=RawSQL(", ".join([_RUN_FROM] * len(starts)), params))
    return list(sample.order_by("pk").values_list("created_at", "answers"))


@dataclass(frozen=True)
class Saving:
    """What the finished items cost, beside a fixed number of answers on each."""

    items: int
    overlap: int
    on_items: int
    overhead: int  # answers on gold and reviewed items, and excluded ones

    @property
    def used(self) -> int:
        return self.on_items + self.overhead

    @property
    def fixed(self) -> int:
        return self.items * self.overlap

    @property
    def answers(self) -> int:
        return self.fixed - self.used

    @property
    def larger(self) -> int:
        return max(self.used, self.fixed)


def saving_of(project: Project, run: Run | None, progress: Progress) -> Saving | None:
    """None unless this site has chosen how many answers to collect, and has finished some items."""
    if not (run and run.summary.get("finished_items") and project.is_adaptive and progress.spent):
        return None
    return Saving(
        items=run.summary["finished_items"],
        overlap=min(max(USUAL_OVERLAP, project.min_answers), project.max_answers),
        on_items=run.summary["answers_on_finished"],
        overhead=run.summary["answers_on_known"] + progress.excluded_answers,
    )
