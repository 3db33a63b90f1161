"""What a fit returns."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array

from aggregation.answers import Answers, Codes
from aggregation.arrays import Flags, Floats, first_codes
from aggregation.state import State
from aggregation.tallies import Tallies

if TYPE_CHECKING:
    from aggregation.quality import WorkerQuality


@dataclass(frozen=True)
class FeatureConsensus:
    options: list[str]
    posterior: Floats  # items × options
    chosen: Codes  # per item, an index into `options`; -1 where nothing speaks for any
    certainty: Floats


@dataclass(frozen=True, repr=False, eq=False)
class Consensus:
    """Arrays follow the order of `answers.items` and `answers.labels`.

    An item with no answer and no given truth has nothing chosen and a certainty of 0.
    """

    answers: Answers
    method: str
    posterior: Floats  # items × labels
    chosen: csr_array  # items × labels, boolean
    certainty: Floats  # per item: the chance of being right, or a set's expected F1
    tied: Flags
    known: Flags  # per item: fixed by gold or a decision
    decided: Flags  # per item: it has an answer or is known
    iterations: int
    converged: bool
    features: dict[str, FeatureConsensus]
    state: State
    cluster: Codes | None = None  # per item
    community: Codes | None = None  # per worker, where the model has communities

    def __repr__(self) -> str:
        return f"<Consensus of {len(self.answers.items):,} items by {self.method}>"

    @cached_property
    def labels(self) -> dict[str, str | tuple[str, ...]]:
        """Each decided item's category, or its tuple of labels."""
        names, found = np.array([*self.answers.labels, None], object), list[Any]()
        if self.answers.kind == "category":
            found = names[first_codes(self.chosen)].tolist()
        else:
            flat = names[self.chosen.indices].tolist()
            found = [tuple(flat[start:end]) for start, end in pairwise(self.chosen.indptr.tolist())]
        labels = dict(zip(self.answers.items, found, strict=True))
        for code in np.flatnonzero(~self.decided).tolist():
            del labels[self.answers.items[code]]
        return labels

    @cached_property
    def confidence(self) -> dict[str, float]:
        return dict(zip(self.answers.items, self.certainty.tolist(), strict=True))

    @cached_property
    def probabilities(self) -> dict[str, dict[str, float]]:
        """Item to label to probability."""
        rows = zip(self.answers.items, self.posterior, strict=True)
        return {item: dict(zip(self.answers.labels, row.tolist(), strict=True)) for item, row in rows}

    @cached_property
    def tallies(self) -> Tallies:
        return Tallies(self)

    @cached_property
    def workers(self) -> "dict[str, WorkerQuality]":
        from aggregation.quality import worker_quality

        return worker_quality(self)

    @cached_property
    def summary(self) -> dict[str, Any]:
        from aggregation.summary import summarize

        return summarize(self)
