"""From label probabilities to the set with the highest expected F1."""

import numpy as np
from scipy.sparse import csr_array

from aggregation.arrays import Flags, Floats

# Probabilities this close differ by float32 rounding alone, which depends on the order of the rows.
TIE = 1e-4
# A label this unlikely is never worth choosing, and enters only through the expected number of others.
UNLIKELY = 0.02
BLOCK_CELLS = 100_000


def best_sets(probabilities: Floats) -> tuple[csr_array, Floats, Flags]:
    """Per item: the best set if labels are independent, its expected F1, and whether another was as good.

    The best set of each size holds the likeliest labels. Equally likely labels go in or stay out together.
    """
    chosen = np.zeros(probabilities.shape, bool)
    score, tied = np.zeros(len(chosen)), np.zeros(len(chosen), bool)
    candidates = np.count_nonzero(probabilities > UNLIKELY, axis=1)
    for width in np.unique(candidates).tolist():
        group = np.flatnonzero(candidates == width)
        for rows in np.array_split(group, -(-len(group) * max(1, chosen.shape[1]) // BLOCK_CELLS)):
            block = probabilities[rows]
            likely = -np.sort(-block[block > UNLIKELY].reshape(len(rows), width), axis=1).astype(np.float64)
            scores = _scores_by_size(likely, block.sum(axis=1, where=block <= UNLIKELY, dtype=np.float64))
            scores[:, 1:-1][likely[:, :-1] - likely[:, 1:] < TIE] = -1
            score[rows] = scores.max(axis=1)
            best = scores >= score[rows, None] - TIE
            least = np.column_stack([np.full(len(rows), np.inf), likely])[
                np.arange(len(rows)), best.argmax(axis=1)
            ]
            chosen[rows], tied[rows] = block >= least[:, None], best.sum(axis=1) > 1
    return csr_array(chosen), score, tied


def _scores_by_size(likely: Floats, others: Floats) -> Floats:
    """The expected F1 of the first 0, 1, 2… labels of `likely`, with a Poisson number of other true ones.

    F1 is 2·overlap / (size + true size), and 1/n is the integral of t^(n-1) from 0 to 1. So the expectation
    is an integral of the true size's generating function, which Gauss-Legendre quadrature gives.
    """
    width = likely.shape[1]
    nodes, weights = np.polynomial.legendre.leggauss(min(width + 3, 8 + 2 * int(width**0.5)))
    overlap = np.zeros(likely.shape)
    for node, weight in zip((nodes + 1) / 2, weights, strict=True):
        factors = 1 - likely * (1 - node)
        generating = factors.prod(axis=1) * np.exp(others * (node - 1))
        overlap += (
            np.cumsum(likely / factors, axis=1)
            * generating[:, None]
            * (weight * node ** np.arange(1, width + 1))
        )
    return np.column_stack([(1 - likely).prod(axis=1) * np.exp(-others), overlap])
