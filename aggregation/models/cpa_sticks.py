"""The stick-breaking prior that CPA puts on worker communities and on item clusters."""

import numpy as np
from scipy.special import digamma

from aggregation.arrays import Floats

CONCENTRATION = 1.0


def log_shares(sizes: Floats) -> Floats:
    """Each group's expected log share, from the groups' expected sizes (the paper's Eqs. 4 and 5)."""
    sizes = sizes.astype(np.float64)
    own, later = 1 + sizes, CONCENTRATION + np.cumsum(sizes[::-1])[::-1] - sizes
    both = digamma(own + later)
    taken, left = digamma(own) - both, digamma(later) - both
    taken[-1] = 0  # the last group takes what is left of the stick
    return taken + np.cumsum(left) - left
