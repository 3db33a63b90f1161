"""Small array operations that the models and drivers share."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Arrays = dict[str, np.ndarray]
Floats = NDArray[np.floating]
Flags = NDArray[np.bool_]

# A sparse statistic NAME comes with NAME + KEYS: the sorted flat positions of its rows.
KEYS = ".keys"
# NumPy reduces along a short last axis slowly, so narrow arrays are reduced column by column.
NARROW = 12


def row_max(values: np.ndarray) -> np.ndarray:
    if not 0 < values.shape[1] <= NARROW:
        return values.max(axis=1, initial=-np.inf)
    best = values[:, 0].copy()
    for column in values.T[1:]:
        np.maximum(best, column, out=best)
    return best


def row_sum(values: np.ndarray) -> np.ndarray:
    return values @ np.ones(values.shape[1], values.dtype)


def softmax(scores: np.ndarray) -> np.ndarray:
    """Log scores to probabilities, row by row and in place."""
    scores -= row_max(scores)[:, None]
    np.exp(scores, out=scores)
    scores /= row_sum(scores)[:, None]
    return scores


def normalize(counts: np.ndarray) -> np.ndarray:
    """Shares along the last axis; equal ones where there are no counts."""
    counts = counts + 1e-30
    counts /= counts.sum(axis=-1, keepdims=True)
    return counts


def one_hot(codes: np.ndarray, width: int) -> csr_array:
    """A boolean row per code; -1 gives an empty row."""
    given = codes >= 0
    starts = np.zeros(len(codes) + 1, np.int32)
    np.cumsum(given, out=starts[1:])
    return csr_array((np.ones(starts[-1], bool), codes[given], starts), shape=(len(codes), width))


def first_codes(marks: csr_array) -> np.ndarray:
    """The inverse of `one_hot`."""
    if marks.nnz == marks.shape[0] and (np.diff(marks.indptr) == 1).all():
        return marks.indices
    codes = np.full(marks.shape[0], -1, np.int32)
    given = np.diff(marks.indptr) > 0
    codes[given] = marks.indices[marks.indptr[:-1][given]]
    return codes


def row_of_entries(matrix: csr_array) -> np.ndarray:
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def grouping(group: np.ndarray, groups: int, dtype: type = np.float64) -> csr_array:
    """Groups × rows: its product with an array sums that array's rows by group."""
    starts = np.arange(len(group) + 1, dtype=np.int32)
    return csr_array((np.ones(len(group), dtype), group, starts), shape=(len(group), groups)).T.tocsr()


def distinct(keys: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted distinct keys, all below `limit`, and each key's place among them."""
    if limit > 8 * len(keys) + 1024:
        return np.unique(keys, return_inverse=True)
    seen = np.zeros(limit, bool)
    seen[keys] = True
    return np.flatnonzero(seen), (np.cumsum(seen, dtype=np.int32) - 1)[keys]


def look_up(keys: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Rows of a sparse statistic at the flat positions `wanted`; zero where it has none."""
    if not len(keys):
        return np.zeros(wanted.shape + values.shape[1:], values.dtype)
    if np.array_equal(keys, wanted):
        return values
    places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    found = values[places]
    found[keys[places] != wanted] = 0
    return found


def add(parts: list[Arrays]) -> Arrays:
    """The sum of several shards' statistics."""
    if len(parts) == 1:
        return dict(parts[0])
    total: Arrays = {}
    for name in dict.fromkeys(name for part in parts for name in part if not name.endswith(KEYS)):
        holders = [part for part in parts if name in part]
        if name + KEYS not in holders[0]:
            total[name] = np.asarray(sum(part[name] for part in holders))
            continue
        if all(np.array_equal(part[name + KEYS], holders[0][name + KEYS]) for part in holders[1:]):
            total[name + KEYS] = holders[0][name + KEYS]
            total[name] = np.asarray(sum(part[name] for part in holders))
            continue
        keys = np.concatenate([part[name + KEYS] for part in holders])
        # A stable sort merges runs that are already sorted in linear time.
        order = np.argsort(keys, kind="stable")
        keys, values = keys[order], np.concatenate([part[name] for part in holders])[order]
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        total[name + KEYS], total[name] = keys[starts], np.add.reduceat(values, starts)
    return total
