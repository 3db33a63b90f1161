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
        # Old rows go along the way, since this transaction rewrites the same index pages in any case.
        _drop_some(model, run, len(subjects))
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


def drop_replaced(model: type[Versioned], run: Run) -> None:
    """Rows stay one run longer than they show, for a page or an export that began before the switch."""
    replaced = model._default_manager.filter(project=run.project_id, until_run__lt=run.pk)
    while replaced.exists():
        with writing():
            _drop_some(model, run, CHUNK)


def _drop_some(model: type[Versioned], run: Run, count: int) -> None:
    table = model._meta.db_table
    some = query(
        f"SELECT id FROM {table} WHERE project_id = %s AND until_run < %s LIMIT %s",
        run.project_id,
        run.pk,
        count,
    )
    if some:
        query(f"DELETE FROM {table} WHERE id IN ({marks(some)})", *(pk for (pk,) in some))
