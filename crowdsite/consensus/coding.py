"""From database ids to the library's codes. Items and workers are named by id, and labels by name."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Count, F
from numpy.typing import NDArray
from scipy.sparse import csr_array

from aggregation.answers import Answers, Feature
from crowdsite.consensus.snapshot import Snapshot
from crowdsite.labeling.models import Answer
from crowdsite.projects.models import Hint, Offer, Project, Truth
from crowdsite.projects.schema import Schema

Ids = NDArray[np.int64]


@dataclass(frozen=True)
class Coded:
    answers: Answers
    member_ids: Ids
    option_ids: list[Ids]  # per question, in the order of its codes


def code(project: Project, schema: Schema, snapshot: Snapshot) -> Coded:
    rows = snapshot.answers
    options = [
        sorted(schema.options_of(question), key=lambda option: option.pk) for question in schema.questions
    ]
    option_ids = [np.array([option.pk for option in found], np.int64) for found in options]
    names = [[option.name for option in found] for found in options]
    member_ids, worker = _distinct(rows["member"])
    row = np.repeat(np.arange(len(rows), dtype=np.int32), rows["size"])

    def picks(ids: Ids) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        codes = _codes(ids, snapshot.options)
        places = np.flatnonzero(codes >= 0)
        return row.take(places), codes.take(places)

    features = []
    for question, ids, choices in zip(schema.features, option_ids[1:], names[1:], strict=True):
        value = np.full(len(rows), -1, np.int32)
        given, codes = picks(ids)
        value[given] = codes
        features.append(Feature(question.name, choices, value))
    given, codes = picks(option_ids[0])
    starts = np.concatenate([[0], np.cumsum(np.bincount(given, minlength=len(rows)))]).astype(np.int32)
    offers, offer = _offers(project, rows["offer"], option_ids[0])
    answers = Answers(
        kind=project.answer_kind,
        items=list(map(str, snapshot.items["id"].tolist())),
        workers=list(map(str, member_ids.tolist())),
        labels=names[0],
        item=_codes(snapshot.items["id"], rows["item"]),
        worker=worker,
        ticked=csr_array((np.ones(len(codes), bool), codes, starts), shape=(len(rows), len(names[0]))),
        features=tuple(features),
        offers=offers,
        offer=offer,
    )
    return Coded(answers, member_ids, option_ids)


@dataclass(frozen=True)
class Knowledge:
    gold: dict[str, Any]  # drawn without regard to difficulty, so fit to calibrate on
    decisions: dict[str, Any]
    tests: set[str]  # the items on which workers are tested
    hints: dict[str, dict[str, str]]


def knowledge(project: Project, schema: Schema, items: Sequence[str]) -> Knowledge:
    found = Knowledge({}, {}, set(), {})
    truths = project.truths.values_list("item", "options", "use", "reviewed")
    listed = set(items) if truths else set()
    voted_in = _later_labels(project, schema) if truths else {}
    for item_id, options, use, reviewed in truths:
        if (item := str(item_id)) in listed:
            # Gold that rests in part on the workers' own word can test neither them nor the model.
            tests = use == Truth.Use.GOLD and item_id not in voted_in
            truth = _truth(schema, sorted({*options, *voted_in.get(item_id, ())}))
            (found.gold if tests and not reviewed else found.decisions)[item] = truth
            if tests:
                found.tests.add(item)
    hints = Hint.objects.filter(category__question__project=project)
    for feature, category, value in hints.values_list(
        "value__question__name", "category__name", "value__name"
    ):
        found.hints.setdefault(feature, {})[category] = value
    return found


def _later_labels(project: Project, schema: Schema) -> dict[int, list[int]]:
    """By item: the labels that came after its truth, and that most of those who saw them have ticked."""
    used = Offer.objects.filter(pk__in=project.truths.values("offer")).values_list("pk", "options")
    later = {pk: missing for pk, options in used if (missing := schema.options.keys() - options)}
    if not later:
        return {}
    shown = {pk: set(options) for pk, options in project.offers.values_list("pk", "options")}
    answers = Answer.objects.counted().filter(item__truth__offer__in=later)
    groups = answers.exclude(offer=F("item__truth__offer")).values_list(
        "item", "item__truth__offer", "offer", "options"
    )
    lead = Counter[tuple[int, int]]()
    for item_id, covered, offer_id, options, count in groups.annotate(count=Count("*")):
        for label in later[covered] & shown.get(offer_id, later[covered]):
            lead[item_id, label] += count if label in options else -count
    voted_in = defaultdict(list)
    for item_id, label in +lead:
        voted_in[item_id].append(label)
    return voted_in


def _truth(schema: Schema, options: list[int]) -> Any:
    values = schema.values(options)
    return {"label": values.pop(schema.main.name)} | {f"feature:{name}": v for name, v in values.items()}


def _offers(
    project: Project, offer_ids: Ids, labels: Ids
) -> tuple[csr_array | None, NDArray[np.int32] | None]:
    if project.kind != Project.Kind.LABELS:
        return None, None
    used, offer = _distinct(offer_ids)
    shown = dict(Offer.objects.filter(project=project).values_list("pk", "options"))
    table = np.array([np.isin(labels, shown.get(pk, labels)) for pk in used.tolist()], bool)
    return (None, None) if table.all() else (csr_array(table), offer)


def _distinct(values: Ids) -> tuple[Ids, NDArray[np.int32]]:
    ids = np.unique(values)
    return ids, _codes(ids, values)


def _codes(ids: Ids, values: Ids) -> NDArray[np.int32]:
    """Each value's place among the sorted `ids`, or -1."""
    if not len(ids):
        return np.full(len(values), -1, np.int32)
    lowest, span = ids[0], ids[-1] - ids[0] + 1
    if span <= 4 * len(values):  # a look-up table is several times faster than a search
        table = np.full(span + 2, -1, np.int32)
        table[ids - lowest + 1] = np.arange(len(ids))
        return table.take(values - (lowest - 1), mode="clip")
    places = np.minimum(np.searchsorted(ids, values), len(ids) - 1)
    return np.where(ids[places] == values, places, -1).astype(np.int32)
