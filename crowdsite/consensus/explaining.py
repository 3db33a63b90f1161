"""How much each of an item's answers counted."""

from aggregation import evidence
from crowdsite.consensus import coding, saved, snapshot
from crowdsite.consensus.models import Run
from crowdsite.projects.models import Item
from crowdsite.projects.schema import schema_of


def weights_of_answers(item: Item, run: Run | None) -> dict[int, dict[int, float]]:
    """Member id → option id → the log-odds that their answer adds. Empty when no fit can say."""
    state = saved.state_of(run) if run else None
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
