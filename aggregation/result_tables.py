"""A consensus as tables, each a header and rows, and its score against a known truth."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from aggregation.judging import row_scores
from aggregation.known import Truth, code_known, widen
from aggregation.result import Consensus

Table = tuple[list[str], Iterator[Sequence[Any]]]
WORKER_COLUMNS = (
    "answers",
    "checked",
    "quality",
    "low",
    "high",
    "precision",
    "recall",
    "false_alarm_rate",
    "community",
    "type",
)


def result_table(consensus: Consensus) -> Table:
    answers = consensus.answers
    columns: dict[str, Sequence[Any]] = {
        "item": answers.items,
        "labels" if answers.kind == "labels" else "label": list(map(consensus.labels.get, answers.items)),
        "confidence": consensus.certainty.round(4).tolist(),
        "answers": np.bincount(answers.item, minlength=len(answers.items)).tolist(),
        "tied": np.where(consensus.tied, "yes", "no").tolist(),
    }
    for name, feature in consensus.features.items():
        columns[f"feature:{name}"] = np.array([*feature.options, None], object)[feature.chosen].tolist()
        columns[f"confidence:{name}"] = feature.certainty.round(4).tolist()
    return list(columns), zip(*columns.values(), strict=True)


def worker_table(consensus: Consensus) -> Table:
    header = ["worker", *WORKER_COLUMNS, *(f"accuracy:{name}" for name in consensus.features)]
    return header, (
        [name, *(getattr(found, column) for column in WORKER_COLUMNS)]
        + [feature["accuracy"] for feature in found.features.values()]
        for name, found in consensus.workers.items()
    )


def item_scores(consensus: Consensus, truth: Truth) -> tuple[np.ndarray, np.ndarray]:
    """The items that have a truth which the fit was not given, and each one's score: 1 or 0, or F1."""
    answers, known = code_known(consensus.answers, truth, None)
    items = np.flatnonzero(known.fixed & ~consensus.known)
    return items, row_scores(widen(consensus.chosen, len(answers.labels))[items], known.truth[items])
