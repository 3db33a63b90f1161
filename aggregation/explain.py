"""Why an item got its labels."""

import numpy as np

from aggregation import methods
from aggregation.answers import Answers
from aggregation.arrays import Floats
from aggregation.known import code_known
from aggregation.models.base import Problem
from aggregation.recoding import extend, recode
from aggregation.shards import Shard, split
from aggregation.state import State, axis_names


def evidence(state: State, answers: Answers) -> Floats:
    """Answers × labels: the log-odds that each answer adds for or against each label.

    `answers` can be any part of those that `state` was fitted on, such as one item's, or new ones.
    """
    if not len(answers) or not answers.labels:
        return np.zeros((len(answers), len(answers.labels)))
    recoded = recode(answers, state.names, state.features)
    model = methods.build(state.method if state.statistics else "vote", Problem.of(recoded))
    names = axis_names(recoded)
    sizes = tuple(map(len, names.values()))  # new names come last, and nothing is known of them
    if (parameters := state.worked_out.get(sizes)) is None:
        state.worked_out.clear()
        parameters = state.worked_out[sizes] = model.update(*state.aligned(names, model.axes))
    shard = Shard(split(*code_known(recoded, None, None))[0], len(recoded.labels))
    weights = np.empty((len(answers), len(recoded.labels)))
    weights[np.argsort(answers.item, kind="stable")] = model.evidence(shard, parameters)
    return weights[:, extend(recoded.labels, answers.labels)[1]]
