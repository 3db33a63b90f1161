"""A whole table as Answers, sorted by item and worker so that the order of its rows leaves no trace."""

from itertools import chain, compress
from operator import eq

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from aggregation.answers import Answers, Codes, Feature
from aggregation.reading.layout import Layout
from aggregation.reading.parsing import Spellings, is_in_order, parse, text_order
from aggregation.reading.repeats import Positions, earliest
from aggregation.reading.report import Report
from aggregation.reading.tables.base import Column


def code_answers(layout: Layout, report: Report) -> Answers:
    parsed = parse(layout, *layout.table.coded(layout.positions, report), report)
    if not parsed.kept.any():
        raise report.no_answers()
    kept = None if parsed.kept.all() else np.flatnonzero(parsed.kept)
    items, item = _ids(parsed.item, kept)
    workers, worker = _ids(parsed.worker, kept)

    def time_cells(rows: Positions) -> list[object]:
        return layout.table.cells(layout.time or 0, rows if kept is None else kept[rows])

    keys = item.astype(np.int64)
    keys *= len(workers)
    keys += worker
    first = earliest(keys, None if layout.time is None else time_cells, layout.clock)
    report.repeats = len(keys) - len(first)
    rows = first if kept is None else kept[first]

    answer = _take(parsed.answer, rows)
    offered = parsed.offered and _take(parsed.offered, rows)
    spellings = Spellings()
    for column in filter(None, (answer, offered)):
        spellings.count(column)
    labels, positions = spellings.settle(report)
    ticked = _ticks(_coded_sets(answer, positions), answer.codes, len(labels))
    offers, offer = _offers(answer, offered, positions, len(labels)) if offered else (None, None)
    columns = zip(layout.features, parsed.features, strict=True)
    features = tuple(_feature(name, _take(column, rows), report) for name, column in columns)
    return Answers(
        layout.kind,
        items,
        workers,
        labels,
        item.take(first),
        worker.take(first),
        ticked,
        features,
        offers,
        offer,
    )


def _take(column: Column, rows: Positions) -> Column:
    return Column(column.codes.take(rows), column.values)


def _ids(column: Column, kept: Positions | None) -> tuple[list[str], Codes]:
    """The distinct ids of the rows that are kept, in order, and each row's position there."""
    codes, values = column
    if kept is not None:
        used = np.bincount(codes[kept], minlength=len(values)) > 0
        codes = (np.cumsum(used) - 1)[codes[kept]]
        values = values[used] if isinstance(values, np.ndarray) else list(compress(values, used.tolist()))
    new = np.ones(len(values), bool)
    if isinstance(values, np.ndarray) and values.min() >= 0:
        order = np.argsort(values)
        names = list(map(repr, values[order].tolist()))
    else:
        texts = list(map(repr, values.tolist())) if isinstance(values, np.ndarray) else values
        if is_in_order(texts):
            return texts, codes.astype(np.int32, copy=False)
        ordered = text_order(texts)
        order, names = np.fromiter(ordered, np.intp), list(map(texts.__getitem__, ordered))
        if any(map(eq, names, names[1:])):  # "a" and "a " are one id
            new[1:] = ~np.fromiter(map(eq, names, names[1:]), bool)
            names = list(compress(names, new.tolist()))
    position = np.empty(len(values), np.int32)
    position[order] = np.cumsum(new) - 1
    return names, position.take(codes)


def _coded_sets(column: Column, positions: dict[str, int]) -> list[tuple[int, ...]]:
    return [tuple(sorted({positions[s] for s in found if s in positions})) for found in column.values]


def _ticks(sets: list[tuple[int, ...]], codes: NDArray[np.integer], labels: int) -> csr_array:
    """Row r has the labels of `sets[codes[r]]`."""
    sizes = np.fromiter(map(len, sets), np.int32, len(sets))
    indices = np.fromiter(chain.from_iterable(sets), np.int32)
    if (sizes == 1).all():
        starts = np.arange(len(codes) + 1, dtype=np.int32)
        return csr_array((np.ones(len(codes), bool), indices.take(codes), starts), shape=(len(codes), labels))
    starts = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32)
    return csr_array((np.ones(len(indices), bool), indices, starts), shape=(len(sets), labels))[codes]


def _offers(
    answer: Column, offered: Column, positions: dict[str, int], labels: int
) -> tuple[csr_array | None, Codes | None]:
    """An empty cell offers every label, and a label that was ticked must have been on offer."""
    ticked, shown, everything = _coded_sets(answer, positions), _coded_sets(offered, positions), range(labels)
    pairs, pair = np.unique(offered.codes.astype(np.int64) * len(ticked) + answer.codes, return_inverse=True)
    sets = [
        tuple(sorted({*shown[offer], *ticked[tick]})) if shown[offer] else tuple(everything)
        for offer, tick in (divmod(code, len(ticked)) for code in pairs.tolist())
    ]
    distinct = {found: at for at, found in enumerate(sorted(set(sets)))}
    if all(len(found) == labels for found in distinct):
        return None, None
    offer = np.array([distinct[found] for found in sets], np.int32)[pair]
    return _ticks(list(distinct), np.arange(len(distinct)), labels), offer


def _feature(name: str, column: Column, report: Report) -> Feature:
    spellings = Spellings()
    spellings.count(column)
    options, positions = spellings.settle(report)
    value = np.array([found[0] if found else -1 for found in _coded_sets(column, positions)], np.int32)
    return Feature(name, options, value[column.codes])
