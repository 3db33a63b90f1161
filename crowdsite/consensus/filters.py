"""Narrowing results by the parameters of an address. Pages and downloads share them."""

from collections.abc import Mapping

from django.db.models import Q, QuerySet, Subquery

from crowdsite.common.errors import Refused
from crowdsite.common.parameters import is_on, item_search, share
from crowdsite.consensus.models import Result, Run
from crowdsite.consensus.results import DISPUTED_BELOW
from crowdsite.projects.models import Project
from crowdsite.projects.schema import Schema, schema_of

FEATURE = "feature:"
ORDERS = {"added": ["item_id"], "doubtful": ["confidence", "item_id"], "sure": ["-confidence", "-item_id"]}
SWITCHES = {
    "disputed": Q(agreement__lt=DISPUTED_BELOW),
    "differs": Q(differs_from_vote=True),
    "tied": Q(tied=True),
}
COUNTED = {"disputed": "disputed", "differs": "differs_from_vote", "tied": "tied"}
NAMES = ("label", "min_confidence", "max_confidence", "q", *SWITCHES)


def filters_in(params: Mapping[str, str]) -> dict[str, str]:
    """The parameters that narrow anything."""
    given = {name: params[name].strip() for name in params if name in NAMES or name.startswith(FEATURE)}
    return {name: value for name, value in given.items() if value}


def filter_results(rows: QuerySet[Result], params: Mapping[str, str]) -> QuerySet[Result]:
    """Narrows one project's results. Blank parameters, and those of other names, are ignored.

    `label` and `feature:NAME` take an option's name; `min_confidence` and `max_confidence` a share
    such as 0.8; `disputed`, `differs` and `tied` take 1 or 0; `q` is sought in refs and texts.
    """
    given = filters_in(params)
    lowest, highest = share(given, "min_confidence"), share(given, "max_confidence")
    if lowest is not None and highest is not None and lowest > highest:
        raise Refused("The lowest confidence cannot be above the highest.", field="min_confidence")
    conditions = _options(rows, given)
    if lowest is not None:
        conditions.append(Q(confidence__gte=lowest))
    if highest is not None:
        conditions.append(Q(confidence__lte=highest))
    conditions += [on if is_on(given, name) else ~on for name, on in SWITCHES.items() if name in given]
    return rows.filter(*conditions, item_search(given, "item__"))


def _options(rows: QuerySet[Result], given: Mapping[str, str]) -> list[Q]:
    names = [name for name in given if name == "label" or name.startswith(FEATURE)]
    if not names or rows.query.is_empty():
        return []
    project = Project.objects.filter(pk=Subquery(rows.order_by().values("project")[:1])).first()
    if project is None:
        return []
    schema, conditions = schema_of(project), []
    for name in names:
        asked = name.removeprefix(FEATURE)
        question = schema.main if name == "label" else schema.find_question(asked)
        if question is None:
            raise Refused(f"This project has no question {asked[:80]!r}.", field=name[:80])
        option = schema.find_option(question, given[name])
        if option is None:
            raise Refused(f"{given[name][:80]!r} is not an option of {question.name!r}.", field=name)
        conditions.append(Result.having(option.pk))
    return conditions


def known_total(run: Run, schema: Schema, filters: dict[str, str]) -> int | None:
    """Known only where the run has counted it: any other count would read every result."""
    match list(filters.items()):
        case []:
            return run.items
        case [(name, "1")] if name in COUNTED:
            return run.summary.get(COUNTED[name])
        case [("label", label)] if option := schema.find_option(schema.main, label):
            return run.summary.get("option_counts", {}).get(str(option.pk), 0)
    return None
