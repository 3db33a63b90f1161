"""Answers for the library's tests, and ways to disguise them."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from aggregation import Feature, methods_for, simulate
from aggregation.recoding import take
from aggregation.result_tables import item_scores

CASES = [
    (kind, method) for kind in ("category", "labels") for method in methods_for(kind) if method != "auto"
]


def crowd(kind, **changes):
    if kind == "category":
        return simulate.categories(**{"items": 120, "workers": 12, "per_item": 4} | changes)
    return simulate.label_sets(
        **{"items": 80, "workers": 12, "labels": 6, "per_item": 4, "offered": 5} | changes
    )


def score(consensus, simulation):
    return item_scores(consensus, simulation.truth)[1].mean()


def shuffled(answers, seed=0):
    """The same answers with rows, items, workers, labels and options in another order."""
    random = np.random.default_rng(seed)
    answers = take(answers, random.permutation(len(answers)))

    def reorder(names):
        order = random.permutation(len(names))
        return [names[code] for code in order], np.argsort(order).astype(np.int32), order

    (items, item, _), (workers, worker, _) = reorder(answers.items), reorder(answers.workers)
    labels, _, order = reorder(answers.labels)
    features = []
    for feature in answers.features:
        options, option, _ = reorder(feature.options)
        features.append(Feature(feature.name, options, np.append(option, -1)[feature.value].astype(np.int32)))
    return replace(
        answers,
        items=items,
        workers=workers,
        labels=labels,
        item=item[answers.item],
        worker=worker[answers.worker],
        ticked=csr_array(answers.ticked[:, order]).sorted_indices(),
        offers=None if answers.offers is None else csr_array(answers.offers[:, order]).sorted_indices(),
        features=tuple(features),
    )


def posterior_like(consensus, answers):
    """The posterior in the order of another coding's items and labels."""
    rows = [consensus.answers.items.index(item) for item in answers.items]
    columns = [consensus.answers.labels.index(label) for label in answers.labels]
    return consensus.posterior[np.ix_(rows, columns)]
