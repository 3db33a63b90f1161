"""Majority vote."""

import numpy as np
from scipy.sparse import csr_array

from aggregation.answers import Answers
from aggregation.result import Consensus


def vote(answers: Answers) -> Consensus:
    size = len(answers)
    by_item = csr_array((np.ones(size), (answers.item, np.arange(size))), shape=(len(answers.items), size))
    shares = (by_item @ answers.ticked).toarray() / np.maximum(by_item.sum(axis=1), 1)[:, None]
    if answers.kind == "labels":
        agreement = np.maximum(shares, 1 - shares).mean(axis=1)
        return Consensus(answers, "vote", shares, csr_array(shares > 0.5), agreement, (shares == 0.5).any(1))
    best = shares.max(axis=1)
    chosen = csr_array(np.arange(shares.shape[1]) == shares.argmax(axis=1)[:, None])
    return Consensus(answers, "vote", shares, chosen, best, (shares == best[:, None]).sum(axis=1) > 1)
