"""Turns a category's posterior into probabilities that mean what they say.

Only the log-odds between the best two labels is rescaled. So the order of the labels and ties stay as
they are, and a thousand unlikely labels gain no weight by their number. Large margins shrink most:
when nearly everyone agrees, what is left is the chance that they share a mistake.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from aggregation.arrays import Arrays, Floats, first_codes, row_max, row_sum
from aggregation.known import Known

# A margin m becomes slope · knee · ln(1 + m / knee).
SLOPE, KNEE = 0.9, 4.5
SLOPE_PER_CORRELATION, SLOPE_PER_LOG_ANSWERS = -1.0, 0.1
# Gold moves both, from a log-normal prior with these spreads.
SLOPE_SPREAD, KNEE_SPREAD = 0.35, 0.8
MOST_GOLD = 5_000
BLOCK_CELLS = 1_000_000
TINY = 1e-30


@dataclass(frozen=True)
class Margins:
    best: np.ndarray
    others: Floats  # the rows without their best label, as shares of what is left
    margin: Floats
    level: Floats  # the best label's log-odds against all others if it were level with the second

    @classmethod
    def of(cls, posterior: Floats) -> "Margins":
        rows, best, others = np.arange(len(posterior)), posterior.argmax(axis=1), posterior + TINY
        top = others[rows, best]
        others[rows, best] = 0
        second, rest = row_max(others), row_sum(others)
        others /= rest[:, None]
        return cls(best, others, np.log(top / second), np.log(second / rest))

    def log_odds(self, slope: Floats, knee: Floats | float) -> Floats:
        return self.level + slope * knee * np.log1p(self.margin / knee)


def calibrate(posteriors: Arrays, known: Known, correlation: float) -> None:
    """Rescales `posteriors["posterior"]` in place, by what the answers and any gold say of the crowd."""
    heard, posterior = posteriors["heard"], posteriors["posterior"]
    if posterior.shape[1] < 2:
        return
    shared = SLOPE_PER_CORRELATION * correlation + SLOPE_PER_LOG_ANSWERS * np.log(np.maximum(heard, 1) / 3)
    # A lone answer has nobody to share a mistake with.
    slope, knee = np.where(heard > 1, SLOPE * np.exp(shared), 1.0), KNEE
    tested = np.flatnonzero((known.gold & (heard > 0))[known.fixed])[:MOST_GOLD]
    if len(tested):
        items = np.flatnonzero(known.fixed)[tested]
        margins = Margins.of(posteriors["unclamped"][tested])
        factors = _fit_to_gold(margins, slope[items], margins.best == first_codes(known.truth)[items])
        slope, knee = slope * factors[0], knee * factors[1]
    rescale(posterior, slope, knee)


def rescale(posterior: Floats, slope: Floats | float = SLOPE, knee: float = KNEE) -> Floats:
    """In place, and in blocks that keep the scratch memory small."""
    slopes, step = np.broadcast_to(slope, len(posterior)), BLOCK_CELLS // posterior.shape[1] + 1
    for start in range(0, len(posterior), step):
        block = posterior[start : start + step]
        margins = Margins.of(block)
        log_odds = margins.log_odds(slopes[start : start + step], knee)
        np.multiply(margins.others, expit(-log_odds)[:, None], out=block)
        block[np.arange(len(block)), margins.best] = expit(log_odds)
    return posterior


def _fit_to_gold(margins: Margins, slope: Floats, right: np.ndarray) -> Floats:
    """Factors for slope and knee: their posterior mean on a grid, which a few items move only a little."""
    steps = np.linspace(-4, 4, 25)
    grid = np.stack(np.meshgrid(steps, steps)).reshape(2, -1, 1)
    logs = grid * np.array([SLOPE_SPREAD, KNEE_SPREAD])[:, None, None]
    log_odds = margins.log_odds(slope * np.exp(logs[0]), KNEE * np.exp(logs[1]))
    # Gold itself is wrong now and then, and a tie is right or wrong by luck.
    chances = np.log(expit(np.where(right, log_odds, -log_odds)) + 0.005)
    weights = chances @ (margins.margin > 1e-6) - (grid**2).sum(axis=(0, 2)) / 2
    weights = np.exp(weights - weights.max())
    return np.exp(logs[:, :, 0] @ weights / weights.sum())
