"""What a fit returns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from aggregation.answers import Answers


@dataclass(frozen=True)
class Consensus:
    answers: Answers
    method: str
    posterior: NDArray[np.floating]  # items × labels
    chosen: csr_array  # items × labels, boolean
    certainty: NDArray[np.floating]  # per item: the chance of being right, or a set's expected F1
    tied: NDArray[np.bool_]

    @cached_property
    def labels(self) -> dict[str, str | tuple[str, ...]]:
        names, starts = self.answers.labels, self.chosen.indptr
        sets = [tuple(names[c] for c in codes) for codes in np.split(self.chosen.indices, starts[1:-1])]
        if self.answers.kind == "labels":
            return dict(zip(self.answers.items, sets, strict=True))
        return {item: found[0] for item, found in zip(self.answers.items, sets, strict=True) if found}

    @cached_property
    def confidence(self) -> dict[str, float]:
        return dict(zip(self.answers.items, self.certainty.tolist(), strict=True))
