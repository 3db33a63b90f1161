"""The same answers under other codes: for a saved state, a stream of batches, or a part of the items."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, vstack

from aggregation.answers import Answers, Codes, Feature
from aggregation.known import widen
from aggregation.state import Names


def extend(known: Sequence[str], names: Sequence[str]) -> tuple[list[str], Codes]:
    """`known` followed by the new ones among `names`, and the place of each of `names` there."""
    places = {name: code for code, name in enumerate(known)}
    codes = np.array([places.setdefault(name, len(places)) for name in names], np.int32)
    return list(places), codes


def recode(answers: Answers, names: Names, features: Sequence[str]) -> Answers:
    """Workers, labels and options coded as in `names`, with new ones after those, and just `features`."""
    workers, worker = extend(names.get("worker", ()), answers.workers)
    labels, label = extend(names.get("label", ()), answers.labels)

    def moved(marks: csr_array) -> csr_array:
        shape = marks.shape[0], len(labels)
        return csr_array((marks.data, label[marks.indices], marks.indptr), shape).sorted_indices()

    asked, recoded = {feature.name: feature for feature in answers.features}, []
    for number, name in enumerate(features):
        feature = asked.get(name) or Feature(name, [], np.full(len(answers), -1, np.int32))
        options, option = extend(names.get(f"feature{number}", ()), feature.options)
        recoded.append(Feature(name, options, np.append(option, np.int32(-1))[feature.value]))
    return replace(
        answers,
        workers=workers,
        labels=labels,
        worker=worker[answers.worker],
        ticked=moved(answers.ticked),
        offers=None if answers.offers is None else moved(answers.offers),
        features=tuple(recoded),
    )


def take(answers: Answers, rows: np.ndarray) -> Answers:
    """Some of the rows, with all the names."""
    return replace(
        answers,
        item=answers.item[rows],
        worker=answers.worker[rows],
        ticked=answers.ticked[rows],
        features=tuple(replace(feature, value=feature.value[rows]) for feature in answers.features),
        offer=None if answers.offer is None else answers.offer[rows],
    )


def compact(answers: Answers) -> tuple[Answers, np.ndarray]:
    """Without the items that have no rows, and the old codes of those that are left."""
    codes, item = np.unique(answers.item, return_inverse=True)
    items = [answers.items[code] for code in codes.tolist()]
    return replace(answers, items=items, item=item.astype(np.int32)), codes


def concatenate(parts: Sequence[Answers]) -> Answers:
    """All rows of `parts`, each of which continues the names of the one before."""
    last, width = parts[-1], len(parts[-1].labels)
    offers = offer = None
    if any(part.offers is not None for part in parts):
        everything = csr_array(np.ones((1, width), bool))
        shown = [everything if part.offers is None else widen(part.offers, width) for part in parts]
        offers, firsts = csr_array(vstack(shown)), np.cumsum([0, *(each.shape[0] for each in shown)])
        rows = [np.zeros(len(part), np.int32) if part.offer is None else part.offer for part in parts]
        offer = np.concatenate([row + first for row, first in zip(rows, firsts, strict=False)]).astype(
            np.int32
        )
    return replace(
        last,
        item=np.concatenate([part.item for part in parts]),
        worker=np.concatenate([part.worker for part in parts]),
        ticked=csr_array(vstack([widen(part.ticked, width) for part in parts], format="csr")),
        features=tuple(
            replace(feature, value=np.concatenate([part.features[number].value for part in parts]))
            for number, feature in enumerate(last.features)
        ),
        offers=offers,
        offer=offer,
    )
