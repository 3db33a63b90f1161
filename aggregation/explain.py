"""Why an item got its labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from aggregation import methods
from aggregation.answers import Answers, Codes, Feature
from aggregation.arrays import Floats
from aggregation.known import code_known
from aggregation.models.base import Problem
from aggregation.models.vote import Vote
from aggregation.shards import Shard, split
from aggregation.state import Names, State, axis_names


def evidence(state: State, answers: Answers) -> Floats:
    """Answers × labels: the log-odds that each answer adds for or against each label.

    `answers` can be any part of those that `state` was fitted on, such as one item's, or new ones.
    """
    if not len(answers) or not answers.labels:
        return np.zeros((len(answers), len(answers.labels)))
    asked = {feature.name: feature for feature in answers.features}
    blank = Feature("", [], np.full(len(answers), -1, np.int32))
    features = tuple(asked.get(name, replace(blank, name=name)) for name in state.features)
    recoded = recode(replace(answers, features=features), state.names)
    model = Vote(Problem.of(recoded))
    parameters = {}
    if state.statistics:
        model = methods.build(state.method, model.problem)
        parameters = model.update(*state.aligned(axis_names(recoded), model.axes))
    shard = Shard(split(*code_known(recoded, None, None))[0], len(recoded.labels))
    weights = np.empty((len(answers), len(recoded.labels)))
    weights[np.argsort(answers.item, kind="stable")] = model.evidence(shard, parameters)
    return weights[:, extend(recoded.labels, answers.labels)[1]]


def extend(known: Sequence[str], names: Sequence[str]) -> tuple[list[str], Codes]:
    """`known` followed by the new ones among `names`, and the place of each of `names` there."""
    places = {name: code for code, name in enumerate(known)}
    codes = np.array([places.setdefault(name, len(places)) for name in names], np.int32)
    return list(places), codes


def recode(answers: Answers, names: Names) -> Answers:
    """The same answers with workers, labels and options coded as in `names`, and new ones after those."""
    workers, worker = extend(names.get("worker", ()), answers.workers)
    labels, label = extend(names.get("label", ()), answers.labels)

    def moved(marks: csr_array) -> csr_array:
        shape = marks.shape[0], len(labels)
        return csr_array((marks.data, label[marks.indices], marks.indptr), shape).sorted_indices()

    features = []
    for number, feature in enumerate(answers.features):
        options, option = extend(names.get(f"feature{number}", ()), feature.options)
        features.append(Feature(feature.name, options, np.append(option, np.int32(-1))[feature.value]))
    return replace(
        answers,
        workers=workers,
        labels=labels,
        worker=worker[answers.worker],
        ticked=moved(answers.ticked),
        offers=None if answers.offers is None else moved(answers.offers),
        features=tuple(features),
    )
