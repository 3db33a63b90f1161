"""What the requester knows beforehand: gold, reviewers' decisions and hints about features."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from aggregation.answers import Answers, Codes
from aggregation.arrays import Flags
from aggregation.errors import InputError
from aggregation.text import clean, fold

# A label, a set of labels, or {"label": …, feature name: option} to fix features too.
Truth = Mapping[str, str | Iterable[str] | Mapping[str, str]]
Hints = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Known:
    fixed: Flags  # per item: its labels are given
    gold: Flags  # per item: given and drawn at random, so fit to calibrate on
    truth: csr_array  # items × labels, boolean; rows of other items are empty
    features: tuple[Codes, ...]  # per feature and item; -1 where unknown


class Vocabulary:
    """Codes of names, which match exactly or else without regard to case. New names are appended."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        self.exact = {name: code for code, name in enumerate(names)}
        self.folded = {fold(name): code for code, name in enumerate(names)}

    def find(self, name: object) -> int | None:
        return self.exact.get(str(name), self.folded.get(fold(str(name))))

    def code(self, name: object) -> int:
        code = self.find(name)
        if code is None:
            code = self.folded[fold(str(name))] = len(self.names)
            self.names.append(clean(str(name)))
        return code


def code_known(
    answers: Answers, gold: Truth | None, decisions: Truth | None, hints: Hints | None = None
) -> tuple[Answers, Known]:
    """Codes the truths, adding to `answers` any label or option that only they or the hints use.

    Truths of items that `answers` lacks are left out. A decision overrides gold.
    """
    size = len(answers.items)
    fixed, is_gold = np.zeros(size, bool), np.zeros(size, bool)
    values = tuple(np.full(size, -1, np.int32) for _ in answers.features)
    if not gold and not decisions and not hints:
        return answers, Known(fixed, is_gold, csr_array((size, len(answers.labels)), dtype=bool), values)
    items = {name: code for code, name in enumerate(answers.items)}
    labels, features = Vocabulary(answers.labels), Vocabulary([each.name for each in answers.features])
    options = [Vocabulary(feature.options) for feature in answers.features]
    for name, usual in (hints or {}).items():
        if (feature := features.find(name)) is not None:
            for option in usual.values():
                options[feature].code(option)
    sets: dict[int, set[int]] = {}
    for truths, random in ((gold or {}, True), (decisions or {}, False)):
        for name, truth in truths.items():
            item = items.get(str(name), items.get(clean(str(name))))
            if item is None:
                continue
            for question, value in (truth if isinstance(truth, Mapping) else {"label": truth}).items():
                if question in ("label", "labels"):
                    sets[item] = {labels.code(label) for label in _label_names(value, name, answers)}
                    is_gold[item] |= random
                elif (feature := features.find(question.removeprefix("feature:"))) is None:
                    raise InputError(f"The truth of item {name} names an unknown feature, {question}.")
                elif value:
                    values[feature][item] = options[feature].code(value)
    fixed[list(sets)] = True
    pairs = np.array([(item, code) for item, codes in sets.items() for code in codes], np.int32)
    truth_marks = csr_array((np.ones(len(pairs), bool), pairs.reshape(-1, 2).T), (size, len(labels.names)))
    answers = replace(
        answers,
        labels=labels.names,
        ticked=widen(answers.ticked, len(labels.names)),
        offers=None if answers.offers is None else widen(answers.offers, len(labels.names)),
        features=tuple(
            replace(feature, options=found.names)
            for feature, found in zip(answers.features, options, strict=True)
        ),
    )
    return answers, Known(fixed, is_gold, truth_marks, values)


def code_hints(answers: Answers, hints: Hints | None) -> tuple[tuple[int, int, int], ...]:
    """Each hint as (feature, category, option). One about a category that nobody gave is left out."""
    if not hints:
        return ()
    labels, features = Vocabulary(answers.labels), Vocabulary([each.name for each in answers.features])
    coded = []
    for name, usual in hints.items():
        feature = features.find(name)
        if feature is None:
            raise InputError(f"A hint names an unknown feature, {name}.")
        options = Vocabulary(answers.features[feature].options)
        for category, value in usual.items():
            label, option = labels.find(category), options.find(value)
            if label is not None and option is not None:
                coded.append((feature, label, option))
    return tuple(coded)


def widen(marks: csr_array, width: int) -> csr_array:
    return csr_array((marks.data, marks.indices, marks.indptr), shape=(marks.shape[0], width))


def _label_names(value: object, item: str, answers: Answers) -> list[object]:
    given = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    names = [name for name in given if name is not None and clean(str(name))]
    if answers.kind == "category" and len(names) != 1:
        raise InputError(f"The truth of item {item} must be one category, but has {len(names)}.")
    return names
