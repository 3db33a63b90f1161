"""CPA's last word: each item's set and how far to trust it, adjusted on gold where there is some."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array, vstack

from aggregation.arrays import Arrays, Floats
from aggregation.known import Known
from aggregation.label_sets import best_sets, calibrated, expected_f1, gold_shift, shifted
from aggregation.models.base import Verdict
from aggregation.models.cpa_clusters import Clusters

# Real workers' mistakes are not independent, so confidence counts this share of the evidence, and less
# while no item has a second answer to check the first against.
TEMPER, UNCHECKED_TEMPER = 0.7, 0.5
# With this many answered items, the model and the majority have an equal say.
FEW_ITEMS = 20
BLOCK_CELLS = 1_000_000
# The posteriors that are sums over an item's answers, and all that the verdict needs of an item.
SUMS = ("answers", "lead", "for_clear", "for_faint")


# Some gold items, their posteriors as if they were not known, and the parameters that gave those.
Trial = tuple[np.ndarray, Arrays, Arrays]


def verdict(known: Known, posteriors: Arrays, parameters: Arrays, trials: Iterator[Trial]) -> Verdict:
    posterior, answers = posteriors["posterior"], posteriors["answers"]
    # Lone answers teach nothing about workers, and a few items teach little. That far, the majority rules.
    unchecked = float(np.sum((answers == 1) & ~known.fixed) / max(answers.sum(), 1))
    learned = 1 - 1 / (1 + (np.count_nonzero(answers) / FEW_ITEMS) ** 3)
    temper = TEMPER + unchecked**2 * (UNCHECKED_TEMPER - TEMPER)

    def settled(items: Arrays, probabilities: Floats) -> Floats:
        majority = (np.sign(items["lead"]) + np.float32(1)) / 2 * (items["for_clear"] != 0)
        trust = (learned * (1 - unchecked * (items["answers"] == 1))).astype(np.float32)
        return majority + trust[:, None] * (probabilities - majority)

    def believed(items: Arrays, clusters: Clusters, share: float) -> Floats:
        return clusters.infer(share * items["for_clear"], share * items["for_faint"], counting=False).present

    tried, shift = [], 0.0
    for gold, items, rates in trials:
        clusters = Clusters(rates)
        plain, tempered = settled(items, believed(items, clusters, 1)), believed(items, clusters, temper)
        tried.append((known.truth[gold].toarray(), plain, tempered))
    if tried:
        truth, plain, tempered = (np.concatenate(parts) for parts in zip(*tried, strict=True))
        shift, measured = gold_shift(plain, truth)
        stated = expected_f1(shifted(tempered, shift), best_sets(shifted(plain, shift))[0])

    certainty: Floats = np.zeros(len(answers))
    sets, tied = [], np.zeros(len(answers), bool)
    clusters, step = Clusters(parameters), max(1, BLOCK_CELLS // posterior.shape[1])
    for first in range(0, len(answers), step):
        rows = slice(first, first + step)
        items = {name: posteriors[name][rows] for name in SUMS}
        posterior[rows] = shifted(settled(items, posterior[rows]), shift)
        chosen, tied[rows] = best_sets(posterior[rows])
        certainty[rows] = expected_f1(shifted(believed(items, clusters, temper), shift), chosen)
        sets.append(csr_array(chosen))
    if tried:
        certainty = calibrated(certainty, stated, measured)
    community = parameters["membership"].argmax(axis=1).astype(np.int32)
    return Verdict(posterior, vstack(sets, "csr"), certainty, tied, posteriors["cluster"], community)
