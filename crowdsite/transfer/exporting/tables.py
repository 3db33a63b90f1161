"""Results, answers, workers and gold as a header and rows."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from django.db.models import Max, QuerySet, TextField
from django.db.models.functions import Cast

from aggregation.reading.layout import FEATURE_PREFIX, ITEM_NAMES
from aggregation.reading.tables.base import header_key
from aggregation.reading.tools.plain import TIME_NAMES, WORKER_NAMES
from aggregation.text import clean
from crowdsite.common.errors import Refused
from crowdsite.common.parameters import Params, is_on, share
from crowdsite.consensus.filters import filter_results, filters_in
from crowdsite.consensus.models import Result, WorkerQuality
from crowdsite.labeling.models import Answer, Purpose
from crowdsite.projects.models import Offer, Project, Truth
from crowdsite.projects.schema import schema_of
from crowdsite.transfer.exporting.paging import each, pages

Table = tuple[list[str], Iterable[Sequence[Any]]]

# An item's own column under one of these names would be misread when the file is imported.
RESERVED = (*ITEM_NAMES, *WORKER_NAMES, *TIME_NAMES, "label", "labels", "offered", "explanation", "image")


class Values:
    """The cells of the main question and of each feature. Questions are fixed when the export begins."""

    def __init__(self, project: Project) -> None:
        self._project, self.schema = project, schema_of(project)
        self._questions, self.is_set = self.schema.questions, project.kind == Project.Kind.LABELS
        self.header = ["labels" if self.is_set else "label"]
        self.header += [FEATURE_PREFIX + question.name for question in self.schema.features]
        self.of_text = lru_cache(20_000)(lambda text: self.of(json.loads(text)))

    def of(self, option_ids: Sequence[int]) -> tuple[Any, ...]:
        if not all(pk in self.schema.options for pk in option_ids):  # one was added since
            self._project.refresh_from_db(fields=["schema_key"])
            self.schema = schema_of(self._project)
        names = [self.schema.names(question, option_ids) for question in self._questions]
        if self.is_set:
            return (tuple(sorted(names[0])),)
        return tuple(found[0] if found else None for found in names)


class ItemColumns:
    """The items' texts, addresses and own columns, as far as any item has them."""

    lookups = ("item__text", "item__image_url", "item__extra")

    def __init__(self, project: Project, taken: Iterable[str]) -> None:
        items = project.items
        self._content = [items.exclude(text="").exists(), items.exclude(image_url="").exists()]
        self.header = [name for name, has in zip(("text", "image_url"), self._content, strict=True) if has]
        extras = each(items.exclude(extra={}), "extra")
        self._keys = list(dict.fromkeys(key for (extra,) in extras for key in extra))
        used = set(map(header_key, (*taken, *RESERVED, *self.header)))
        for name in self._keys:
            # Hugging Face's loader takes any column that ends in `file_name` for a path.
            name = f"{name}_" if name.endswith(("file_name", "file_names")) else name
            while not name or header_key(name) in used or name.lower().startswith(FEATURE_PREFIX):
                name = f"extra:{name}"
            used.add(header_key(name))
            self.header.append(name)

    def of(self, text: str, image_url: str, extra: Mapping[str, str]) -> list[Any]:
        content = [cell for cell, has in zip((text, image_url), self._content, strict=True) if has]
        return content + [extra.get(key) for key in self._keys]


def chosen_results(project: Project, params: Params) -> QuerySet[Result]:
    # Starting from the items lets the database page along their index. Each page shows the run that is
    # current then, since the rows of an older run may be gone before a long download ends.
    return filter_results(Result.objects.showing().filter(item__project=project), params)


def results(project: Project, params: Params, *first: str) -> Table:
    """`first` names lookups whose values go before each row, and have no place in the header."""
    values, rows = Values(project), chosen_results(project, params)
    schema = values.schema
    features = [str(question.pk) for question in schema.features]
    header = ["item", values.header[0], "confidence"]
    for question in schema.features:
        header += [FEATURE_PREFIX + question.name, f"confidence:{question.name}"]
    header += ["answers", "agreement", "tied", "known", "withdrawn", "simulated"]
    soft: dict[str, str] = {}
    for question in schema.questions if is_on(params, "soft") else ():
        prefix = "p:" if question == schema.main else f"p:{question.name}:"
        for option in schema.options_of(question):
            name = prefix + option.name
            soft[str(option.pk)] = name if name not in soft.values() else f"{name} ({option.pk})"
    header += soft.values()
    own = ItemColumns(project, header)
    robots = list(project.members.filter(user__is_simulated=True).values_list("pk", flat=True))
    by_robots = Answer.objects.counted().filter(member__in=robots)
    columns = ["item__ref", "chosen", "confidence", "feature_confidence", "answers", "agreement", "tied"]
    columns += ["known", "item__withdrawn", "probabilities" if soft else "since_run", *own.lookups, *first]
    cells_of = lru_cache(20_000)(lambda chosen: values.of(list(map(int, chosen.split()))))

    def generate() -> Iterator[list[Any]]:
        # A page of items at a time: asked for the next page of results, SQLite sorts all that remain.
        for items in pages(project.items.all()):
            ids = [pk for (pk,) in items]
            page = rows.filter(item__gte=ids[0], item__lte=ids[-1]).order_by("item")
            simulated = set(by_robots.filter(item__in=ids).values_list("item", flat=True))
            for pk, ref, chosen, confidence, certainties, *rest in page.values_list("item", *columns):
                main, *chosen_features = cells_of(chosen)
                row = [*rest[9:], ref, main, confidence]
                for key, value in zip(features, chosen_features, strict=True):
                    row += [value, None if value is None else certainties.get(key)]
                row += [*rest[:5], pk in simulated]
                row += [float(rest[5].get(key, 0)) for key in soft]
                yield row + own.of(*rest[6:9])

    return header + own.header, generate()


def chosen_answers(project: Project, params: Params) -> QuerySet[Answer]:
    rows = Answer.objects.counted().filter(project=project)
    for name, lookup in (("worker", "member__name"), ("item", "item__ref")):
        if value := clean(params.get(name, "").replace("\0", "")):
            rows = rows.filter(**{lookup: value})
    if since := params.get("since", "").strip():
        rows = rows.filter(created_at__gte=_moment(since))
    if filters_in(params):
        rows = rows.filter(item__in=chosen_results(project, params).values("item"))
    return rows


def answers(project: Project, params: Params) -> Table:
    """Those that count, as far as they had been given when the export began."""
    last = project.answers.aggregate(last=Max("pk", default=0))["last"]
    rows = chosen_answers(project, params).filter(pk__lte=last)
    values = Values(project)
    offered = _offered(project, values, rows)
    header = ["task" if is_on(params, "crowd_kit") else "item", "worker", *values.header]
    header += ["offered"] if offered else []
    header += ["answered_at", "seconds", "extra", "gold", "imported", "simulated"]
    own = ItemColumns(project, header) if is_on(params, "item_columns") else None
    robots = set(project.members.filter(user__is_simulated=True).values_list("name", flat=True))
    columns = ["item__ref", "member__name", Cast("options", TextField()), "offer", "created_at", "seconds"]
    columns += ["extra", "purpose", "imported", *(own.lookups if own else ())]
    cells_of, work = values.of_text, Purpose.WORK.value

    def generate() -> Iterator[tuple[Any, ...]]:
        for page in pages(rows, *columns, raw=not own):
            for _, ref, name, options, offer, at, seconds, extra, purpose, imported, *item in page:
                yield (
                    *(ref, name, *cells_of(options)),
                    *((offered(offer),) if offered else ()),
                    at if at.tzinfo else at.replace(tzinfo=UTC),
                    *(seconds, bool(extra), purpose != work, bool(imported), name in robots),
                    *(own.of(*item) if own else ()),
                )

    return header + (own.header if own else []), generate()


def _offered(project: Project, values: Values, rows: QuerySet[Answer]) -> Callable[[int | None], Any] | None:
    """Gives an offer's labels. None if every answer was offered every label."""
    everything = len(values.schema.options)
    offers = each(Offer.objects.filter(project=project), "id", "options")
    narrow = [pk for pk, options in offers if len(options) < everything]
    if not narrow or (len(narrow) < 1000 and not rows.filter(offer__in=narrow).exists()):
        return None

    @lru_cache(20_000)
    def labels(offer_id: int | None) -> tuple[str, ...]:
        return values.of(Offer.objects.get(pk=offer_id).options if offer_id else list(values.schema.options))[
            0
        ]

    return labels


def workers(project: Project, params: Params) -> Table:
    """Everyone who has answered. Those whom the last run did not judge have empty measures."""
    measures = [
        "quality",
        "low",
        "high",
        "hit_rate",
        "false_alarm_rate",
        "type",
        "community",
        "flag",
        "seconds",
    ]
    header = ["worker", "answers", *measures, "paused", "excluded", "imported", "simulated"]
    lowest, highest = share(params, "min_quality"), share(params, "max_quality")
    wanted_type = params.get("type", "").strip().casefold()
    members = project.members.filter(answered__gt=0)
    columns = ["name", "answered", "pause_reason", "excluded", "earned", "user", "user__is_simulated"]

    def generate() -> Iterator[list[Any]]:
        for page in pages(members, *columns):
            judged = WorkerQuality.objects.showing().filter(member__in=[row[0] for row in page])
            by_member = {row.pop("member"): row for row in judged.values("member", *measures)}
            for pk, name, answered, paused, excluded, earned, user, simulated in page:
                found = by_member.get(pk, {})
                quality = found.get("quality")
                if (
                    (lowest is None or (quality is not None and quality >= lowest))
                    and (highest is None or (quality is not None and quality <= highest))
                    and wanted_type in ("", found.get("type", "").casefold())
                ):
                    cells = [round(v, 4) if type(v) is float else v for v in map(found.get, measures)]
                    yield [name, answered, *cells, paused, excluded, not user and not earned, bool(simulated)]

    return header, generate()


def gold(project: Project, params: Params) -> Table:
    values = Values(project)
    rows = each(project.truths.exclude(use=Truth.Use.DECISION), "item__ref", "options", "explanation", "use")
    header = ["item", *values.header, "explanation", "use"]
    return header, ((ref, *values.of(options), *rest) for ref, options, *rest in rows)


TABLES: dict[str, Callable[[Project, Params], Table]] = {
    "results": results,
    "answers": answers,
    "workers": workers,
    "gold": gold,
}


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise Refused("Write the time as 2026-03-01 or 2026-03-01T14:30Z.", field="since") from None
