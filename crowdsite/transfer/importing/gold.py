"""Right answers from a file: hidden gold, or gold for the training round."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import IO

from django.core.files.storage import default_storage

from aggregation.errors import InputError
from aggregation.reading import Ambiguous, Choices, TruthFile, TruthRow, open_table
from aggregation.text import fold, listed, quoted
from crowdsite.accounts.models import User
from crowdsite.common.errors import Refused
from crowdsite.labeling.truths import (
    MAX_EXPLANATION,
    NewTruth,
    checked_options,
    offer_of_every_label,
    set_truths,
)
from crowdsite.projects.models import Project, Truth
from crowdsite.projects.schema import schema_of
from crowdsite.transfer.importing.asking import answer_choices, ask, with_features
from crowdsite.transfer.importing.ledger import FullReport, Ledger, Tally
from crowdsite.transfer.importing.matching import ItemFinder
from crowdsite.transfer.importing.options import OptionFinder
from crowdsite.transfer.models import Import, Upload

CHUNK = 500
USES = (Truth.Use.GOLD, Truth.Use.TRAINING)
OWN_USES = "The file’s use column said which items are hidden gold and which are for training."


def import_gold(ledger: Ledger, project: Project, upload: Upload) -> None:
    job, report = ledger.job, FullReport()
    use = Truth.Use.TRAINING if job.training else Truth.Use.GOLD
    with ExitStack() as stack:
        source = stack.enter_context(default_storage.open(upload.stored))
        choices = answer_choices(job)
        try:
            choices = _settled(job, project, source, choices)
        except Ambiguous as error:
            table = (
                None if error.choice == "sheet" else stack.enter_context(open_table(source, choices.sheet))
            )
            raise ask(job, upload, error, table, choices) from None
        with TruthFile(source, choices) as file:
            if job.confirm:
                raise ask(job, upload, None, file.table, choices)
            items = ItemFinder(project, lambda: (row.item for row in file.rows()))
        file = stack.enter_context(TruthFile(source, choices, report))
        options = OptionFinder(project, file.features)
        for rows in ledger.remaining(file.rows(), CHUNK):
            with ledger.step(len(rows), file.progress):
                _store(project, rows, items, options, use, job.author, ledger)
    if not job.position and not report.refused:
        raise Refused("The file has no right answers in it.")
    if OWN_USES in ledger.notes:
        report.ignored_columns = [name for name in report.ignored_columns if fold(name) != "use"]
    ledger.take_report(report)
    report.bad_row_count = 0  # the page counts them with the others
    ledger.note(*report.lines())
    if options.unknown_features:
        ledger.note(
            f"Ignored features that this project does not ask about: {listed(options.unknown_features)}."
        )


def _settled(job: Import, project: Project, source: IO[bytes], choices: Choices) -> Choices:
    """Columns may bear the names of the project's own questions."""
    try:
        file = TruthFile(source, choices)
    except InputError:
        if choices.label or choices.labels:
            raise
        name = schema_of(project).main.name
        choices = replace(choices, labels=name) if choices.kind == "labels" else replace(choices, label=name)
        file = TruthFile(source, choices)
    with file:
        return with_features(job, choices, file.report.ignored_columns)


def _store(
    project: Project,
    rows: Sequence[TruthRow],
    items: ItemFinder,
    finder: OptionFinder,
    usual_use: str,
    by: User | None,
    tally: Tally,
) -> None:
    item_ids, causes = items.find(row.item for row in rows)
    before = {truth.item_id: truth for truth in Truth.objects.filter(item__in=item_ids.values())}
    new: dict[str, list[NewTruth]] = {}
    offer_id = offer_of_every_label(project)
    for row in rows:
        use = row.use if row.use in USES else usual_use
        if row.use in USES:
            tally.note(OWN_USES)
        try:
            if row.item not in item_ids:
                raise Refused(causes.get(row.item) or f"This project has no item {quoted(row.item)}.")
            if len(row.explanation) > MAX_EXPLANATION:
                raise Refused(f"The explanation is longer than {MAX_EXPLANATION:,} characters.")
            options = checked_options(finder.schema, finder.options(row.labels, row.features), use)
            old = before.get(item_ids[row.item])
            if old and old.reviewed and old.options != options:
                raise Refused(f"A reviewer decided otherwise on {quoted(row.item)}. Undo that first.")
        except Refused as error:
            tally.leave_out(str(error), row.line)
            continue
        explanation = row.explanation or (old.explanation if old and old.options == options else "")
        if old and (old.options, old.use, old.explanation, old.offer_id) == (
            options,
            use,
            explanation,
            offer_id,
        ):
            tally.counts["already_here"] += 1
            continue
        if old and old.options != options:
            tally.remark(f"This replaces the earlier right answer of {quoted(row.item)}.", row.line)
        new.setdefault(use, []).append(NewTruth(item_ids[row.item], options, explanation))
    for use, truths in new.items():
        set_truths(project=project, truths=truths, use=use, reviewed=False, by=by)
        tally.counts["added"] += len(truths)
