"""From label probabilities to the set with the highest expected F1, and what gold changes about both.

F1 is 2 · overlap / (size + true size), and 1/n is the integral of t^(n-1) from 0 to 1. So a set's expected
F1 is an integral over the generating function of the true size, which Gauss-Legendre quadrature gives.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from aggregation.arrays import Flags, Floats, softmax

# Probabilities this close differ by float32 rounding alone, which depends on the order of the rows.
TIE = 1e-4
# A label this unlikely is never worth choosing, and enters only through the expected number of others.
UNLIKELY = 0.02
BLOCK_CELLS = 200_000

# What gold may add to every label's log-odds, and the spread of the prior on it.
SHIFTS, SHIFT_SPREAD = np.linspace(-6, 6, 25), 0.4
# The evidence for a shift that gains one whole item's F1 on gold.
NATS_PER_F1 = 2.0
# With this many gold items, confidence moves halfway to their F1; with 40, nearly all the way.
FEW_GOLD = 5


def best_sets(probabilities: Floats) -> tuple[Flags, Flags]:
    """Per item: the best set if labels are independent, and whether another was as good.

    The best set of each size holds the likeliest labels. Equally likely labels go in or stay out together.
    """
    chosen, tied = np.zeros(probabilities.shape, bool), np.zeros(len(probabilities), bool)
    for rows, block, kept, others in _blocks(probabilities, probabilities > UNLIKELY):
        likely = -np.sort(-block[kept].reshape(len(rows), -1), axis=1)
        sizes = np.arange(1, likely.shape[1] + 1)
        scores = np.zeros((len(rows), len(sizes) + 1))
        scores[:, 0] = _none_true(likely, others)
        for node, terms in _integrand(likely, others):
            scores[:, 1:] += np.cumsum(terms, axis=1) * node**sizes
        scores[:, 1:-1][likely[:, :-1] - likely[:, 1:] < TIE] = -1
        best = scores >= scores.max(axis=1, keepdims=True) - TIE
        least = np.insert(likely, 0, np.inf, axis=1)[np.arange(len(rows)), best.argmax(axis=1)]
        chosen[rows], tied[rows] = block >= least[:, None], best.sum(axis=1) > 1
    return chosen, tied


def expected_f1(probabilities: Floats, chosen: Flags) -> Floats:
    """Per item: the expected F1 of its chosen set if labels are independent. Two empty sets score 1."""
    expected = np.zeros(len(chosen))
    for rows, block, kept, others in _blocks(probabilities, (probabilities > UNLIKELY) | chosen):
        likely, inside = (each[kept].reshape(len(rows), -1) for each in (block, chosen[rows]))
        size = inside.sum(axis=1)
        overlap = sum(np.vecdot(terms, inside) * node**size for node, terms in _integrand(likely, others))
        expected[rows] = np.where(size > 0, overlap, _none_true(likely, others))
    return expected


def measured_f1(chosen: Flags, truth: Flags) -> Floats:
    sizes = chosen.sum(axis=1) + truth.sum(axis=1)
    return np.where(sizes > 0, 2 * (chosen & truth).sum(axis=1) / np.maximum(sizes, 1), 1.0)


def shifted(probabilities: Floats, shift: float) -> Floats:
    """The probabilities with `shift` added to their log-odds."""
    raised = probabilities * np.float32(np.exp(shift))
    return raised / (raised + (1 - probabilities))


def gold_shift(probabilities: Floats, truth: Flags) -> tuple[float, Floats]:
    """What to add to all log-odds for the best F1 on these gold items, and the F1 that each then stands for.

    Answers alone cannot tell whether a crowd ticks too much or too little. A few gold items can, but
    noisily, so this averages the shifts by their prior and their F1. An item's own F1 is taken under the
    shifts that the other items support, since a shift flatters the items that chose it.
    """
    scores = np.array([measured_f1(best_sets(shifted(probabilities, each))[0], truth) for each in SHIFTS]).T
    support = NATS_PER_F1 * scores.sum(axis=0) - np.abs(SHIFTS) / SHIFT_SPREAD
    measured = np.vecdot(softmax(support - NATS_PER_F1 * scores), scores)
    return float(softmax(support[None])[0] @ SHIFTS), measured


def calibrated(confidence: Floats, on_gold: Floats, measured: Floats) -> Floats:
    """Moves `confidence` so that on the gold items its mean is their measured F1. The order stays."""
    stated = on_gold.mean()
    wanted = stated + (measured.mean() - stated) / (1 + (FEW_GOLD / len(measured)) ** 2)
    low, high = -12.0, 12.0
    for _ in range(40):
        shift = (low + high) / 2
        low, high = (shift, high) if shifted(on_gold, shift).mean() < wanted else (low, shift)
    return shifted(confidence, shift)


def _blocks(probabilities: Floats, kept: Flags) -> Iterator[tuple[np.ndarray, Floats, Flags, Floats]]:
    """Items that keep equally many labels: their rows, probabilities, kept flags and the others' sum."""
    widths = np.count_nonzero(kept, axis=1)
    order = np.argsort(widths, kind="stable")
    step = max(1, BLOCK_CELLS // max(1, kept.shape[1]))
    for group in np.split(order, np.flatnonzero(np.diff(widths[order])) + 1):
        for first in range(0, len(group), step):
            rows = group[first : first + step]
            block, flags = probabilities[rows].astype(np.float64), kept[rows]
            yield rows, block, flags, np.vecdot(block, ~flags)


def _none_true(likely: Floats, others: Floats) -> Floats:
    return (1 - likely).prod(axis=1) * np.exp(-others)


def _integrand(likely: Floats, others: Floats) -> Iterator[tuple[float, Floats]]:
    """Each node t, and what each label adds there to the expected F1 of a set of size k, over t^k."""
    width = likely.shape[1]
    for node, weight in _quadrature(min(width + 2, 6 + 2 * int(width**0.5))):
        factors = 1 - likely * (1 - node)
        generating = weight * factors.prod(axis=1) * np.exp(others * (node - 1))
        yield node, likely / factors * generating[:, None]


@cache
def _quadrature(points: int) -> list[tuple[float, float]]:
    """Nodes between 0 and 1. The weights sum to 2, which is F1's own factor."""
    nodes, weights = np.polynomial.legendre.leggauss(points)
    return list(zip(((nodes + 1) / 2).tolist(), weights.tolist(), strict=True))
