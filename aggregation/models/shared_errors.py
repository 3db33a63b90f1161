"""How much workers' errors on one item go together, measured without any truth."""

import numpy as np

from aggregation.arrays import Arrays, Floats
from aggregation.models.ballots import Ballots

# The estimate starts at zero with the weight of this much variance, and stays within these bounds.
PRIOR_WEIGHT, LEAST, MOST = 20, -0.05, 0.25


def count_shared_errors(ballots: Ballots, belief: Floats, accuracy: Floats | None) -> Arrays:
    """The expected covariance of two answers' being right on one item, and the variance to compare it with.

    An answer's residual is 1 if it is right, less its worker's accuracy. If errors are independent,
    the products of two residuals average zero.
    """
    if accuracy is None:
        return {"shared_errors": np.zeros(2)}
    chance, votes, item = belief.take(ballots.entries), ballots.own_votes, ballots.entry_item
    backing, squares = ballots.voters @ accuracy, ballots.voters @ accuracy**2
    expected = ballots.sum_by_item(backing)
    variance = squares + chance * (votes - 2 * backing)
    squared_sum = expected @ expected + (chance * votes) @ (votes - 2 * expected[item])
    paired_variance = variance @ (ballots.per_item - 1.0)[item]
    return {"shared_errors": np.array([squared_sum - variance.sum(), paired_variance])}


def correlation(statistics: Arrays) -> np.ndarray:
    covariance, variance = statistics["shared_errors"]
    return np.array(np.clip(covariance / (variance + PRIOR_WEIGHT), LEAST, MOST))
