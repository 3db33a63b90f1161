import io
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from aggregation import aggregate, simulate
from crowdsite.consensus import refit as refitting
from crowdsite.consensus import saved, scheduling, tasks, workers
from crowdsite.consensus.models import Result, Run, WorkerQuality
from crowdsite.labeling import steering
from crowdsite.labeling.models import Answer
from crowdsite.labeling.progress import progress_of
from crowdsite.labeling.workers import set_excluded
from crowdsite.projects.questions import QuestionSpec, add_options
from crowdsite.projects.schema import schema_of
from tests.support.making import HUSKY, PUG, SCENES, import_answers, join, make_project, refit, results, work
from tests.support.uploading import client_of, fetch, fetch_rows

pytestmark = pytest.mark.django_db


def simulated_project(kind, items=60):
    crowd = (simulate.label_sets if kind == "labels" else simulate.categories)(items, 12, 6, 4, seed=3)
    answers = crowd.answers
    sets = [[answers.labels[code] for code in row.nonzero()[0]] for row in answers.ticked.toarray()]
    rows = [
        (f"item-{item}", f"w{worker}", {"q": labels if kind == "labels" else labels[0]})
        for item, worker, labels in zip(answers.item, answers.worker, sets, strict=True)
    ]
    return make_project([QuestionSpec("q", kind, answers.labels)], items=items), rows


def age_runs(**by):
    then = timezone.now() - timedelta(**by)
    Run.objects.update(started_at=then, finished_at=then, heartbeat_at=then)


def due():
    scheduling.start_due_runs()
    return Run.objects.filter(status="queued").count()


@pytest.mark.parametrize("kind", ["category", "labels"])
def test_the_site_gives_what_the_library_gives(kind):
    project, rows = simulated_project(kind)
    import_answers(project, rows)
    run = refit(project)
    column = "labels" if kind == "labels" else "label"
    expected = aggregate([{"item": ref, "worker": name, column: values["q"]} for ref, name, values in rows])
    found = {ref: tuple(v["q"]) if kind == "labels" else v["q"] for ref, v in results(project).items()}
    assert found == expected.labels
    confidence = dict(Result.objects.of_run(run).values_list("item__ref", "confidence"))
    assert confidence == pytest.approx(expected.confidence, abs=1e-3)
    assert (run.method, run.answers, run.items, run.workers) == (expected.method, 240, 60, 12)
    assert WorkerQuality.objects.of_run(run).count() == 12


@pytest.mark.parametrize("lose_snapshot", [False, True])
def test_reading_only_changes_equals_reading_everything(lose_snapshot):
    piecewise, rows = simulated_project("labels")
    whole, _ = simulated_project("labels")
    for start in range(3):
        import_answers(piecewise, rows[start::3][start * 10 :] + rows[start::3][: start * 10])
        run = refit(piecewise)
        if lose_snapshot:
            saved.discard(run)
    import_answers(whole, rows)
    refit(whole)
    assert results(piecewise) == results(whole)


def test_a_warm_run_rewrites_few_results_and_is_followed_by_a_cold_one(monkeypatch):
    monkeypatch.setattr(refitting, "ALWAYS_COLD_ANSWERS", 0)
    project, rows = simulated_project("category", items=600)
    import_answers(project, rows[:-4])
    refit(project)
    import_answers(project, rows[-4:])
    warm = refit(project)
    assert not warm.cold
    assert 1 <= Result.objects.filter(since_run=warm.pk).count() < 150
    assert len(results(project)) == 600
    age_runs(seconds=30)
    assert due() == 0
    age_runs(minutes=5)
    assert due() == 1
    assert refit(project).cold


def test_a_failed_run_leaves_the_last_results_and_the_next_one_recovers(monkeypatch):
    project = make_project(items=2, overlap=5)
    work(join(project), project, PUG)
    refit(project)
    for _ in range(3):
        work(join(project), project, HUSKY)
    with monkeypatch.context() as patch:
        patch.setattr(workers, "write_quality", lambda *_, **__: 1 / 0)  # after the results are written
        assert "ZeroDivisionError" in refit(project, expect="failed").error
    assert results(project) == {"item-0": PUG, "item-1": PUG}
    age_runs(seconds=10)
    assert due() == 1
    refit(project)
    assert results(project) == {"item-0": HUSKY, "item-1": HUSKY}
    assert Result.objects.showing().count() == 2


def test_only_changed_projects_are_due_and_one_run_at_a_time():
    project = make_project()
    assert due() == 0
    work(join(project), project)
    assert (due(), due(), scheduling.request_run(project)) == (1, 1, None)
    run = refit(project)
    tasks.refit(run.pk)
    assert Run.objects.get().attempts == 1
    age_runs(minutes=10)
    assert due() == 0
    steering.change_settings(project=project, method="vote")
    assert due() == 1
    assert refit(project).method == "vote"


def test_a_run_whose_worker_died_is_failed_and_cannot_publish():
    project = make_project()
    work(join(project), project)
    run = Run.claim(scheduling.request_run(project).pk)
    age_runs(minutes=1)
    Run.recover()
    with run.working():
        refitting.refit(run)
    assert Run.objects.values_list("status", "published").get() == ("failed", False)


def test_results_progress_and_openness_follow_an_exclusion():
    project = make_project(items=1, overlap=1)
    work(worker := join(project), project)
    refit(project)
    member = project.members.get(user=worker)
    set_excluded(member=member, excluded=True, by=project.owner)
    run = refit(project)
    progress = progress_of(project)
    assert (results(project), progress.answers, progress.spent, progress.open) == ({}, 0, 1, 1)
    assert (Answer.objects.count(), WorkerQuality.objects.of_run(run).count()) == (1, 0)
    set_excluded(member=member, excluded=False, by=project.owner)
    refit(project)
    assert (results(project), progress_of(project).open) == ({"item-0": PUG}, 0)


def test_an_answer_given_before_a_label_existed_is_no_vote_against_it():
    project = make_project(SCENES, items=1, overlap=4, method="vote")
    for _ in range(3):
        work(join(project), project, {"tags": ["sky"]})
    add_options(project=project, question=schema_of(project).main, names=["bird"])
    work(join(project), project, {"tags": ["sky", "bird"]})
    refit(project)
    assert results(project) == {"item-0": {"tags": ["sky", "bird"]}}


def test_a_project_without_answers_runs_to_an_empty_result():
    run = refit(make_project())
    assert (run.published, run.answers, run.summary["mean_confidence"]) == (True, 0, None)
    assert run.summary["answers_needed"] >= 3


def test_failed_runs_leave_no_files_behind(monkeypatch):
    project = make_project()
    work(join(project), project)
    refit(project)
    for step in ("_publish", "workers.act_on"):
        with monkeypatch.context() as patch:
            patch.setattr(f"crowdsite.consensus.refit.{step}", lambda *_: 1 / 0)
            refit(project, expect="failed")
    run = refit(project)
    files = default_storage.listdir(f"fits/{project.pk}")[1]
    assert sorted(files) == [f"{run.key}-snapshot.npz", f"{run.key}-state.npz"]


def test_a_features_confidence_follows_though_the_category_is_settled():
    project = make_project(items=30)
    for batch, slips in enumerate((3, 2)):
        rows = [
            (f"item-{item}", f"w{worker}", (PUG if item % 2 else HUSKY) | slip)
            for item in range(batch * 15, batch * 15 + 15)
            for worker in range(8)
            for slip in [{"hair": "Long"} if (item + worker) % slips == 0 else {}]
        ]
        import_answers(project, rows)
        refit(project)
    expected = aggregate(io.BytesIO(fetch(project, "answers.csv")))
    stored = {row["item"]: float(row["confidence:hair"]) for row in fetch_rows(project, "results.csv")}
    wanted = dict(zip(expected.answers.items, expected.features["hair"].certainty.tolist(), strict=True))
    assert stored == pytest.approx(wanted, abs=2e-4)


def test_a_warm_run_measures_new_workers_at_once_and_everyone_after_a_tenth_more(monkeypatch):
    monkeypatch.setattr(refitting, "ALWAYS_COLD_ANSWERS", 0)
    project, rows = simulated_project("category", items=600)
    import_answers(project, rows[:2000])
    refit(project)
    import_answers(project, [(item, "new", values) for item, _, values in rows[:80:4]])
    measured = WorkerQuality.objects.filter(since_run=refit(project).pk, member__name__in=["new", "w0"])
    assert [(row.member.name, row.answers, row.quality > 0) for row in measured] == [("new", 20, True)]
    import_answers(project, rows[2000:])
    assert WorkerQuality.objects.filter(since_run=refit(project).pk, community__isnull=False).count() == 13


def test_an_item_page_asks_for_a_run_when_the_saved_model_is_gone():
    project = make_project()
    work(join(project), project, PUG)
    saved.discard(refit(project))
    assert client_of(project.owner).get(f"/projects/{project.pk}/items/{project.items.first().pk}/").context
    assert Run.objects.filter(status="queued").count() == 1
