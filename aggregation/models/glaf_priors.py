"""The prior on GLAF's table φ, which keeps a feature silent until it has shown that it tells something."""

import numpy as np

from aggregation.arrays import Floats, normalize

# A hint stands for this many items, of which this share has the hinted option.
HINT_ITEMS, HINT_SHARE = 10, 0.9


def feature_table(counts: Floats, hints: list[tuple[int, int]]) -> Floats:
    """Categories × options: each row of `counts`, shrunk toward the options' overall shares.

    The prior's weight comes from how much more the rows differ than chance would make them, by the
    method of moments for a Dirichlet-multinomial. Where they differ no more, all rows come out the same.
    """
    sizes, overall = counts.sum(axis=1, keepdims=True), normalize(counts.sum(axis=0) + 0.5)
    expected = sizes * overall
    chi_square = ((counts - expected) ** 2 / (expected + 0.5)).sum()
    categories, options = np.minimum(sizes, 1).sum(), np.minimum(counts.sum(axis=0), 1).sum()
    by_chance = max(categories - 1, 0) * max(options - 1, 0)
    room = max(options - 1, 1) * max(sizes.sum() - (sizes**2).sum() / max(sizes.sum(), 1), 1)
    spread = np.clip((chi_square - by_chance / 2) / room, 1e-6, 0.5)
    table = counts + (1 / spread - 1) * overall
    for category, option in hints:
        hinted = np.full(len(overall), (1 - HINT_SHARE) / (len(overall) - 1))
        hinted[option] = HINT_SHARE
        table[category] = counts[category] + HINT_ITEMS * hinted
    return normalize(table)
