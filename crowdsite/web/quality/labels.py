"""How the labels relate: their counts, company, confusions and features. All come from the run's summary."""

from typing import Any

from django.http import HttpResponse
from django.views.decorators.http import require_safe

from aggregation.text import fold
from crowdsite.consensus.models import Run
from crowdsite.projects.models import Project
from crowdsite.web.guards import SignedIn, for_reviewers
from crowdsite.web.quality.live import Live, fit_of
from crowdsite.web.quality.paging import page_of

PER_PAGE = 100
PAIRS_SHOWN = CLUSTERS_SHOWN = 12
# The summary keeps 200 confusions, which is all of them up to here.
LARGEST_MATRIX = 14


@for_reviewers
@require_safe
def labels(request: SignedIn, project: Project) -> HttpResponse:
    live = Live(request, fit_of(project))
    if response := live.unchanged():
        return response
    run = Run.current(project)
    context: dict[str, Any] = {"project": project}
    if run and run.items:
        context |= _findings(request, run.summary)
    return live.render("quality/labels.html", context)


def _findings(request: SignedIn, summary: dict[str, Any]) -> dict[str, Any]:
    words = fold(request.GET.get("q", ""))
    sought = {row["label"] for row in summary["labels"] if not words or words in fold(row["label"])}
    rows = [(code, row) for code, row in enumerate(summary["labels"]) if row["label"] in sought]
    page = page_of(request, sorted(rows, key=lambda pair: -pair[1]["items"]), PER_PAGE)
    features = summary["features"].values()
    confusions = [pair for pair in summary["confusions"] if sought & {pair["true"], pair["given"]}]
    together = [pair for pair in summary["cooccurrence"] if sought.intersection(pair["labels"])]
    clusters = [
        one for one in summary["clusters"] if not words or sought & {row["label"] for row in one["labels"]}
    ]
    return {
        "summary": summary,
        "page": page,
        "found": len(rows),
        "most_items": max(row["items"] for row in summary["labels"]),
        "rows": [(row, [table["shares"][code] for table in features]) for code, row in page.rows],
        "features": [(name, table["options"]) for name, table in summary["features"].items()],
        "confusions": confusions[:PAIRS_SHOWN],
        # Two common labels often meet by chance alone, so the pairs that beat chance come first.
        "together": sorted(together, key=lambda pair: -pair["count"] * (1 - 1 / max(pair["lift"], 1)))[
            :PAIRS_SHOWN
        ],
        "clusters": clusters[:CLUSTERS_SHOWN],
        "more_clusters": max(len(clusters) - CLUSTERS_SHOWN, 0),
        "matrix": _matrix(summary),
    }


def _matrix(summary: dict[str, Any]) -> list[tuple[str, list[float | None]]]:
    """Rows are results and columns what was given instead, in the same order."""
    names = [row["label"] for row in summary["labels"]]
    if len(names) > LARGEST_MATRIX or not summary["confusions"]:
        return []
    rates = {(pair["true"], pair["given"]): pair["rate"] for pair in summary["confusions"]}
    return [
        (true, [None if given == true else rates.get((true, given), 0) for given in names]) for true in names
    ]
