"""What an import has done so far, saved in the same transaction as the rows themselves."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from time import monotonic
from typing import NamedTuple, TypeVar

from aggregation.reading import BadRow, Report
from crowdsite.common.db import CHUNK, chunks, insert_many, writing
from crowdsite.common.errors import Refused
from crowdsite.projects.models import Project
from crowdsite.transfer.models import Import, Upload

T = TypeVar("T")

MAX_LISTED = 100_000


class Finding(NamedTuple):
    file: str
    line: int | None
    cause: str
    left_out: bool


@dataclass
class FullReport(Report):
    """Keeps every bad row, where the reader's own report keeps the first."""

    keep_going: bool = True
    refused: list[BadRow] = field(default_factory=list)

    def refuse(self, line: int, cause: str) -> None:
        super().refuse(line, cause)
        self.refused.append(BadRow(line, f"{cause[:1].upper()}{cause[1:]}."))


class Tally:
    """Counts, by the names of Import's fields, and findings."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.findings: list[Finding] = []
        self.notes: list[str] = []
        self.file = ""

    def leave_out(self, cause: str, line: int | None = None, file: str | None = None) -> None:
        self.counts["left_out"] += 1
        self.findings.append(Finding(file or self.file, line, cause, True))

    def remark(self, cause: str, line: int | None = None, file: str | None = None) -> None:
        self.findings.append(Finding(file or self.file, line, cause, False))

    def note(self, *sentences: str) -> None:
        self.notes += [sentence for sentence in sentences if sentence not in self.notes]

    def take_report(self, report: FullReport) -> None:
        for row in report.refused:
            self.leave_out(row.cause, row.line)
        report.refused.clear()


class Ledger(Tally):
    def __init__(self, job: Import) -> None:
        super().__init__()
        self.job = job
        self.notes = list(job.notes)
        self._listed = job.problems.count()
        self._shown_at = monotonic()

    def remaining(self, rows: Iterable[T], size: int = CHUNK) -> Iterator[list[T]]:
        """Chunks of the rows that an earlier attempt has not stored. Each needs one `step`."""
        return chunks(islice(rows, self.job.position, None), size)

    @contextmanager
    def step(self, rows: int = 0, progress: float | None = None) -> Iterator[None]:
        job = self.job
        with writing():
            job.record(position=job.position + rows, progress=job.progress if progress is None else progress)
            if Project.objects.filter(pk=job.project_id or 0, status=Project.Status.DELETED).exists():
                raise Refused("The project was deleted.")
            yield
            self._save()

    def finish(self, uploads: Iterable[Upload], *, keep_choices: bool = False) -> None:
        """These files are done with, and the position starts again for the next."""
        with self.step():
            self.job.record(position=0, choices=self.job.choices if keep_choices else {})
            Upload.remove(uploads)

    def show(self, progress: float) -> None:
        """Moves the bar during work that stores nothing."""
        if monotonic() - self._shown_at > 0.5:
            self._shown_at = monotonic()
            with writing():
                self.job.record(progress=progress)

    def _save(self) -> None:
        job, listed = self.job, self.findings[: max(0, MAX_LISTED - self._listed)]
        if len(listed) < len(self.findings):
            self.note(f"Only the first {MAX_LISTED:,} problems are listed.")
        if listed:
            insert_many("transfer_problem", ["job_id", *Finding._fields], ((job.pk, *row) for row in listed))
        self._listed += len(listed)
        totals = {name: getattr(job, name) + count for name, count in self.counts.items()}
        job.record(notes=list(self.notes), **totals)
        self.counts.clear()
        self.findings.clear()
