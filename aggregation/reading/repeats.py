"""Where a worker answered an item more than once, the earliest answer counts."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aggregation.errors import InputError
from aggregation.reading.cells import text_of
from aggregation.reading.times import time_of
from aggregation.text import quoted

Positions = NDArray[np.intp]
TimeCells = Callable[[Positions], Sequence[Any]]


class Clock(NamedTuple):
    """What is known of how a tool writes its times."""

    month_first: bool = False  # 4 March is 3/4
    newest_first: bool = False  # of two rows with the same time, the lower one is the earlier


def earliest(keys: NDArray[np.int64], time_cells: TimeCells | None, clock: Clock) -> Positions:
    """The position of each distinct key's earliest row, in the order of the keys.

    `time_cells` is asked only about repeated rows, in ascending order, so most files' times are never parsed.
    """
    order = _stable_order(keys)
    in_order = keys.take(order)
    first = np.ones(len(keys), bool)
    first[1:] = in_order[1:] != in_order[:-1]
    if first.all():
        return order
    if time_cells is not None:
        repeated = ~first
        repeated[:-1] |= ~first[1:]
        rows = np.sort(order[repeated])
        order[repeated] = rows[_by_time(keys[rows], time_cells(rows), clock)]
    return order[first]


def _stable_order(keys: NDArray[np.int64]) -> Positions:
    bits = len(keys).bit_length()
    if not len(keys) or keys.min() < 0 or int(keys.max()).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable")
    # Sorting values is several times faster than sorting positions, so each position rides in the low bits.
    packed = keys << bits
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= (1 << bits) - 1
    return packed


def _by_time(keys: NDArray[np.int64], cells: Sequence[Any], clock: Clock) -> Positions:
    """Rows sorted by key, then time, then position. A row without a time comes after those with one."""
    readings = []
    for day_first in (False, True):
        moments = (time_of(cell, day_first) for cell in cells)
        readings.append(np.array([moment.timestamp() if moment else np.inf for moment in moments]))
    position = np.arange(len(keys)) * (-1 if clock.newest_first else 1)
    by_month, by_day = (np.lexsort((position, seconds, keys)) for seconds in readings)
    unread_by_month, unread_by_day = (np.isinf(seconds).sum() for seconds in readings)
    if unread_by_day < unread_by_month:
        return by_day
    _, starts = np.unique(keys[by_month], return_index=True)
    differing = starts[by_month[starts] != by_day[starts]]
    if len(differing) and unread_by_day == unread_by_month and not clock.month_first:
        raise InputError(
            f"A worker answered an item twice, and which answer came first depends on whether "
            f"{quoted(text_of(cells[by_month[differing[0]]]))} starts with the day or the month. "
            "Write the dates as year-month-day."
        )
    return by_month
