"""What the reader left out or changed."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from aggregation.errors import InputError
from aggregation.reading import limits
from aggregation.text import counted, listed, quoted


class BadRow(NamedTuple):
    line: int
    cause: str


@dataclass
class Report:
    """Filled while a file is read. A bad row raises InputError, unless `keep_going` is set."""

    keep_going: bool = False
    unit: str = "line"  # what the file's numbers count: "line", "row" or "record"
    tool: str = ""
    repeats: int = 0
    dropped: Counter[str] = field(default_factory=Counter)  # by reason: "rejected", "skipped", "blank"...
    merged: dict[str, list[str]] = field(default_factory=dict)  # the spelling kept, and the others
    ignored_columns: list[str] = field(default_factory=list)
    bad_rows: list[BadRow] = field(default_factory=list)  # the first of them
    bad_row_count: int = 0

    def refuse(self, line: int, cause: str) -> None:
        message = f"{self.unit.capitalize()} {line}: {cause}."
        if not self.keep_going:
            raise InputError(message)
        self.bad_row_count += 1
        if self.bad_row_count > limits.BAD_ROWS:
            raise InputError(f"More than {limits.BAD_ROWS:,} rows cannot be read. {message}")
        if len(self.bad_rows) < limits.LISTED_BAD_ROWS:
            self.bad_rows.append(BadRow(line, cause))

    def no_answers(self) -> InputError:
        causes = [f"{self.unit.capitalize()} {row.line}: {row.cause}." for row in self.bad_rows[:1]]
        causes += [line for line in self.lines() if line.startswith("Dropped")]
        return InputError(" ".join(["There are no answers.", *causes]))

    def lines(self) -> list[str]:
        """The report in sentences. Bad rows are only counted here: `bad_rows` has their causes."""
        lines = [f"Read as {self.tool}."] if self.tool else []
        if self.ignored_columns:
            lines.append(f"Ignored columns: {listed(self.ignored_columns)}.")
        for reason, number in sorted(self.dropped.items()):
            if number:
                lines.append(f"Dropped {counted(number, f'{reason} answer')}.")
        if self.repeats:
            lines.append(
                f"Dropped {counted(self.repeats, 'repeat')}: a worker's earliest answer to an item counts."
            )
        merged = sorted(self.merged.items())
        lines += [
            f"Merged the spelling {listed(others)} into {quoted(kept)}." for kept, others in merged[:20]
        ]
        if merged[20:]:
            lines.append(f"Merged the spellings of {counted(len(merged) - 20, 'more label')}.")
        if self.bad_row_count:
            lines.append(f"Left out {counted(self.bad_row_count, 'row')} that could not be read.")
        return lines
