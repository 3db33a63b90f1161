"""How a feature's true option depends on the category: GLAF's table φ, in two matrix products."""

import numpy as np

from aggregation.arrays import Flags, Floats, row_sum, softmax
from aggregation.shards import Shard


class Link:
    """One feature on one shard, given its answers' log-likelihoods (items × options) and φ."""

    def __init__(self, shard: Shard, question: str, scores: Floats, table: Floats) -> None:
        self.table, self.known = table, shard.arrays[f"{question}.known"]
        self.seen = softmax(scores).astype(table.dtype, copy=False)
        fixed = np.flatnonzero(self.known >= 0)
        self.seen[fixed] = self.known[fixed, None] == np.arange(scores.shape[1])
        # Items × categories: the sum over g of Eq. 7.
        self.likelihood = self.seen @ table.T

    def infer(self, category: Floats, counted: Flags) -> tuple[Floats, Floats]:
        """The feature's posterior, and categories × options counts over the `counted` items (Eq. 13)."""
        scaled = category / self.likelihood
        posterior = self.seen * (scaled @ self.table)
        counts = self.table * (scaled.T @ (self.seen * counted[:, None]))
        return posterior / row_sum(posterior)[:, None], counts.astype(np.float64)
