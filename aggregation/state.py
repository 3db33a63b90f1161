"""What a fit has learned, in a form that can be stored and lined up with other answers by name."""

import io
import json
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from aggregation.answers import Answers, Kind
from aggregation.arrays import KEYS, Arrays
from aggregation.errors import InputError
from aggregation.models.base import Axes

FORMAT = 1
DESCRIBED = "method", "kind", "features", "names", "unused"

Names = Mapping[str, Sequence[str]]


def axis_names(answers: Answers) -> dict[str, Sequence[str]]:
    """The names along every axis that a statistic can have."""
    options = {f"feature{number}": feature.options for number, feature in enumerate(answers.features)}
    return {"worker": answers.workers, "label": answers.labels} | options


@dataclass(frozen=True)
class State:
    method: str
    kind: Kind
    features: Sequence[str]
    names: Names
    unused: Sequence[str]  # labels that nobody had given
    statistics: Arrays
    parameters: Arrays
    # All parameters as last worked out for `evidence`, by the number of names along each axis.
    worked_out: dict[tuple[int, ...], Arrays] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    @classmethod
    def of(cls, method: str, answers: Answers, axes: Axes, statistics: Arrays, parameters: Arrays) -> "State":
        """Keeps only the parameters that `update` cannot work out again from the statistics."""
        carried = {name: parameters[name] for name in axes if name in parameters and name not in statistics}
        features = [feature.name for feature in answers.features]
        return cls(method, answers.kind, features, axis_names(answers), _unused(answers), statistics, carried)

    def to_bytes(self) -> bytes:
        """An .npz archive of numeric arrays, with a JSON header that holds the format's version."""
        header = {"format": FORMAT, "method": self.method, "kind": self.kind, "features": list(self.features)}
        header["names"] = {axis: list(names) for axis, names in self.names.items()}
        header["unused"] = list(self.unused)
        arrays = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
        arrays |= {f"statistics/{name}": array for name, array in self.statistics.items()}
        arrays |= {f"parameters/{name}": array for name, array in self.parameters.items()}
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "State":
        try:
            with np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as archive:
                arrays = dict(archive)
            header = json.loads(arrays["header"].tobytes())
            version = header["format"]
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError("This is not a saved model state.") from error
        if version != FORMAT:
            raise InputError(f"This model state has format {version}, which needs a later release.")
        statistics, parameters = (
            {name.removeprefix(part): array for name, array in arrays.items() if name.startswith(part)}
            for part in ("statistics/", "parameters/")
        )
        method, kind, features, names, unused = (header[name] for name in DESCRIBED)
        return cls(method, kind, features, names, unused, statistics, parameters)

    def suits(self, method: str, answers: Answers) -> bool:
        """Whether a fit can start from here: the same method and questions, and something learned."""
        asked = method, answers.kind, [feature.name for feature in answers.features]
        return bool(self.statistics) and asked == (self.method, self.kind, list(self.features))

    def lacks_labels(self, answers: Answers) -> bool:
        """Whether `answers` give a label that nobody had given before."""
        return bool(
            set(answers.labels) - set(_unused(answers)) - (set(self.names["label"]) - set(self.unused))
        )

    def aligned(self, names: Names, axes: Axes) -> tuple[Arrays, Arrays]:
        """The statistics and parameters in the order of `names`: zero for new names, without lost ones."""
        places = {}
        for axis, wanted in names.items():
            codes = {name: code for code, name in enumerate(wanted)}
            places[axis] = np.array([codes.get(name, -1) for name in self.names[axis]], np.int64)
        sizes = {axis: len(wanted) for axis, wanted in names.items()}
        return realign(self.statistics, axes, places, sizes), realign(self.parameters, axes, places, sizes)


def _unused(answers: Answers) -> list[str]:
    counts = np.bincount(answers.ticked.indices, minlength=len(answers.labels))
    return [answers.labels[code] for code in np.flatnonzero(counts == 0).tolist()]


def realign(arrays: Arrays, axes: Axes, places: Arrays, sizes: Mapping[str, int]) -> Arrays:
    """Moves entry n of every named axis to `places[axis][n]`, or drops it where that is -1."""
    moved = {axis for axis, place in places.items() if not np.array_equal(place, np.arange(sizes[axis]))}
    result = dict(arrays)
    for name in arrays.keys() & axes.keys():
        if not moved.intersection(axes[name]):
            continue
        if name + KEYS in arrays:
            named = [axis for axis in axes[name] if axis]
            old = np.unravel_index(arrays[name + KEYS], [len(places[axis]) for axis in named])
            new = np.array([places[axis][codes] for axis, codes in zip(named, old, strict=True)])
            kept = (new >= 0).all(axis=0)
            keys = np.asarray(np.ravel_multi_index(tuple(new[:, kept]), [sizes[axis] for axis in named]))
            order = np.argsort(keys)
            result[name + KEYS], result[name] = keys[order], arrays[name][kept][order]
            continue
        for number, axis in enumerate(axes[name]):
            if axis is not None and axis in moved:
                before, kept = np.moveaxis(result[name], number, 0), places[axis] >= 0
                after = np.zeros((sizes[axis], *before.shape[1:]), before.dtype)
                after[places[axis][kept]] = before[kept]
                result[name] = np.ascontiguousarray(np.moveaxis(after, 0, number))
    return result
