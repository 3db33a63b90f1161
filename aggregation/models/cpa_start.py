"""A start for clusters and communities that depends on the answers alone, not on row order or names.

k-means++ needs random numbers, and an item's position or name cannot seed them. So each item draws
from a fingerprint of its place among the answers: who ticked what on it, and what those workers and
labels do elsewhere. Items that the answers cannot tell apart share a fingerprint and are treated alike.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from aggregation.answers import Answers
from aggregation.arrays import Flags, Floats, grouping, row_of_entries, softmax

Hashes = NDArray[np.uint64]

SAMPLE = 4000
ROUNDS = 5
# Assignments are nearly hard, but an item halfway between two centres is shared and not left to rounding.
SHARPNESS = 30.0


def cluster_centres(answers: Answers, count: int, seed: int) -> Floats:
    """Up to `count` k-means centres of the items' vote shares, the largest cluster first."""
    prints = fingerprints(answers, seed)
    answered = np.bincount(answers.item, minlength=len(prints))
    sample = np.flatnonzero(answered)
    if len(sample) > SAMPLE:
        sample = sample[prints[sample] <= np.partition(prints[sample], SAMPLE)[SAMPLE]]
    votes = grouping(answers.item, len(prints))[sample] @ answers.ticked
    shares = csr_array(votes.multiply(1 / answered[sample, None]))
    centres = _spread_seeds(shares, prints[sample], count)
    for _ in range(ROUNDS):
        members = nearest(shares, centres)
        sizes = members.sum(axis=0)
        centres = ((shares.T @ members).T + 1e-3 * centres) / (sizes[:, None] + 1e-3)
    return centres[np.argsort(-sizes.astype(np.float32), kind="stable")]


def nearest(shares: csr_array | Floats, centres: Floats) -> Floats:
    """Items × clusters: each item's membership of the nearest centres."""
    return softmax(SHARPNESS * (2 * (shares @ centres.T) - np.square(centres).sum(axis=1)))


def soft_bands(skill: Floats, active: Flags, count: int) -> Floats:
    """Workers × communities: equal bands of skill, the best first, with soft edges so that ties are fair."""
    membership, bands = np.zeros((len(skill), count), np.float32), min(count, int(active.sum()))
    if bands:
        centres = np.quantile(skill[active], 1 - (np.arange(bands) + 0.5) / bands)
        membership[active, :bands] = softmax(
            -200 * np.abs(skill[active, None] - centres).astype(float)
        ).round(12)
    return membership


def _spread_seeds(shares: csr_array, prints: Hashes, count: int) -> Floats:
    """k-means++: each seed is drawn in proportion to its squared distance from the seeds before it."""
    lengths = shares.multiply(shares).sum(axis=1)
    distance, seeds = np.ones(len(prints)), list[Floats]()
    while len(seeds) < count and distance.any():
        prints = _mix(prints)
        waits = -np.log(((prints >> np.uint64(12)) + 0.5) / 2**52)
        drawn = prints == prints[np.argmax(distance / waits)]
        seed = drawn @ shares / drawn.sum()
        apart = lengths - 2 * (shares @ seed) + seed @ seed
        distance = np.minimum(distance, apart) if seeds else apart
        distance[drawn | (distance < 1e-9)] = 0
        seeds.append(seed)
    return np.array(seeds)


def fingerprints(answers: Answers, seed: int) -> Hashes:
    """Two rounds of colour refinement. Sums of integers wrap around, so their order does not matter."""
    tick_answer, tick_label = row_of_entries(answers.ticked), answers.ticked.indices
    answer = np.full(len(answers), seed % 2**64, np.uint64)
    item = np.zeros(len(answers.items), np.uint64)
    for _ in range(2):
        label = _gather(answer[tick_answer] + np.uint64(1), tick_label, len(answers.labels))
        answer = _mix(answer + _gather(label[tick_label], tick_answer, len(answers)))
        worker = _gather(answer, answers.worker, len(answers.workers))
        answer = _mix(answer + worker[answers.worker])
        item = _gather(answer, answers.item, len(item))
        answer = _mix(answer + item[answers.item])
    return item


def _gather(hashes: Hashes, group: np.ndarray, groups: int) -> Hashes:
    total = np.zeros(groups, np.uint64)
    np.add.at(total, group, hashes)
    return _mix(total)


def _mix(values: Hashes) -> Hashes:
    """One step of the SplitMix64 generator."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values ^= values >> np.uint64(shift)
        values *= np.uint64(factor)
    return values ^ (values >> np.uint64(31))
