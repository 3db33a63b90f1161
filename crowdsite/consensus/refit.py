"""One run, from the stored answers to published results and the next plan."""

import numpy as np

from aggregation import Consensus, State, fit, policy
from aggregation.summary import summarize
from crowdsite.common.db import writing
from crowdsite.consensus import cluster, coding, planning, results, saved, snapshot, versions, workers
from crowdsite.consensus.models import Result, Run, WorkerQuality
from crowdsite.labeling.queue import rules_of
from crowdsite.projects.models import Outcome, Project
from crowdsite.projects.schema import schema_of

# Up to here a fresh fit is cheap, and gives exactly what the command gives for the same answers.
ALWAYS_COLD_ANSWERS = 20_000
# A warm run goes on from the last one, so it makes one pass, and one more for each such share of new answers.
SHARE_PER_PASS = 0.02
# All workers and the project's confusions are measured again once the answers have changed by this share.
SHARE_TO_MEASURE = 0.1


def refit(run: Run) -> None:
    project = Project.objects.get(pk=run.project_id)
    previous, current = project.runs.filter(pk__lt=run.pk).order_by("pk").last(), Run.current(project)
    run.record(revision=project.revision)
    if previous and previous.status != Run.Status.DONE:
        for model in (Result, WorkerQuality):
            versions.undo_unpublished(run, model, current)
    sound = current and current == previous and current.status == Run.Status.DONE
    last = current if sound and current and current.revision == project.revision else None

    old = saved.snapshot_of(last) if last else None
    data = snapshot.read_changes(project.pk, old) if old else snapshot.read_all(project.pk)
    project.refresh_from_db(fields=["schema_key"])  # an answer just read may use an option just added
    schema = schema_of(project)
    coded = coding.code(project, schema, data)
    known = coding.knowledge(project, schema, coded.answers.items)
    size = len(coded.answers)
    warm = _warm_start(run, last, size)
    earlier = last.summary if last and warm else {}
    with cluster.executor_for(run, size, warm=warm is not None) as executor:
        consensus = fit(
            coded.answers,
            project.method,
            gold=known.gold,
            decisions=known.decisions,
            hints=known.hints,
            warm=warm,
            max_iter=1 + int(abs(1 - earlier["answers"] / size) / SHARE_PER_PASS) if earlier else None,
            threads=None,
            executor=executor,
        )
    run.record(cold=warm is None)

    seconds, guests = workers.median_seconds(data, coded), workers.guests_of(project)
    judgements = policy.judge_workers(consensus, gold=known.tests, seconds=seconds, guests=guests)
    judgements = dict(workers.spare_the_trusted(project, judgements))
    rules = rules_of(project, project.queue.size)
    plan = policy.plan(consensus, rules, judgements, guests=guests, lanes=data.items["lane"])
    changes = planning.Changes.of(plan, data.items)

    outcomes = results.Outcomes.of(consensus, coded)
    touched = data.items["unfitted"] | (changes.outcome != data.items["outcome"])
    results.write_results(run, schema, coded, consensus, outcomes, data.items, touched)
    measure_all = not earlier or abs(1 - earlier["measured_at"] / size) >= SHARE_TO_MEASURE
    workers.write_quality(run, consensus, judgements, seconds, everyone=measure_all)
    summary = summarize(consensus, None if measure_all else earlier["confusions"])
    summary["measured_at"] = size if measure_all else earlier["measured_at"]
    summary |= outcomes.overview(consensus, changes.outcome)
    open_items = project.items.filter(outcome=Outcome.OPEN).count()
    summary["answers_needed"] = planning.answers_needed(plan, changes, data.items, open_items)
    saved.save(run, "state", consensus.state.to_bytes())
    _publish(run, last, consensus, summary)

    workers.act_on(project, judgements)
    if changes.write(run, data.items):
        saved.save(run, "snapshot", data.to_bytes())
    if current:
        saved.discard(current)
        for model in (Result, WorkerQuality):
            versions.drop_replaced(model, run)


def _warm_start(run: Run, last: Run | None, answers: int) -> State | None:
    """A warm start keeps the clusters of the early answers, so it is dropped once they have doubled."""
    if last is None or run.cold or not ALWAYS_COLD_ANSWERS < answers < 2 * last.answers_when_cold:
        return None
    return saved.state_of(last)


def _publish(run: Run, last: Run | None, consensus: Consensus, summary: dict[str, object]) -> None:
    answers = consensus.answers
    with writing():
        if shown := Run.current(run.project):
            Run.objects.filter(pk=shown.pk).update(summary={})
        run.record(
            published=True,
            summary=summary,
            method=consensus.method,
            iterations=consensus.iterations,
            answers=len(answers),
            answers_when_cold=last.answers_when_cold if last and not run.cold else len(answers),
            items=int(np.count_nonzero(consensus.decided)),
            workers=len(answers.workers),
        )
