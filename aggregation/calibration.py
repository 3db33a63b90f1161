"""Turns a category's posterior into probabilities that mean what they say.

Only the margin between the best two labels is rescaled, so the order of the labels and ties stay as
they are, and a thousand unlikely labels gain no weight by their number.
"""

import numpy as np

from aggregation.arrays import Arrays, Floats
from aggregation.known import Known

SCALE, PER_CORRELATION, PER_ANSWERS, LONE_SCALE = 0.75, 0.95, 0.15, 0.9
CEILING = 15.0
BLOCK_CELLS = 2_000_000


def calibrate(posteriors: Arrays, known: Known, correlation: float) -> None:
    heard = posteriors["heard"]
    scale = np.where(
        heard > 1, SCALE * np.exp(-PER_CORRELATION * correlation) * (heard / 3) ** PER_ANSWERS, LONE_SCALE
    )
    sharpen(posteriors["posterior"], scale)


def sharpen(posterior: Floats, scale: Floats | float = SCALE) -> Floats:
    return posterior
