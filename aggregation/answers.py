"""Answers with every id coded as an integer: what all models read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Kind = Literal["category", "labels"]
Codes = NDArray[np.int32]


@dataclass(frozen=True)
class Feature:
    name: str
    options: Sequence[str]
    value: Codes  # per answer, an index into `options`; -1 is unanswered


@dataclass(frozen=True)
class Answers:
    """One row per (item, worker) pair. Items, workers and labels that no row uses are allowed."""

    kind: Kind
    items: Sequence[str]
    workers: Sequence[str]
    labels: Sequence[str]
    item: Codes
    worker: Codes
    # Answers × labels, boolean. An empty row is "none apply" in a label set, and an answer
    # to the features alone in a category.
    ticked: csr_array
    features: tuple[Feature, ...] = ()
    # The distinct sets of labels that were shown (sets × labels), and each answer's row there.
    # None when everyone saw every label.
    offers: csr_array | None = None
    offer: Codes | None = None

    def __len__(self) -> int:
        return len(self.item)
