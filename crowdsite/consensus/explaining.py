"""How much each of an item's answers counted."""

from functools import lru_cache

from aggregation import State, evidence
from crowdsite.consensus import coding, saved, snapshot
from crowdsite.consensus.models import Run
from crowdsite.consensus.scheduling import request_run
from crowdsite.projects.models import Item
from crowdsite.projects.schema import schema_of


def weights_of_answers(item: Item, run: Run | None) -> dict[int, dict[int, float]]:
    """Member id → option id → the log-odds that their answer adds. Empty when no fit can say."""
    state = _state(run, run.key) if run else None
    if state is None:
        return {}
    data = snapshot.read_item(item.project_id, item.pk)
    item.project.refresh_from_db(fields=["schema_key"])
    coded = coding.code(item.project, schema_of(item.project), data)
    option_ids, rows = coded.option_ids[0].tolist(), evidence(state, coded.answers).tolist()
    return {
        member_id: dict(zip(option_ids, row, strict=True))
        for member_id, row in zip(data.answers["member"].tolist(), rows, strict=True)
    }


@lru_cache(maxsize=1)
def _state(run: Run, key: str) -> State | None:
    """A reviewer opens item after item, and a large project's state takes longer to read than the page."""
    state = saved.state_of(run)
    if state is None and Run.current(run.project) == run:  # as after a restore, which leaves such files out
        request_run(run.project)
    return state
