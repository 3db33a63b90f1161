"""Answers that were collected elsewhere."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import PurePosixPath

from django.core.files.storage import default_storage

from aggregation.errors import InputError
from aggregation.reading import Ambiguous, AnswerFile, AnswerRow, Contents
from aggregation.text import fold, listed, quoted
from crowdsite.common.db import writing
from crowdsite.common.errors import Refused
from crowdsite.labeling import intake, steering
from crowdsite.labeling.intake import NewAnswer, NewItem
from crowdsite.labeling.models import Answer
from crowdsite.projects.members import free_name
from crowdsite.projects.models import Project, Question
from crowdsite.projects.questions import MAX_OPTION_LENGTH, QuestionSpec, add_options, add_question
from crowdsite.projects.schema import schema_of
from crowdsite.transfer.importing import matching
from crowdsite.transfer.importing.asking import answer_choices, ask, with_features
from crowdsite.transfer.importing.item_tables import ADDRESSES_SHOW, new_item
from crowdsite.transfer.importing.ledger import FullReport, Ledger
from crowdsite.transfer.importing.options import OptionFinder
from crowdsite.transfer.models import Import, Upload

MAX_WORKER_NAME = 200
SCANNING = 0.2  # of the progress bar


def import_answers(ledger: Ledger, upload: Upload) -> None:
    job = ledger.job
    with _opened(job, upload) as (file, report):
        try:
            contents = file.scan(lambda share: ledger.show(max(job.progress, SCANNING * share)))
        except InputError:
            ledger.take_report(report)
            raise
        project = job.project or _make_project(job, file, contents)
        if job.add_labels:
            _add_labels(project, contents)
        project.refresh_from_db()
        store = _Store(ledger, project, file, contents)
        for rows in ledger.remaining(file.rows()):
            done = (job.position + len(rows)) / contents.answers
            store.add(rows, SCANNING + (1 - SCANNING) * done)
    ledger.take_report(report)
    report.bad_row_count = 0  # the page counts them with the others
    ledger.note(*report.lines())


@contextmanager
def _opened(job: Import, upload: Upload) -> Iterator[tuple[AnswerFile, FullReport]]:
    """With its columns settled, by the choices or by the names of the project's questions."""
    choices, project = answer_choices(job), None if job.makes_project else job.project
    with ExitStack() as stack:
        source = stack.enter_context(default_storage.open(upload.stored))
        while True:
            file, report = None, FullReport()
            try:
                file = stack.enter_context(AnswerFile(source, choices, report))
                resolved = file.resolve()
            except Ambiguous as error:
                main = fold(schema_of(project).main.name) if project and error.choice == "label" else None
                column = next((name for name in error.candidates if fold(name) == main), None)
                if column is None or choices.label or choices.labels:
                    raise ask(job, upload, error, file, choices) from None
                is_set = choices.kind == "labels"
                choices = replace(choices, labels=column) if is_set else replace(choices, label=column)
                continue
            fuller = with_features(job, choices, report.ignored_columns)
            if fuller == choices or resolved.worker_columns:
                break
            choices = fuller
        if job.confirm:
            raise ask(job, upload, None, file, resolved)
        yield file, report


def _make_project(job: Import, file: AnswerFile, contents: Contents) -> Project:
    if job.author is None:
        raise Refused("The account that began this import is gone.")
    if not contents.labels:
        raise Refused("No answer in the file has a label.")
    columns = file.resolve()
    name = columns.label or columns.labels or ("labels" if contents.kind == "labels" else "label")
    questions = [QuestionSpec(name[:200], contents.kind, _fit_for_options(contents.labels))]
    if contents.kind == "category":
        questions += _features(contents)
    title = PurePosixPath(job.name).stem[:200] or "Imported answers"
    with writing():
        project = steering.create_project(owner=job.author, questions=questions, name=title)
        job.record(project=project)
    return project


def _features(contents: Contents) -> list[QuestionSpec]:
    options = {name: _fit_for_options(found) for name, found in contents.features.items()}
    return [QuestionSpec(name, Question.Kind.FEATURE, found) for name, found in options.items() if found]


def _fit_for_options(names: list[str]) -> list[str]:
    """The rows that hold any other are left out, one by one."""
    return [name for name in names if len(name) <= MAX_OPTION_LENGTH]


def _add_labels(project: Project, contents: Contents) -> None:
    schema = schema_of(project)
    with writing():
        add_options(project=project, question=schema.main, names=_fit_for_options(contents.labels))
        for spec in _features(contents) if project.kind == Project.Kind.CATEGORY else ():
            question = schema.find_question(spec.name)
            if question is None:
                add_question(project=project, spec=spec)
            elif question != schema.main:
                add_options(project=project, question=question, names=spec.options)


def make_way(project: Project, names: set[str]) -> None:
    """In a project made from a file, a worker with the owner's name is someone else."""
    with writing():
        for member in project.members.filter(name__in=names, user__isnull=False):
            member.name = free_name(project, f"{member.name} ({member.role})")
            member.save(update_fields=["name"])


class _Store:
    def __init__(self, ledger: Ledger, project: Project, file: AnswerFile, contents: Contents) -> None:
        self.ledger, self.project = ledger, project
        self.options = OptionFinder(project, contents.features)
        self.items = matching.ItemFinder(project, lambda: () if ledger.job.makes_project else _names(file))
        self.members: dict[str, int] = {}
        schema = self.options.schema
        if ignored := [name for name in self.options.unknown_features if contents.features[name]]:
            ledger.note(f"Ignored features that this project does not ask about: {listed(ignored)}.")
        asked = [(schema.main, contents.labels)]
        asked += [(question, contents.features[name]) for name, question in self.options.features.items()]
        unknown = [n for question, names in asked for n in names if not schema.find_option(question, n)]
        if unknown := _fit_for_options(unknown):
            ledger.note(
                f"This project has no option {listed(unknown)}. To bring in the answers that chose them,"
                " import the file again and let it add new labels."
            )

    def add(self, rows: Sequence[AnswerRow], progress: float) -> None:
        ledger = self.ledger
        item_ids, causes = self.items.find(row.item for row in rows)
        good = []
        for row in rows:
            try:
                if row.item in causes:
                    raise Refused(causes[row.item])
                if row.item not in item_ids:
                    matching.check_ref(row.item)
                if len(row.worker) > MAX_WORKER_NAME:
                    raise Refused(f"The worker's name is longer than {MAX_WORKER_NAME} characters.")
                options = self.options.options(row.labels, row.features)
                if not options and self.project.kind == Project.Kind.CATEGORY:
                    raise Refused("The row answers none of this project's questions.")
                good.append((row, options, self.options.offer(row.offered, row.labels)))
            except Refused as error:
                ledger.leave_out(str(error), row.line)
        item_ids |= self._add_items(
            [*dict.fromkeys(row.item for row, *_ in good if row.item not in item_ids)]
        )
        members = self._member_ids({row.worker for row, *_ in good})
        answers = [
            NewAnswer(item_ids[row.item], members[row.worker], options, offer, row.time)
            for row, options, offer in good
        ]
        with ledger.step(len(rows), progress):
            repeats = intake.add_answers(project=self.project, answers=answers)
            ledger.counts["added"] += len(answers) - len(repeats)
            if repeats:
                self._report(repeats, {id(a): row for a, (row, *_) in zip(answers, good, strict=True)})

    def _add_items(self, names: list[str]) -> dict[str, int]:
        if not names:
            return {}
        items = [self._item(name) for name in names]
        intake.add_items(project=self.project, items=items)
        if not all(item.has_content for item in items):
            self.ledger.note(
                "Some items are known only by name. Add pictures or texts with the same names to see them."
            )
        if any(item.has_content for item in items):
            self.ledger.note(ADDRESSES_SHOW)
        return matching.item_ids(self.project, names)

    def _item(self, name: str) -> NewItem:
        """Only a new project shows items named by an address: in a live one they would become paid work."""
        shows = self.ledger.job.makes_project and matching.is_address(name)
        if shows and matching.path_parts(name)[-1].lower().endswith(matching.PICTURE_SUFFIXES):
            return new_item(name, "", name, {})
        return NewItem(name)

    def _member_ids(self, names: set[str]) -> dict[str, int]:
        if len(self.members) > 50_000:
            self.members.clear()
        if new := names - self.members.keys():
            if self.ledger.job.makes_project:
                make_way(self.project, new)
            elif self.project.members.filter(name__in=new, user__isnull=False).exists():
                self.ledger.note("Answers under the name of one of this project's members count as theirs.")
            self.members |= intake.member_ids(project=self.project, names=new)
        return self.members

    def _report(self, repeats: list[NewAnswer], rows: dict[int, AnswerRow]) -> None:
        stored = Answer.objects.filter(item__in={answer.item_id for answer in repeats})
        given = {(i, m): options for i, m, options in stored.values_list("item", "member", "options")}
        for answer in repeats:
            if given[answer.item_id, answer.member_id] == answer.options:
                self.ledger.counts["already_here"] += 1
            else:
                row = rows[id(answer)]
                cause = f"{quoted(row.worker)} has another answer to {quoted(row.item)} here, which stays."
                self.ledger.leave_out(cause, row.line)


def _names(file: AnswerFile) -> Iterator[str]:
    return (row.item for row in file.rows())
