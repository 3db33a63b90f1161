"""One item: its result, and the answers that led to it."""

from typing import Any

from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from crowdsite.consensus.explaining import weights_of_answers
from crowdsite.consensus.models import Result, Run
from crowdsite.consensus.roster import Roster
from crowdsite.consensus.votes import Pull, Verdict, pulls_of, verdicts_of, votes_on
from crowdsite.labeling.models import Skip
from crowdsite.projects.models import Project, Question, Truth
from crowdsite.projects.schema import schema_of
from crowdsite.web.guards import SignedIn, for_reviewers
from crowdsite.web.quality.live import Live, fit_of
from crowdsite.web.quality.paging import page_of

ANSWERS_PER_PAGE = 50


@for_reviewers
@require_safe
def item_page(request: SignedIn, project: Project, item_id: int) -> HttpResponse:
    item = get_object_or_404(project.items, pk=item_id)
    skips = list(item.skips.values_list("reason").annotate(count=Count("*")).order_by("reason"))
    live = Live(request, fit_of(project), item.version, item.outcome, skips)
    if response := live.unchanged():
        return response
    run, schema = Run.current(project), schema_of(project)
    result = Result.objects.of_run(run).filter(item=item).one()
    votes = votes_on([item.pk])[item.pk]
    main, *features = verdicts_of(schema, result, votes)
    given = dict(item.answers.counted().values_list("member", "options"))
    pulls, weights = pulls_of(main, given, weights_of_answers(item, run) if result else {})
    page = page_of(request, item.answers.order_by("pk"), ANSWERS_PER_PAGE)
    people = Roster(project, run).with_quality(answer.member_id for answer in page.rows)
    context: dict[str, Any] = {
        "project": project,
        "schema": schema,
        "item": item,
        "result": result,
        "votes": votes,
        "main": main,
        "features": features,
        "contenders": [(one, pulls[one.option.pk]) for one in main.contenders],
        "strongest": max((max(pull.toward, pull.against) for pull in pulls.values()), default=0),
        "heaviest": max(weights.values(), default=0),
        "weighed": bool(weights),
        "overruled": _overruled(main, pulls) if result and not result.known and weights else None,
        "page": page,
        "answers": [
            (answer, member, quality, weights.get(member.pk))
            for answer, (member, quality) in zip(page.rows, people, strict=True)
        ],
        "truth": Truth.objects.filter(item=item).select_related("author").first(),
        "skips": [
            (dict(Skip.Reason.choices).get(reason, "No reason given"), count) for reason, count in skips
        ],
        "extra": list(item.extra.items()),
        "broken": dict(skips).get(Skip.Reason.BROKEN),
    }
    return live.render("quality/item.html", context)


def _overruled(verdict: Verdict, pulls: dict[int, Pull]) -> dict[str, Any] | None:
    """For a category that won with fewer votes than another: both, and whether the weights explain it."""
    if verdict.question.kind != Question.Kind.CATEGORY or not (verdict.chosen and verdict.outvoted):
        return None
    winner, favourite = verdict.chosen[0], verdict.outvoted[0]
    if favourite.votes <= winner.votes:
        return None
    won, lost = pulls[winner.option.pk].toward, pulls[favourite.option.pk].toward
    return {"winner": winner, "favourite": favourite, "won": won, "lost": lost, "by_weight": won > lost}
