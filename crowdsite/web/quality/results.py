"""The gallery and the table of results."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse
from django.views.decorators.http import require_safe

from crowdsite.common.errors import Refused
from crowdsite.consensus import audits
from crowdsite.consensus.filters import FEATURE, ORDERS, filter_results, filters_in, known_total
from crowdsite.consensus.models import Result, Run
from crowdsite.consensus.votes import verdicts_of, votes_on
from crowdsite.projects.models import Project
from crowdsite.projects.schema import Schema, schema_of
from crowdsite.web.guards import SignedIn, for_reviewers
from crowdsite.web.quality.live import Live, fit_of
from crowdsite.web.quality.paging import page_of

PER_PAGE = 20
STEPS = [f"{step / 20:g}" for step in range(21)]


@for_reviewers
@require_safe
def results(request: SignedIn, project: Project) -> HttpResponse:
    live = Live(request, fit_of(project))
    if response := live.unchanged():
        return response
    run, schema, filters = Run.current(project), schema_of(project), filters_in(request.GET.dict())
    try:
        rows, error = filter_results(Result.objects.of_run(run), filters), None
    except Refused as refusal:
        rows, error = Result.objects.none(), refusal
    # A range of confidence is read in the order of its index, or all of it would have to be sorted.
    usual = "doubtful" if filters.keys() & {"min_confidence", "max_confidence"} else "added"
    order = ORDERS.get(request.GET.get("order", ""), ORDERS[usual])
    page = page_of(request, rows.select_related("item").order_by(*order), PER_PAGE)
    votes = votes_on([row.item_id for row in page.rows])
    context = {
        "project": project,
        "schema": schema,
        "run": run,
        "error": error,
        "page": page,
        "rows": [
            (row, votes[row.item_id], verdicts_of(schema, row, votes[row.item_id])) for row in page.rows
        ],
        "total": known_total(run, schema, filters) if run and not error else None,
        "measured": audits.measured(project),
        "filters": filters,
        "query": urlencode(filters),
        "choices": _choices(schema, filters),
        "bounds": [
            (name, title, sorted({*STEPS, filters.get(name, "0")}, key=_place), filters.get(name))
            for name, title in (("min_confidence", "Confidence from"), ("max_confidence", "up to"))
        ],
        "as_table": request.GET.get("view") == "table",
    }
    return live.render("quality/results.html", context, status=400 if error else 200)


def _place(step: str) -> int:
    return STEPS.index(step) if step in STEPS else -1


def _choices(schema: Schema, filters: dict[str, str]) -> list[dict[str, Any]]:
    names = ["label", *(FEATURE + question.name for question in schema.features)]
    return [
        {
            "name": name,
            "title": question.name,
            "options": [option.name for option in schema.options_of(question)],
            "chosen": schema.find_option(question, filters.get(name, "")),
        }
        for name, question in zip(names, schema.questions, strict=True)
    ]
