"""Writing a run's rows beside the ones that are showing, and clearing away the replaced ones."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from crowdsite.common.db import CHUNK, chunks, insert_many, marks, query, writing
from crowdsite.consensus.models import Run, Versioned


def replace(
    run: Run, model: type[Versioned], subjects: Sequence[int], columns: Mapping[str, Iterable[Any]]
) -> None:
    """Ends the rows of one chunk of subjects and adds new ones. `columns` may cover only some of them."""
    table = model._meta.db_table
    rows = [(run.project_id, run.pk, *row) for row in zip(*columns.values(), strict=True)]
    with writing():
        run.record()
        query(
            f"UPDATE {table} SET until_run = %s WHERE {model.subject} IN ({marks(subjects)})"
            " AND until_run IS NULL",
            run.pk,
            *subjects,
        )
        insert_many(table, ["project_id", "since_run", *columns], rows)


def undo_unpublished(run: Run, model: type[Versioned], current: Run | None) -> None:
    """Takes back whatever failed runs wrote."""
    last = current.pk if current else 0
    rows = model._default_manager.filter(project=run.project_id)
    for part in chunks(list(rows.filter(since_run__gt=last).values_list("pk", flat=True))):
        with writing():
            run.record()
            model._default_manager.filter(pk__in=part).delete()
    with writing():
        run.record()
        rows.filter(until_run__gt=last).update(until_run=None)


def drop_replaced(model: type[Versioned], up_to: Run) -> None:
    replaced = model._default_manager.filter(project=up_to.project_id, until_run__lte=up_to.pk)
    while part := list(replaced.values_list("pk", flat=True)[:CHUNK]):
        with writing():
            query(f"DELETE FROM {model._meta.db_table} WHERE id IN ({marks(part)})", *part)
