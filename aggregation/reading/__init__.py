"""Files, frames and rows in; coded answers out."""

import csv
from os import PathLike

import numpy as np
from scipy.sparse import csr_array

from aggregation.answers import Answers
from aggregation.errors import InputError
from aggregation.text import clean


def load_answers(source: str | PathLike[str]) -> Answers:
    with open(source, encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    if not rows:
        raise InputError("The file has no answers.")
    column = "labels" if "labels" in rows[0] else "label"
    sets = [[clean(label) for label in row[column].split("|") if label] for row in rows]
    items, item = np.unique([clean(row["item"]) for row in rows], return_inverse=True)
    workers, worker = np.unique([clean(row["worker"]) for row in rows], return_inverse=True)
    labels, label = np.unique([label for found in sets for label in found], return_inverse=True)
    starts = np.cumsum([0, *map(len, sets)])
    return Answers(
        kind="labels" if column == "labels" else "category",
        items=items.tolist(),
        workers=workers.tolist(),
        labels=labels.tolist(),
        item=item.astype(np.int32),
        worker=worker.astype(np.int32),
        ticked=csr_array((np.ones(len(label), bool), label, starts), shape=(len(rows), len(labels))),
    )
