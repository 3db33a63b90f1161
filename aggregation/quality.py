"""How good each worker is, measured against the consensus."""

from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, TypedDict

import numpy as np
from scipy.sparse import csr_array

from aggregation.arrays import Flags, Floats, row_of_entries
from aggregation.tallies import Tallies, figures, largest, ratio
from aggregation.worker_types import communities, worker_types

if TYPE_CHECKING:
    from aggregation.result import Consensus

MOST_LABELS, MOST_CONFUSIONS = 100, 5
Z = 1.96


class LabelQuality(TypedDict):
    given: int
    true: float  # on how many of the worker's items the label is expected to be true
    precision: float | None
    recall: float | None  # also the hit rate
    false_alarm_rate: float | None


class FeatureQuality(TypedDict):
    answers: int
    accuracy: float | None
    low: float
    high: float


class Confusion(TypedDict):
    true: str
    given: str
    count: float


@dataclass(frozen=True)
class WorkerQuality:
    """Figures rest on the `checked` answers, and are None where there is nothing to measure."""

    answers: int
    checked: int  # answers on items that someone else answered too, or whose truth is given
    quality: float | None  # accuracy, or for label sets the mean F1 of an answer
    low: float  # a 95% interval
    high: float
    precision: float | None  # for categories, these four are means over the categories
    recall: float | None
    hit_rate: float | None
    false_alarm_rate: float | None
    community: int | None  # workers who answer alike; 0 is the best group
    type: str  # one of `worker_types.TYPES`
    labels: dict[str, LabelQuality]  # the labels that the worker met most
    features: dict[str, FeatureQuality]
    confusions: list[Confusion]  # the commonest first


def worker_quality(consensus: "Consensus", only: Flags | None = None) -> dict[str, WorkerQuality]:
    """`only` marks the workers to measure. Communities are then formed among them alone."""
    answers, tallies = consensus.answers, consensus.tallies if only is None else Tallies(consensus, only)
    count = len(answers.workers)
    quality, low, high = mean_with_interval(tallies.worker, _scores(tallies), count)
    cells = LabelCounts(tallies)
    precision, recall, false_alarm_rate = map(figures, cells.overall())
    community = communities(tallies, quality, consensus.community)
    columns = (
        np.bincount(answers.worker, minlength=count).tolist(),
        tallies.checked.astype(int).tolist(),
        *map(figures, (quality, low, high)),
        *(precision, recall, recall, false_alarm_rate),
        [None if number < 0 else number for number in community.tolist()],
        worker_types(tallies, quality),
        cells.per_label(),
        _features(consensus, tallies.included),
        _confusions(tallies),
    )
    found = zip(answers.workers, map(WorkerQuality, *columns), strict=True)
    return dict(found if only is None else compress(found, only))


def mean_with_interval(group: np.ndarray, scores: Floats, groups: int) -> tuple[Floats, Floats, Floats]:
    """Each group's mean score and Wilson's interval, widened by the doubt that is left in the scores."""
    size = np.bincount(group, minlength=groups).astype(np.float64)
    mean = ratio(np.bincount(group, scores, groups), size)
    rate = np.nan_to_num(mean)
    doubt = ratio(np.bincount(group, scores * (1 - scores), groups), size * rate * (1 - rate))
    size /= 1 + np.nan_to_num(doubt)
    centre, half = size * rate + Z * Z / 2, Z * np.sqrt(size * rate * (1 - rate) + Z * Z / 4)
    return mean, ((centre - half) / (size + Z * Z)).clip(0, 1), ((centre + half) / (size + Z * Z)).clip(0, 1)


def _scores(tallies: Tallies) -> Floats:
    """Per answer, the chance that it is right, or the F1 of its expected counts."""
    right = np.bincount(tallies.tick_row, tallies.tick_chance, len(tallies.item))
    if tallies.answers.kind == "category":
        return right.clip(0, 1)
    ticks, true = np.diff(tallies.ticked.indptr), tallies.truth.sum(axis=1)
    absent = np.log(np.maximum(1 - tallies.truth.data, 1e-12))
    none_true = np.exp(np.bincount(row_of_entries(tallies.truth), absent, len(ticks)))
    return np.where(ticks > 0, 2 * right / np.maximum(ticks + true, 1), none_true).clip(0, 1)


class LabelCounts:
    """One entry for each label that a worker gave or probably met."""

    def __init__(self, tallies: Tallies) -> None:
        self.tallies = tallies
        met = csr_array(tallies.given + tallies.true).tocoo()
        self.worker, self.label = met.row, met.col
        self.given, self.right, self.true = map(self._entries, (tallies.given, tallies.right, tallies.true))
        self.shown = tallies.checked[self.worker] if tallies.shown is None else self._entries(tallies.shown)

    def _entries(self, counts: csr_array) -> Floats:
        counts.sort_indices()
        return counts[self.worker, self.label] if len(self.worker) else np.zeros(0)

    def rates(self) -> tuple[Floats, Floats, Floats]:
        alarms = ratio(self.given - self.right, self.shown - self.true)
        return ratio(self.right, self.given), ratio(self.right, self.true), alarms

    def overall(self) -> tuple[Floats, Floats, Floats]:
        """Each worker's precision, recall and false-alarm rate."""
        tallies, (workers, labels) = self.tallies, self.tallies.shape

        def total(values: np.ndarray) -> Floats:
            return np.bincount(self.worker, values, workers).astype(np.float64)

        if tallies.answers.kind == "category":
            # Pooled over categories, precision and recall would both be the accuracy.
            precision, recall, alarms = (np.nan_to_num(rate) for rate in self.rates())
            met = np.minimum(self.true, 1)
            return (
                ratio(total(precision), total(self.given > 0)),
                ratio(total(recall * met), total(met)),
                ratio(total(alarms), (tallies.checked > 0) * labels),
            )
        given, right, true = total(self.given), total(self.right), total(self.true)
        shown = tallies.checked * labels if tallies.shown is None else tallies.shown.sum(axis=1)
        return ratio(right, given), ratio(right, true), ratio(given - right, shown - true)

    def per_label(self) -> list[dict[str, LabelQuality]]:
        names, activity = self.tallies.answers.labels, self.given + self.true
        kept = largest(self.worker, activity, MOST_LABELS)
        kept = kept[activity[kept] >= 0.5]
        found: list[dict[str, LabelQuality]] = [{} for _ in range(self.tallies.shape[0])]
        codes = (column[kept].astype(int).tolist() for column in (self.worker, self.label, self.given))
        rates = (figures(column[kept]) for column in (self.true, *self.rates()))
        for worker, label, given, true, precision, recall, alarms in zip(*codes, *rates, strict=True):
            found[worker][names[label]] = {
                "given": given,
                "true": true,
                "precision": precision,
                "recall": recall,
                "false_alarm_rate": alarms,
            }
        return found


def _features(consensus: "Consensus", included: Flags) -> list[dict[str, FeatureQuality]]:
    answers = consensus.answers
    found: list[dict[str, FeatureQuality]] = [{} for _ in answers.workers]
    for feature in answers.features:
        given = feature.value >= 0
        checkable = np.bincount(answers.item, given, len(answers.items)) > 1
        rows = given & included & (checkable | consensus.known)[answers.item]
        scores = consensus.features[feature.name].posterior[answers.item[rows], feature.value[rows]]
        measured = mean_with_interval(answers.worker[rows], scores.clip(0, 1), len(found))
        counts = np.bincount(answers.worker[given], minlength=len(found)).tolist()
        for entry, count, accuracy, low, high in zip(found, counts, *map(figures, measured), strict=True):
            entry[feature.name] = {"answers": count, "accuracy": accuracy, "low": low, "high": high}
    return found


def _confusions(tallies: Tallies) -> list[list[Confusion]]:
    names, common = tallies.answers.labels, tallies.mistakes[3] >= 0.5
    workers, trues, givens, counts = (column[common] for column in tallies.mistakes)
    kept = largest(workers, counts, MOST_CONFUSIONS)
    found: list[list[Confusion]] = [[] for _ in range(tallies.shape[0])]
    columns = workers[kept].tolist(), trues[kept].tolist(), givens[kept].tolist(), figures(counts[kept], 1)
    for worker, true, given, count in zip(*columns, strict=True):
        found[worker].append({"true": names[true], "given": names[given], "count": count})
    return found
