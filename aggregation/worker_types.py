"""Workers in groups: the five types of the CPA paper, and communities of those who answer alike."""

import numpy as np
from scipy.sparse import csr_array

from aggregation.answers import Codes
from aggregation.arrays import Floats, grouping
from aggregation.tallies import Tallies, ratio

TYPES = ("too few answers", "uniform spammer", "random spammer", "reliable", "sloppy", "normal")
ANSWERS_TO_TELL = 10
# The fewest answers by which a perfect worker would beat chance on the same items.
VARIETY_TO_TELL = 8
MOST_COMMUNITIES, WORKERS_PER_COMMUNITY, PROFILE_LABELS = 4, 5, 10


def worker_types(tallies: Tallies, quality: Floats) -> list[str]:
    """Types rest on skill: how far a worker gets from chance toward perfection, as in Cohen's kappa.

    Chance is what the same answers would score on shuffled items. So it is no fault to repeat a label
    that is nearly always true, and where that leaves little room to show skill, nobody is a spammer.
    """
    if not tallies.ticked.nnz:
        return [TYPES[0]] * tallies.shape[0]
    size = np.maximum(tallies.checked, 1)
    given, right, true = (counts.sum(axis=1) for counts in (tallies.given, tallies.right, tallies.true))
    by_chance = csr_array(tallies.given.multiply(tallies.true))
    if tallies.shown is None:
        chance = by_chance.sum(axis=1) / size
    else:
        chance = by_chance.multiply(csr_array(tallies.shown).astype(float).power(-1)).sum(axis=1)
    room = (given + true) / 2 - chance
    skill = np.nan_to_num(ratio(right - chance, room), nan=1)
    met = csr_array(grouping(tallies.worker, len(size)) @ tallies.chosen[tallies.item])
    telling = met.sum(axis=1) - met.power(2).sum(axis=1) / size >= VARIETY_TO_TELL
    clueless = telling & (skill < 0.2)
    # Each label is either nearly always or nearly never given.
    shares = tallies.given.multiply(1 / size[:, None])
    constant = (shares.sum(axis=1) - shares.power(2).sum(axis=1)) < 0.15 * np.maximum(given / size, 1)
    conditions = [
        tallies.checked < ANSWERS_TO_TELL,
        clueless & constant,
        clueless,
        (quality >= 0.8) & ((skill >= 0.6) | ~telling),
        (quality < 0.65) | ((skill < 0.35) & telling),
    ]
    return np.select(conditions, TYPES[:-1], TYPES[-1]).tolist()


def communities(tallies: Tallies, quality: Floats, found: Codes | None) -> Codes:
    """Each worker's community, numbered from the best down; -1 for one with no checked answer.

    Where the model has `found` none, workers are grouped by their quality and the labels they favour.
    """
    active, numbers = tallies.checked > 0, np.full(tallies.shape[0], -1, np.int32)
    if active.any():
        group = _alike(tallies, quality, active) if found is None else found[active]
        _, group = np.unique(group, return_inverse=True)
        weights = tallies.checked[active]
        means = np.bincount(group, quality[active] * weights) / np.bincount(group, weights)
        numbers[active] = np.argsort(np.argsort(-means))[group]
    return numbers


def _alike(tallies: Tallies, quality: Floats, active: np.ndarray) -> np.ndarray:
    """K-means from bands of quality, so that neither chance nor the order of workers plays a part."""
    common = np.argsort(-tallies.true.sum(axis=0), kind="stable")[:PROFILE_LABELS]
    excess = csr_array(tallies.given - tallies.true)[:, common].toarray()[active]
    size, level = tallies.checked[active], quality[active] - quality[active].mean()
    profile = (np.column_stack([level * size, excess]) / (size[:, None] + ANSWERS_TO_TELL)).round(4)
    count = min(MOST_COMMUNITIES, len(profile) // WORKERS_PER_COMMUNITY + 1)
    group = np.searchsorted(np.quantile(profile[:, 0], np.arange(1, count) / count), profile[:, 0])
    for _ in range(10):
        _, group = np.unique(group, return_inverse=True)
        centres = grouping(group, group.max() + 1) @ profile / np.bincount(group)[:, None]
        group = ((centres**2).sum(axis=1) - 2 * profile @ centres.T).argmin(axis=1)
    return group
